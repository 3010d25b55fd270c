"""The threads and items as they stand: saved in batches, and announced to observers."""

import asyncio
import contextlib
from collections.abc import Callable

from linkcode_tui.model.conversation.items import Item
from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.store.database import Database

SAVE_DELAY = 0.25


class Observer:
    """Told what changed, at once. It must not block."""

    def thread_changed(self, thread_id: str) -> None: ...

    def item_changed(self, thread_id: str, index: int, *, only_grew: bool) -> None: ...

    def conversation_replaced(self, thread_id: str) -> None: ...

    def turn_completed(self, thread_id: str) -> None:
        """And no queued message follows it."""

    def files_changed(self, thread_id: str) -> None: ...

    def overview_changed(self) -> None: ...

    def draft_changed(self, key: str, text: str) -> None: ...


class ThreadStore:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.threads = {thread.id: thread for thread in database.threads()}
        self.observers: set[Observer] = set()
        self.storage_error: str | None = None
        self._unsaved_threads: set[str] = set()
        # Read only when saved, so that a streaming message is not joined for every chunk.
        self._unsaved_items: dict[tuple[str, int], Callable[[int], Item]] = {}
        self._unsaved_tasks: dict[tuple[str, str], Task] = {}
        self._unindexed: list[tuple[str, int, str]] = []
        self._timer: asyncio.TimerHandle | None = None

    def put_thread(self, thread: Thread) -> None:
        self.threads[thread.id] = thread
        if thread.is_draft:  # perhaps again, because storing it failed
            self._unsaved_threads.discard(thread.id)
        else:
            self._unsaved_threads.add(thread.id)
            self._save_soon()
        for observer in self.observers:
            observer.thread_changed(thread.id)

    def remove_thread(self, thread_id: str) -> None:
        if not self.threads[thread_id].is_draft or self.threads[thread_id].imported_from:
            self.save()
            self.database.close_thread(thread_id)
        del self.threads[thread_id]
        for observer in self.observers:
            observer.thread_changed(thread_id)

    def put_item(
        self, thread_id: str, index: int, read: Callable[[int], Item], *, only_grew: bool = False
    ) -> None:
        self._unsaved_items[thread_id, index] = read
        self._save_soon()
        for observer in self.observers:
            observer.item_changed(thread_id, index, only_grew=only_grew)

    def make_searchable(self, thread_id: str, index: int, text: str) -> None:
        self._unindexed.append((thread_id, index, text))
        self._save_soon()

    def put_task(self, thread_id: str, task: Task) -> None:
        self._unsaved_tasks[thread_id, task.id] = task
        self._save_soon()

    def overview_changed(self) -> None:
        for observer in self.observers:
            observer.overview_changed()

    def put_draft(self, key: str, text: str, author: Observer) -> None:
        self.database.save_note("draft", key, text)
        for observer in self.observers - {author}:
            observer.draft_changed(key, text)

    def save(self, *, durably: bool = False) -> None:
        """Write what is pending. If that fails it stays pending, and is tried again."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        try:
            self.database.save(
                [self.threads[thread_id] for thread_id in self._unsaved_threads],
                {place: read(place[1]) for place, read in self._unsaved_items.items()},
                [(thread_id, task) for (thread_id, _), task in self._unsaved_tasks.items()],
                self._unindexed,
                durably=durably,
            )
        except LinkCodeError as error:
            self._set_storage_error(str(error))
            self._save_soon(delay=2)
            raise
        self._unsaved_threads.clear()
        self._unsaved_items.clear()
        self._unsaved_tasks.clear()
        self._unindexed.clear()
        self._set_storage_error(None)

    @property
    def waits_for_room(self) -> bool:
        """Whether something is only in memory, and a later try may store it."""
        return bool(self.storage_error and self._unsaved_items) and not self.database.damage

    def try_to_save(self, *, durably: bool = False) -> None:
        with contextlib.suppress(LinkCodeError):  # clients see `storage_error`
            self.save(durably=durably)

    def _save_soon(self, delay: float = SAVE_DELAY) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(delay, self.try_to_save)

    def _set_storage_error(self, error: str | None) -> None:
        if error != self.storage_error:
            self.storage_error = error
            self.overview_changed()
