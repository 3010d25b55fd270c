"""Messages on their way to a host. Each is accepted once, or returns to its draft."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet

from linkcode_tui.model.errors import Disconnected
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import joined_lines
from linkcode_tui.ui.mirror import Link, ThreadRef

if TYPE_CHECKING:
    from linkcode_tui.ui.window import Window

# A message that is accepted sooner is never shown as on its way, which would shift the screen.
QUICK_SECONDS = 0.1


class _Message(NamedTuple):
    thread_id: str
    text: str


class Outbox:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._sending: dict[asyncio.Task[Any], _Message] = {}
        self._slow: WeakSet[asyncio.Task[Any]] = WeakSet()
        # What a dropped link may or may not have delivered keeps its id for the next try.
        self._doubtful: dict[_Message, str] = {}

    def sending_to(self, ref: ThreadRef) -> list[str]:
        return [self._sending[task].text for task in self._tasks_for(ref) if task in self._slow]

    def submit(self, ref: ThreadRef, text: str, send: Callable[[str], Awaitable[bool]]) -> None:
        """`send` is given the message's id, and returns whether it was accepted."""
        message, earlier = _Message(ref.id, text), self._tasks_for(ref)
        message_id = self._doubtful.pop(message, uuid.uuid4().hex)

        async def deliver() -> None:
            accepted = False
            try:
                if earlier:
                    await asyncio.wait(earlier)
                accepted = await send(message_id)
            except Disconnected:
                self._doubtful[message] = message_id
                raise
            finally:
                del self._sending[task]
                if not accepted:
                    self._window.drafts.change(ref, lambda typed: joined_lines(text, typed))
                self._window.refresh()

        task = self._window.start(deliver())
        self._sending[task] = message
        asyncio.get_running_loop().call_later(QUICK_SECONDS, self._show_if_unsent, task)

    def _show_if_unsent(self, task: asyncio.Task[Any]) -> None:
        if task in self._sending:
            self._slow.add(task)
            self._window.refresh()

    async def settled(self, ref: ThreadRef | None = None, timeout_s: float | None = None) -> None:
        """Wait for what is on its way to one thread, or to any."""
        if tasks := self._tasks_for(ref):
            await asyncio.wait(tasks, timeout=timeout_s)

    async def give_up(self) -> None:
        for task in self._sending:
            task.cancel()
        await self.settled()

    def link_updated(self, link: Link, changes: Changes | None) -> None:
        for message, message_id in list(self._doubtful.items()):
            thread = link.threads.get(message.thread_id)
            if thread and message_id in thread.accepted_ids:
                del self._doubtful[message]
                self._take_out_of_draft(ThreadRef(link, thread), message.text)

    def _take_out_of_draft(self, ref: ThreadRef, text: str) -> None:
        self._window.drafts.change(ref, lambda typed: typed.removeprefix(text).lstrip("\n"))

    def _tasks_for(self, ref: ThreadRef | None) -> list[asyncio.Task[Any]]:
        sending = self._sending.items()
        return [task for task, message in sending if ref is None or message.thread_id == ref.id]
