"""Finding messages."""

import asyncio

from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.conversation.search import Hit
from linkcode_tui.store.search import find_in_thread, search_messages


class Searching:
    def __init__(self, store: ThreadStore) -> None:
        self._store = store

    async def everywhere(self, query: str, limit: int) -> list[Hit]:
        await self._store.all_saved()
        hits = await asyncio.to_thread(search_messages, self._store.database.path, query, limit)
        threads = self._store.threads
        return [it for it in hits if (thread := threads.get(it.thread_id)) and not thread.is_draft]

    async def in_thread(self, thread_id: str, query: str, limit: int) -> list[Hit]:
        self._store.try_to_save()
        database = self._store.database.path
        return await asyncio.to_thread(find_in_thread, database, thread_id, query, limit)
