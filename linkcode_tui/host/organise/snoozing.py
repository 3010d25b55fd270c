"""Hiding a thread until a time. It keeps working, and wakes early when it needs the user."""

import asyncio
import time
from collections.abc import Callable

from linkcode_tui.host.organise.settling import LONGEST_WAIT_SECONDS
from linkcode_tui.host.thread.store import Observer, ThreadStore
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.snoozing import require_within_reach
from linkcode_tui.model.thread.summary import Thread


def _has_news(before: Thread, after: Thread) -> bool:
    has_failed = after.error is not None and after.error != before.error
    has_failed_check = after.check == "failed" and before.check != "failed"
    has_message = after.resumed_at != before.resumed_at
    return bool(after.requests) or has_failed or has_failed_check or has_message


class Snoozing(Observer):
    """Wakes each snoozed thread at its time, or on a request, a failure or a message."""

    def __init__(self, store: ThreadStore, clock: Callable[[], float] = time.time) -> None:
        self._store = store
        self._clock = clock
        self._snoozed = {it.id: it for it in store.threads.values() if it.snoozed_until}
        """Each as it was last seen."""
        self._timer: asyncio.TimerHandle | None = None

    def snooze(self, thread_id: str, until: float) -> None:
        require_within_reach(until, self._clock())
        if self._store.thread(thread_id).requests:
            raise LinkCodeError("The thread is waiting for an answer.", "Answer it first.")
        self._store.change(thread_id, self._store.record(thread_id).filing.snoozed(until))
        self.wake_those_due()

    def wake(self, thread_id: str, *, as_unread: bool = False) -> None:
        if (record := self._store.record(thread_id)).filing.snoozed_until:
            turns = record.turns.with_news() if as_unread else record.turns
            self._store.change(thread_id, record.filing.woken(self._clock()), turns)

    def wake_those_due(self) -> None:
        if self._timer:
            self._timer.cancel()
        now, delay = self._clock(), float(LONGEST_WAIT_SECONDS)
        for thread in list(self._snoozed.values()):
            if (left := (thread.snoozed_until or 0) - now) <= 0:
                self.wake(thread.id, as_unread=True)
            else:
                delay = min(delay, left)
        if self._snoozed:
            self._timer = asyncio.get_running_loop().call_later(delay, self.wake_those_due)

    def thread_changed(self, thread_id: str) -> None:
        before, thread = self._snoozed.pop(thread_id, None), self._store.threads.get(thread_id)
        if thread and thread.snoozed_until:
            if before and _has_news(before, thread):
                self.wake(thread_id)
            else:
                self._snoozed[thread_id] = thread
