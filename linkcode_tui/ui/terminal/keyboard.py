"""Every key and paste, handled strictly in the order that it was typed.

Textual hands text and bindings to different queues, so in a burst, as over a slow link, a
Backspace or an Enter can overtake the letters before it, and text can miss a dialog that is
still opening.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from linkcode_tui.ui.terminal.keys import Input, text_of

# The longest that keys wait for a command which may yet open a dialog or another thread.
PATIENCE_SECONDS = 1


class Keyboard:
    """The one queue that all input waits in. A job can hold later keys back."""

    def __init__(self, type_early: Callable[[str], None]) -> None:
        """`type_early` takes the text that is typed before the commands have loaded."""
        self._type_early = type_early
        self._queue: asyncio.Queue[Input] = asyncio.Queue()
        self._route: Callable[[Input], Awaitable[None]] | None = None
        self._ready = asyncio.Event()
        self._holders: set[asyncio.Task[Any]] = set()
        self._free = asyncio.Event()
        self._free.set()

    def received(self, event: Input) -> None:
        self._queue.put_nowait(event)

    def route_with(self, route: Callable[[Input], Awaitable[None]]) -> None:
        self._route = route
        self._ready.set()

    def hold_for(self, job: asyncio.Task[Any]) -> None:
        """Keep later keys back until this job ends or calls `release`."""
        self._holders.add(job)
        self._free.clear()
        job.add_done_callback(self.release)

    def release(self, job: asyncio.Task[Any]) -> None:
        self._holders.discard(job)
        if not self._holders:
            self._free.set()

    async def drained(self) -> None:
        """Wait until every key so far has had its effect."""
        await self._queue.join()
        await self._wait_for_holders()

    async def listen(self) -> None:
        while True:
            await self._handle(await self._queue.get())
            self._queue.task_done()

    async def _handle(self, event: Input) -> None:
        if self._route is None and (text := text_of(event)):
            self._type_early(text)
            return
        await self._ready.wait()
        await self._wait_for_holders()
        assert self._route
        await self._route(event)

    async def _wait_for_holders(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while self._holders:
                    await self._free.wait()
        self._holders.clear()
