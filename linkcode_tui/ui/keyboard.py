"""Every key and paste, handled strictly in the order that it was typed.

Textual hands text and bindings to different queues, so in a burst, as over a slow link, a
Backspace or an Enter can overtake the letters before it, and text can miss a dialog that is
still opening.
"""

from __future__ import annotations

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from textual import events
from textual.widget import Widget

if TYPE_CHECKING:
    from linkcode_tui.ui.app import LinkCodeApp

Input = events.Key | events.Paste

# The longest that keys wait for a command which may yet open a dialog or another thread.
PATIENCE_SECONDS = 1

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


def text_of(event: Input) -> str | None:
    if isinstance(event, events.Paste):
        return event.text
    # Textual's own test for printable leaves out joiners and every space but the plain one.
    character = event.character or ""
    return character if character and not _CONTROL.search(character) else None


async def run_editing_key(editor: Widget, key: str) -> None:
    """Do what the editor's own binding for this key does, if it has one."""
    for binding in editor._bindings.key_to_bindings.get(key, ()):
        if await editor.app.run_action(binding.action, editor):
            return


class Keyboard:
    def __init__(self, app: LinkCodeApp) -> None:
        self._app = app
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

    def hold_for(self, task: asyncio.Task[Any]) -> None:
        """Keep later keys back until this task ends or calls `release`."""
        self._holders.add(task)
        self._free.clear()
        task.add_done_callback(self.release)

    def release(self, task: asyncio.Task[Any]) -> None:
        self._holders.discard(task)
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
            self._app.main.composer.type(text)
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
