"""Titles: provisional at once, then from the thread's own agent. The user's always wins."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import one_line, shorten
from linkcode_tui.model.thread.record import ThreadRecord
from linkcode_tui.model.thread.summary import TITLE_LIMIT

LENGTH = 60
TIMEOUT_SECONDS = 45
_EXCERPT_ITEMS = 40

log = logging.getLogger(__name__)


def checked_name(typed: str) -> str:
    if not (name := one_line(typed, TITLE_LIMIT)):
        raise LinkCodeError("The name is empty.", "Type at least one character.")
    return name


class Titles:
    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self._generating: asyncio.Task[LinkCodeError | None] | None = None

    def begun_with(self, first_words: str) -> ThreadRecord:
        """The thread once the user has said this: listed, active, and with a title."""
        record = self._state.record
        filing = record.filing.taken_up(time.time())
        if not filing.title:
            filing = filing.titled(one_line(first_words, LENGTH), provisionally=True)
        return record.with_parts(filing).listed()

    def rename(self, title: str) -> None:
        name = checked_name(title)
        self.cancel()
        self._state.change(self._state.record.filing.titled(name))

    def suggest(self, title: str) -> None:
        if self._state.thread.title_is_provisional and (name := one_line(title, LENGTH)):
            self._state.change(self._state.record.filing.titled(name))

    def cancel(self) -> None:
        if self._generating:
            self._generating.cancel()
        self._generating = None
        self._state.show_titling(False)

    def generate(self, ask: Callable[[str], Awaitable[str]]) -> asyncio.Task[LinkCodeError | None]:
        """The task's result is why it failed, if it did."""
        if self._generating:
            raise LinkCodeError("A title is already being generated.")
        self._generating = asyncio.create_task(self._generate(ask))
        self._state.show_titling(True)
        return self._generating

    async def _generate(self, ask: Callable[[str], Awaitable[str]]) -> LinkCodeError | None:
        failure = None
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                reply = await ask(self._excerpt())
            if not (name := one_line(reply.strip().partition("\n")[0].strip("\"'#*. "), LENGTH)):
                raise LinkCodeError("The agent gave no title.", "Try again, or rename the thread.")
            self._state.change(self._state.record.filing.titled(name))
        except LinkCodeError as error:
            failure = error
        except Exception as error:
            log.info("No title: %r", error)
            failure = LinkCodeError("The agent gave no title.", "Try again, or rename the thread.")
        self._generating = None
        self._state.show_titling(False)
        return failure

    def _excerpt(self) -> str:
        conversation = self._state.conversation
        count = conversation.count
        items = conversation.items(0, 1) | conversation.items(count - _EXCERPT_ITEMS, count)
        said = (item for item in items.values() if item.kind in ("user", "assistant"))
        return shorten("\n\n".join(f"{it.kind}: {shorten(it.text, 1_000)}" for it in said), 6_000)
