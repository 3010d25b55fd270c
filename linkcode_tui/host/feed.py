"""What one client has yet to be told.

The client asks for its next changes when it is ready for them. Until then only the names of
what changed pile up, so a slow client costs nothing, holds nobody up and misses no text.
"""

import asyncio
from collections.abc import Callable

from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.store import Observer, ThreadStore
from linkcode_tui.model.conversation.tasks import conversation_id
from linkcode_tui.model.feed import Appended, Changes, ConversationChanges, Overview

PAGE_SIZE = 60


class Feed(Observer):
    def __init__(
        self, store: ThreadStore, sessions: Sessions, overview_now: Callable[[], Overview]
    ) -> None:
        self._store = store
        self._sessions = sessions
        self._overview_now = overview_now
        self._sequence = 0
        self._pending = asyncio.Event()
        self._threads = set(store.threads)
        self._overview = True
        self._drafts: dict[str, str] = {}
        self._watched: str | None = None
        self._task: str | None = None
        self._snapshot = False
        self._items: dict[int, bool] = {}
        """Changed items, and whether each only grew."""
        self._last_sent = Appended(index=-1, text="")
        self._pending.set()

    def watch(self, thread_id: str | None, task_id: str | None) -> None:
        self._watched, self._task, self._snapshot = thread_id, task_id, thread_id is not None
        self._items.clear()
        self._pending.set()

    def flush(self) -> int:
        self._pending.set()
        return self._sequence

    def thread_changed(self, thread_id: str) -> None:
        self._threads.add(thread_id)
        self._pending.set()

    def item_changed(self, thread_id: str, index: int, *, only_grew: bool) -> None:
        if self._watched and thread_id == conversation_id(self._watched, self._task):
            self._items[index] = only_grew and self._items.get(index, True)
            self._pending.set()

    def conversation_replaced(self, thread_id: str) -> None:
        if thread_id == self._watched:
            self.watch(thread_id, self._task)

    def overview_changed(self) -> None:
        self._overview = True
        self._pending.set()

    def draft_changed(self, key: str, text: str) -> None:
        self._drafts[key] = text
        self._pending.set()

    async def next(self, *, only_live: bool = False) -> Changes:
        """`only_live` leaves out the stopped threads, for a command that has no use for them."""
        await self._pending.wait()
        self._pending.clear()
        threads = self._store.threads
        known = (threads[changed] for changed in self._threads if changed in threads)
        changes = Changes(
            sequence=self._sequence,
            threads=tuple(it for it in known if not only_live or it.status != "stopped"),
            removed=tuple(changed for changed in self._threads if changed not in threads),
            overview=self._overview_now() if self._overview else None,
            drafts=dict(self._drafts),
            conversation=self._conversation(),
        )
        self._sequence += 1
        self._threads.clear()
        self._drafts.clear()
        self._items.clear()
        self._overview = self._snapshot = False
        return changes

    def _conversation(self) -> ConversationChanges | None:
        thread_id = self._watched
        if thread_id not in self._store.threads or not (self._snapshot or self._items):
            return None
        conversation = self._sessions[thread_id].state.log.conversation(self._task)
        count, sent = conversation.count, self._last_sent
        snapshot = self._snapshot or len(self._items) > PAGE_SIZE
        items, appended = {}, None
        if snapshot:
            items = conversation.items(count - PAGE_SIZE, count)
            self._last_sent = Appended(index=-1, text="")
        else:
            for index in sorted(self._items):
                items |= conversation.items(index, index + 1)
        if (last := items.get(count - 1)) is not None:
            self._last_sent = Appended(index=count - 1, text=last.text)
            if not snapshot and sent.index == count - 1 and self._items[sent.index]:
                appended = sent.but(text=items.pop(sent.index).text[len(sent.text) :])
        return ConversationChanges(
            thread_id=thread_id,
            task_id=self._task,
            count=count,
            snapshot=snapshot,
            items=items,
            appended=appended,
        )
