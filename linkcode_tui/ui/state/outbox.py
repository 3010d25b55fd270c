"""Messages on their way to a host. Each is accepted once, or returns to its draft."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple
from weakref import WeakSet

from linkcode_tui.client.mirror import Mirror, ThreadRef
from linkcode_tui.model.errors import Disconnected
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import joined_lines
from linkcode_tui.ui.state.drafts import Drafts
from linkcode_tui.ui.state.feedback import Feedback

# A message that is accepted sooner is never shown as on its way, which would shift the screen.
QUICK_SECONDS = 0.1


class _Message(NamedTuple):
    thread_id: str
    text: str


class Outbox:
    """Delivers each thread's messages in order, without making the user wait."""

    def __init__(self, drafts: Drafts, feedback: Feedback, changed: Callable[[], None]) -> None:
        self._drafts = drafts
        self._feedback = feedback
        self._changed = changed
        self._sending: dict[asyncio.Task[Any], _Message] = {}
        self._slow: WeakSet[asyncio.Task[Any]] = WeakSet()
        # What a dropped link may or may not have delivered keeps its id for the next try.
        self._doubtful: dict[_Message, str] = {}

    def sending_to(self, ref: ThreadRef) -> list[str]:
        return [self._sending[job].text for job in self._jobs_for(ref) if job in self._slow]

    def submit(self, ref: ThreadRef, text: str, send: Callable[[str], Awaitable[bool]]) -> None:
        """`send` is given the message's id, and returns whether it was accepted."""
        message, earlier = _Message(ref.id, text), self._jobs_for(ref)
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
                del self._sending[job]
                if not accepted:
                    self._drafts.change(ref, lambda typed: joined_lines(text, typed))
                self._changed()

        job = self._feedback.start(deliver())
        self._sending[job] = message
        asyncio.get_running_loop().call_later(QUICK_SECONDS, self._show_if_unsent, job)

    def _show_if_unsent(self, job: asyncio.Task[Any]) -> None:
        if job in self._sending:
            self._slow.add(job)
            self._changed()

    async def settled(self, ref: ThreadRef | None = None, timeout_s: float | None = None) -> None:
        """Wait for what is on its way to one thread, or to any."""
        if jobs := self._jobs_for(ref):
            await asyncio.wait(jobs, timeout=timeout_s)

    async def give_up(self) -> None:
        for job in self._sending:
            job.cancel()
        await self.settled()

    def mirror_updated(self, mirror: Mirror, changes: Changes | None) -> None:
        for message, message_id in list(self._doubtful.items()):
            thread = mirror.threads.get(message.thread_id)
            if thread and message_id in thread.accepted_ids:
                del self._doubtful[message]
                self._take_out_of_draft(ThreadRef(mirror, thread), message.text)

    def _take_out_of_draft(self, ref: ThreadRef, text: str) -> None:
        self._drafts.change(ref, lambda typed: typed.removeprefix(text).lstrip("\n"))

    def _jobs_for(self, ref: ThreadRef | None) -> list[asyncio.Task[Any]]:
        sending = self._sending.items()
        return [job for job, message in sending if ref is None or message.thread_id == ref.id]
