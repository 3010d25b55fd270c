"""What all dialogs share."""

import asyncio
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from linkcode_tui.model.text import one_line
from linkcode_tui.ui.keyboard import Input
from linkcode_tui.ui.window import Window

T = TypeVar("T")

BORDER_ROWS = 2
CANCEL_KEYS = ("escape", "ctrl+c")


def key_of(event: Input) -> str:
    return event.key if isinstance(event, events.Key) else ""


class Dialog(ModalScreen[None], Generic[T], inherit_bindings=False):
    PINS_CELLS = False
    """Set where the user approves what is shown: see `Frames.pins_cells`."""

    def __init__(self, window: Window, title: str, hints: str) -> None:
        super().__init__()
        self.window = window
        self.frame = Vertical(id="frame")
        self.frame.border_subtitle = Content(hints)
        self.set_heading(title)
        self._outcome: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self._waiter: asyncio.Task[Any] | None = None

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    async def press(self, event: Input) -> None:
        """The keyboard hands over each key and paste, in order."""
        raise NotImplementedError

    def fit(self, width: int, height: int) -> None:
        """Size the body for this much room inside the frame."""

    def set_heading(self, title: str) -> None:
        self.frame.border_title = Content(one_line(title))

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.body()

    def on_mount(self) -> None:
        self.refit()

    def on_resize(self) -> None:
        self.refit()

    def refit(self) -> None:
        width, height = self.app.size
        own_width = int(self.frame.styles.width.value) if self.frame.styles.width else width
        self.fit(min(width, own_width) - BORDER_ROWS, height - BORDER_ROWS)

    async def show(self) -> T | None:
        keyboard, self._waiter = self.window.app.keyboard, asyncio.current_task()
        assert self._waiter
        keyboard.hold_for(self._waiter)
        await self.window.app.push_screen(self)
        keyboard.release(self._waiter)
        self.window.refresh()
        return await self._outcome

    def close(self, outcome: T | None) -> None:
        if self._outcome.done() or self.window.app.screen is not self:
            return
        self._outcome.set_result(outcome)
        if self._waiter:  # which may be about to open the next dialog
            self.window.app.keyboard.hold_for(self._waiter)
        self.window.app.pop_screen()
        self.window.app.call_later(self.window.refresh)
