"""One thread's record and log, for everything that works on that thread."""

import time
from collections.abc import Callable
from dataclasses import replace

from linkcode_tui.agents import events
from linkcode_tui.host.thread.log import ThreadLog
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.approvals.requests import Request
from linkcode_tui.model.conversation.items import Notice
from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import one_line
from linkcode_tui.model.thread.life import Life
from linkcode_tui.model.thread.live import Live
from linkcode_tui.model.thread.record import Part, ThreadRecord
from linkcode_tui.model.thread.summary import Thread


class ThreadState:
    """Once the thread is closed it still reads as it last was, and changes are ignored."""

    def __init__(self, thread_id: str, store: ThreadStore) -> None:
        self.id = thread_id
        self._store = store
        self._last = store.record(thread_id), store.thread(thread_id)
        self._running_since: float | None = None
        self.log = ThreadLog(thread_id, store)
        self.conversation = self.log.conversation()
        self.session: object = None
        """Held only so that no second session is made while any part of this one is in use."""

    @property
    def is_closed(self) -> bool:
        return self.id not in self._store.records

    @property
    def record(self) -> ThreadRecord:
        return self._store.records.get(self.id) or self._last[0]

    @property
    def thread(self) -> Thread:
        return self._store.threads.get(self.id) or self._last[1]

    @property
    def live(self) -> Live:
        return self._store.live(self.id)

    @property
    def running_seconds(self) -> float:
        so_far = time.monotonic() - self._running_since if self._running_since else 0
        return self.record.turns.running_seconds + so_far

    def change(self, *parts: Part) -> None:
        self.become(self.record.with_parts(*parts))

    def become(self, record: ThreadRecord, live: Live | None = None) -> None:
        if not self.is_closed:
            self._store.put(record, live)
            self._last = self.record, self.thread

    def become_durably(self, record: ThreadRecord) -> None:
        """If it cannot be stored, the thread stays as it was."""
        before = self.record
        self.become(record)
        try:
            self._store.save(durably=True)
        except LinkCodeError:
            self.become(before)
            raise

    def show_life(self, life: Life) -> None:
        self._set_status(replace(self.live, life=life))

    def show_requests(self, requests: tuple[Request, ...]) -> None:
        if requests and not self.live.requests:
            self.change(self.record.filing.asking())
        self._set_status(replace(self.live, requests=requests))

    def show_titling(self, is_titling: bool) -> None:
        self.become(self.record, replace(self.live, is_titling=is_titling))

    def show_checking(self, is_checking: bool) -> None:
        self.become(self.record, replace(self.live, is_checking=is_checking))

    def note_activity(self) -> None:
        self.change(self.record.filing.taken_up(time.time()))

    def add_notice(self, text: str, hint: str = "") -> None:
        if not self.record.is_draft:
            self.conversation.put(Notice(text=text, hint=hint))

    def change_task(self, change: events.TaskChanged) -> None:
        self.log.record(change, time.time())
        in_background = sum(task.in_background for task in self.log.running)
        self.become(self.record, replace(self.live, background_tasks=in_background))

    def stop_tasks(self, which: Callable[[Task], bool]) -> None:
        """Record that they have ended. The user may be counting on those in the background."""
        stopped = list(filter(which, self.log.running))
        for task in stopped:
            self.change_task(events.TaskChanged(task.id, "stopped"))
        if titles := [task.title or "a subagent" for task in stopped if task.in_background]:
            self.add_notice("Background work ended with the agent.", one_line("; ".join(titles)))
            self.change(self.record.turns.with_news())

    def _set_status(self, live: Live) -> None:
        record, now = self.record, time.monotonic()
        if live.status != self.live.status:
            if self._running_since:
                record = record.with_parts(record.turns.having_run(now - self._running_since))
            self._running_since = now if live.status == "running" else None
        self.become(record, live)
