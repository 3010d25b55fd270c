"""What all dialogs share."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any, Generic, Protocol, TypeVar

from textual.app import App, ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from linkcode_tui.model.text import one_line
from linkcode_tui.ui.state.feedback import Feedback
from linkcode_tui.ui.terminal.keyboard import Keyboard
from linkcode_tui.ui.terminal.keys import Input

T = TypeVar("T")

BORDER_ROWS = 2
CANCEL_KEYS = ("escape", "ctrl+c")


class Behind(Protocol):
    """The main screen, for a dialog that gives back the keys that were not meant for it."""

    @property
    def text(self) -> str:
        """What is in the composer."""

    def focus_composer(self) -> None: ...

    def type(self, text: str) -> None: ...

    async def press(self, event: Input) -> None: ...


class DialogStack:
    """The open dialogs of a window, and all that a dialog needs of that window."""

    behind: Behind

    def __init__(
        self, app: App[Any], keyboard: Keyboard, feedback: Feedback, changed: Callable[[], None]
    ) -> None:
        self.start = feedback.start
        self._app = app
        self._keyboard = keyboard
        self._changed = changed

    @property
    def is_open(self) -> bool:
        return len(self._app.screen_stack) > 1

    @property
    def top(self) -> "Dialog[Any] | None":
        return screen if isinstance(screen := self._app.screen, Dialog) else None

    async def push(self, dialog: "Dialog[Any]", waiter: asyncio.Task[Any]) -> None:
        """Keys wait until the dialog is there to take them."""
        self._keyboard.hold_for(waiter)
        await self._app.push_screen(dialog)
        self._keyboard.release(waiter)
        self._changed()

    def pop(self, waiter: asyncio.Task[Any] | None) -> None:
        """Keys wait for the job that showed the dialog, since it may be about to open another."""
        if waiter:
            self._keyboard.hold_for(waiter)
        self._app.pop_screen()
        self._app.call_later(self._changed)

    def follow(self) -> None:
        for screen in self._app.screen_stack:
            if isinstance(screen, Dialog):
                screen.follow()


class Dialog(ModalScreen[None], Generic[T], inherit_bindings=False):
    """A framed screen over the main one. `show` gives what it was closed with."""

    PINS_CELLS = False
    """Set where the user approves what is shown: see `Frames.pins_cells`."""

    def __init__(self, stack: DialogStack, title: str, hints: str) -> None:
        super().__init__()
        self.stack = stack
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

    def follow(self) -> None:
        """Something changed in the window, which may include what this dialog is about."""

    @property
    def is_on_top(self) -> bool:
        return self.stack.top is self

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
        self._waiter = asyncio.current_task()
        assert self._waiter
        await self.stack.push(self, self._waiter)
        return await self._outcome

    def close(self, outcome: T | None) -> None:
        if self.is_on_top and not self._outcome.done():
            self._outcome.set_result(outcome)
            self.stack.pop(self._waiter)
