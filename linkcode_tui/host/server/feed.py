"""What one client has yet to be told.

The client asks for its next changes when it is ready for them. Until then only the names of
what changed pile up, so a slow client costs nothing, holds nobody up and misses no text.
"""

import asyncio

from linkcode_tui.host.thread.store import Observer
from linkcode_tui.host.threads import Manager
from linkcode_tui.model.conversation.tasks import conversation_id
from linkcode_tui.model.feed import Appended, Changes, ConversationChanges

PAGE_SIZE = 60


class Feed(Observer):
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._sequence = 0
        self._pending = asyncio.Event()
        self._threads = set(manager.records.threads)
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

    async def next(self) -> Changes:
        await self._pending.wait()
        self._pending.clear()
        threads = self._manager.records.threads
        changes = Changes(
            sequence=self._sequence,
            threads=tuple(threads[changed] for changed in self._threads if changed in threads),
            removed=tuple(changed for changed in self._threads if changed not in threads),
            overview=self._manager.overview() if self._overview else None,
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
        if thread_id not in self._manager.records.threads or not (self._snapshot or self._items):
            return None
        conversation = self._manager.session(thread_id).state.recorder.conversation(self._task)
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
