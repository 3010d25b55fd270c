"""The threads and items as they stand: saved in batches, and announced to observers."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Callable, Iterator

from linkcode_tui.model.conversation.items import Item
from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.live import Live, summary_of
from linkcode_tui.model.thread.record import Part, ThreadRecord
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.store.database import Database
from linkcode_tui.store.search import PIECE_CHARACTERS, Said, pieces_of

SAVE_DELAY = 0.25
RETRY_DELAY = 2
# Long enough for the loop to serve everyone else between two slices of a bulk write.
SLICE_PAUSE = 0.001

_AT_REST = Live()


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

    def work_ended(self) -> None:
        """Work that belongs to no thread's status, so the host may no longer be needed."""


class ThreadStore:
    """The one place where each thread's record is held, and through which it changes."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.records = {record.id: record for record in database.threads()}
        self._live: dict[str, Live] = {}
        self.threads = {it.id: summary_of(it, _AT_REST) for it in self.records.values()}
        """Each one's summary, which follows its record."""
        self.observers: set[Observer] = set()
        self.storage_error: str | None = None
        self.is_closed = False
        self._unsaved_threads: set[str] = set()
        # Read only when saved, so that a streaming message is not joined for every chunk.
        self._unsaved_items: dict[tuple[str, int], Callable[[int], Item]] = {}
        self._unsaved_tasks: dict[tuple[str, str], Task] = {}
        self._unindexed: deque[Said] = deque()
        self._unindexed_from: dict[str, int] = {}
        self.noted_unindexed = database.unindexed()
        """As the database has it, so that the next host can go on where a killed one stopped."""
        self._timer: asyncio.TimerHandle | None = None

    def record(self, thread_id: str) -> ThreadRecord:
        if (record := self.records.get(thread_id)) is None:
            raise LinkCodeError("That thread has been closed.")
        return record

    def thread(self, thread_id: str) -> Thread:
        return self.threads[self.record(thread_id).id]

    def live(self, thread_id: str) -> Live:
        return self._live.get(thread_id, _AT_REST)

    def change(self, thread_id: str, *parts: Part) -> None:
        self.put(self.record(thread_id).with_parts(*parts))

    def put(self, record: ThreadRecord, live: Live | None = None) -> None:
        before, live = self.live(record.id), live or self.live(record.id)
        record = record.leaving(live.unfinished(record))
        has_changed = record != self.records.get(record.id)
        if not has_changed and live == before:
            return
        self.records[record.id], self._live[record.id] = record, live
        self.threads[record.id] = summary_of(record, live)
        if record.is_draft:  # It may be a new task again, because storing it failed.
            self._unsaved_threads.discard(record.id)
        elif has_changed:
            self._unsaved_threads.add(record.id)
            self._save_soon()
        for observer in self.observers:
            observer.thread_changed(record.id)

    async def remove(self, thread_id: str) -> None:
        """It is gone for everyone at once. Its rows follow a slice at a time."""
        record = self.records[thread_id]
        if has_rows := not record.is_draft or record.history.imported_from:
            self.forget_unindexed(thread_id)
            self.save()
            self.database.close_thread(thread_id)
        del self.records[thread_id], self.threads[thread_id]
        self._live.pop(thread_id, None)
        for observer in self.observers:
            observer.thread_changed(thread_id)
        if has_rows:
            await self.purge()

    def put_item(
        self, thread_id: str, index: int, read: Callable[[int], Item], *, only_grew: bool = False
    ) -> None:
        self._unsaved_items[thread_id, index] = read
        self._save_soon()
        for observer in self.observers:
            observer.item_changed(thread_id, index, only_grew=only_grew)

    def make_searchable(self, thread_id: str, index: int, text: str) -> None:
        self._unindexed += pieces_of(thread_id, index, text)
        self._unindexed_from[thread_id] = min(index, self._unindexed_from.get(thread_id, index))
        self._save_soon()

    def forget_unindexed(self, thread_id: str, start: int = 0) -> None:
        kept = (it for it in self._unindexed if it[0] != thread_id or it[1] < start)
        self._unindexed = deque(kept)

    def put_task(self, thread_id: str, task: Task) -> None:
        self._unsaved_tasks[thread_id, task.id] = task
        self._save_soon()

    def overview_changed(self) -> None:
        for observer in self.observers:
            observer.overview_changed()

    def work_ended(self) -> None:
        for observer in self.observers:
            observer.work_ended()

    def put_draft(self, key: str, text: str, author: Observer) -> None:
        self.database.save_note("draft", key, text)
        for observer in self.observers - {author}:
            observer.draft_changed(key, text)

    def save(self, *, durably: bool = False) -> None:
        """Write what is pending. If that fails it stays pending, and is tried again."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        searchable = list(self._next_to_index())
        left = dict(self._unindexed_from) if len(searchable) < len(self._unindexed) else {}
        try:
            self.database.save(
                [self.records[thread_id] for thread_id in self._unsaved_threads],
                {place: read(place[1]) for place, read in self._unsaved_items.items()},
                [(thread_id, task) for (thread_id, _), task in self._unsaved_tasks.items()],
                searchable,
                unindexed=left if left != self.noted_unindexed else None,
                durably=durably,
            )
        except LinkCodeError as error:
            self._set_storage_error(str(error))
            self._save_soon(RETRY_DELAY)
            raise
        self._unsaved_threads.clear()
        self._unsaved_items.clear()
        self._unsaved_tasks.clear()
        self._unindexed_from, self.noted_unindexed = dict(left), left
        for _ in searchable:
            self._unindexed.popleft()
        if self._unindexed:
            self._save_soon(SLICE_PAUSE)
        self._set_storage_error(None)

    def try_to_save(self, *, durably: bool = False) -> None:
        with contextlib.suppress(LinkCodeError):  # Clients learn of a failure from `storage_error`.
            self.save(durably=durably)

    async def all_saved(self) -> None:
        """With the search index, which a long text enters a piece at a time."""
        self.try_to_save()
        while self._unindexed and not self.storage_error:
            await asyncio.sleep(SLICE_PAUSE)
            self.try_to_save()

    def save_items_of(self, thread_id: str) -> None:
        if any(owner.startswith(thread_id) for owner, _ in self._unsaved_items):
            self.try_to_save()

    async def in_slices(self, work: Iterator[object]) -> None:
        """Each step of `work` is one short write."""
        for _ in work:
            await asyncio.sleep(SLICE_PAUSE)
            if self.is_closed:
                raise LinkCodeError("LinkCode is ending.")

    async def purge(self, *, with_unfinished_forks: bool = False) -> None:
        """Delete what closed threads and rewinds have left. The next host goes on if this ends."""
        with contextlib.suppress(LinkCodeError):
            if with_unfinished_forks:
                self.database.forget_unfinished_forks()
            await self.in_slices(self.database.purging())

    @property
    def waits_for_room(self) -> bool:
        """Whether something is only in memory, and a later try may store it."""
        return bool(self.storage_error and self._unsaved_items) and not self.database.damage

    async def close(self) -> None:
        await self.all_saved()
        self.is_closed = True
        self.database.close()

    def _next_to_index(self) -> Iterator[Said]:
        room = PIECE_CHARACTERS
        for said in self._unindexed:
            yield said
            if (room := room - len(said[2])) <= 0:
                return

    def _save_soon(self, delay: float = SAVE_DELAY) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(delay, self.try_to_save)

    def _set_storage_error(self, error: str | None) -> None:
        if error != self.storage_error:
            self.storage_error = error
            self.overview_changed()
