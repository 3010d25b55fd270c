"""Pins, settling, titles, pull requests and search."""

import asyncio
from fractions import Fraction

from linkcode_tui.host.api.base import Operations
from linkcode_tui.model.conversation.search import Hit


class Organising(Operations):
    async def pin(self, thread_id: str, rank: Fraction | None = None) -> None:
        self._client.settling.pin(thread_id, rank)

    async def unpin(self, thread_id: str) -> None:
        self._manager.change(thread_id, pin_rank=None)

    async def settle(self, thread_id: str) -> None:
        self._client.settling.settle(thread_id)

    async def unsettle(self, thread_id: str) -> None:
        self._client.settling.unsettle(thread_id)

    async def retitle(self, thread_id: str) -> None:
        await self._manager.session(thread_id).retitle(self._client.variables)

    async def link_pull_request(self, thread_id: str, url: str) -> str | None:
        """Returns why its state is unknown, if it is."""
        return await self._client.pull_requests.link(thread_id, url)

    async def unlink_pull_request(self, thread_id: str) -> None:
        self._client.pull_requests.unlink(thread_id)

    async def search(self, query: str, limit: int) -> list[Hit]:
        from linkcode_tui.store.search import search_messages

        self._manager.records.try_to_save()
        hits = await asyncio.to_thread(search_messages, self._manager.database.path, query, limit)
        threads = self._manager.records.threads
        return [
            hit for hit in hits if (thread := threads.get(hit.thread_id)) and not thread.is_draft
        ]

    async def find(self, thread_id: str, query: str, limit: int) -> list[Hit]:
        from linkcode_tui.store.search import find_in_thread

        self._manager.records.try_to_save()
        database = self._manager.database.path
        return await asyncio.to_thread(find_in_thread, database, thread_id, query, limit)

    async def file_start(self, thread_id: str, path: str) -> str:
        directory = self._manager.thread(thread_id).directory
        return await asyncio.to_thread(self._client.files.start_of, directory, path)
