"""Pinning and settling threads, by hand and by the rules."""

import asyncio
import time
from collections.abc import Callable
from fractions import Fraction

from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.store import Observer, ThreadStore
from linkcode_tui.model.thread.record import Filing
from linkcode_tui.model.thread.settling import settles_at
from linkcode_tui.model.thread.summary import Thread

# Timers stand still while a laptop sleeps, so the clock is looked at this often.
LONGEST_WAIT_SECONDS = 600


class Settling(Observer):
    def __init__(
        self,
        store: ThreadStore,
        configuration: Configuration,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store = store
        self._configuration = configuration
        self._clock = clock
        self._timer: asyncio.TimerHandle | None = None
        self._next_due = float("inf")
        self.current_pull_requests: set[str] = set()
        """The threads whose pull request was last looked up successfully."""

    def pin(self, thread_id: str, rank: Fraction | None) -> None:
        """Without a rank it goes last; the time orders pins across machines too."""
        thread = self._store.thread(thread_id)
        if thread.settled:
            self.unsettle(thread_id)
        if rank is None:
            rank = Fraction(time.time_ns()) if thread.pin_rank is None else thread.pin_rank
        self._store.change(thread_id, self._filing(thread_id).pinned(rank))

    def unpin(self, thread_id: str) -> None:
        self._store.change(thread_id, self._filing(thread_id).pinned(None))

    def settle(self, thread_id: str) -> None:
        self._store.change(thread_id, self._filing(thread_id).put_away())

    def unsettle(self, thread_id: str) -> None:
        self._store.change(thread_id, self._filing(thread_id).brought_back(self._clock()))

    def sweep(self) -> None:
        self._next_due = float("inf")
        for thread in list(self._store.threads.values()):
            self._consider(thread)
        self._wait()

    def thread_changed(self, thread_id: str) -> None:
        # A moment later, so that the gap before a queued message's turn settles nothing.
        asyncio.get_running_loop().call_soon(self._reconsider, thread_id)

    def overview_changed(self) -> None:
        asyncio.get_running_loop().call_soon(self.sweep)  # The rules for settling may have changed.

    def _filing(self, thread_id: str) -> Filing:
        return self._store.record(thread_id).filing

    def _reconsider(self, thread_id: str) -> None:
        before = self._next_due
        if thread := self._store.threads.get(thread_id):
            self._consider(thread)
        if self._next_due < before:
            self._wait()

    def _consider(self, thread: Thread) -> None:
        configuration = self._configuration
        if self._store.is_closed or not configuration.ever_loaded:
            return  # Defaults are not the user's rules.
        is_current = thread.id in self.current_pull_requests
        due = settles_at(thread, configuration.settings, pull_request_is_current=is_current)
        if due is not None and due <= self._clock():
            self.settle(thread.id)
        elif due is not None:
            self._next_due = min(self._next_due, due)

    def _wait(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._next_due < float("inf"):
            delay = min(self._next_due - self._clock(), LONGEST_WAIT_SECONDS)
            self._timer = asyncio.get_running_loop().call_later(delay, self.sweep)
