"""Knowing how far the terminal is behind, so that frames can be dropped instead of queued.

Over SSH the pty takes every byte at once, and they pile up out of sight. But a terminal answers
a status query only when it gets that far, so each answer is a receipt for what came before.
"""

import asyncio
import collections
import time
from collections.abc import Callable

QUERY, RECEIPT = "\x1b[5n", "\x1b[0n"

ASK_EVERY_BYTES = 1_000
# An eighth of a second at 256 kbit/s. One frame may go beyond it.
MOST_BYTES_UNDER_WAY = 4_000
OVERDUE_SECONDS = 3
TYPING_SECONDS = 0.5


class Pacer:
    """Holds nothing back until the terminal has shown that it answers."""

    def __init__(self, on_room: Callable[[], None]) -> None:
        self._on_room = on_room
        self._answers = False
        self._asked: collections.deque[int] = collections.deque()
        """The bytes that each unanswered query stands for."""
        self._unasked = 0
        self._input_at = 0.0
        self._overdue: asyncio.TimerHandle | None = None

    @property
    def has_room(self) -> bool:
        return not self._answers or sum(self._asked) + self._unasked < MOST_BYTES_UNDER_WAY

    @property
    def is_typing(self) -> bool:
        return time.monotonic() - self._input_at < TYPING_SECONDS

    def note_input(self) -> None:
        self._input_at = time.monotonic()

    def wrote(self, size: int) -> bool:
        """Returns whether a query is to follow. A silent terminal gets only one."""
        self._unasked += size
        is_time = self._unasked >= ASK_EVERY_BYTES and (self._answers or not self._asked)
        if is_time:
            self._asked.append(self._unasked)
            self._unasked = 0
        if not self.has_room:
            self._start_waiting()
        return is_time

    def acknowledge(self) -> None:
        if not self._answers:
            self._answers, self._unasked = True, 0
        if self._asked:
            self._asked.popleft()
        self._stop_waiting()
        if self.has_room:
            self._on_room()
        else:
            self._start_waiting()

    def reset(self) -> None:
        """Another program had the terminal."""
        self._answers = False
        self._asked.clear()
        self._stop_waiting()

    def _write_off(self) -> None:
        """A stalled link gets one more frame. If keys do arrive, it is the answers that ended."""
        self._answers = time.monotonic() - self._input_at > OVERDUE_SECONDS / 2
        self._asked.clear()
        self._stop_waiting()
        self._on_room()

    def _start_waiting(self) -> None:
        if self._overdue is None:
            self._overdue = asyncio.get_running_loop().call_later(OVERDUE_SECONDS, self._write_off)

    def _stop_waiting(self) -> None:
        if self._overdue:
            self._overdue.cancel()
            self._overdue = None
