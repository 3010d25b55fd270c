"""Completing a word that was begun in the composer, without ever losing what was typed."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from textual.widget import Widget

from linkcode_tui.ui.dialogs.base import CANCEL_KEYS, DialogStack
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.terminal.keys import Input, key_of, text_of

T = TypeVar("T")

TALLEST = 16


class InlinePicker(Picker[T]):
    """A picker beside the composer, for the word that follows its `SIGIL`."""

    HINTS = "enter Choose  esc Keep as typed"
    SIGIL = ""
    ENDING_KEYS: tuple[str, ...] = ("space",)

    def __init__(self, stack: DialogStack, title: str, entries: Sequence[Entry[T]] = ()) -> None:
        super().__init__(stack, title, entries)
        self.add_class("-inline")

    def body(self) -> Iterable[Widget]:
        """The list grows upwards, so that the typing stays next to the composer."""
        yield self.rows
        yield self.field

    def fit(self, width: int, height: int) -> None:
        super().fit(width, min(height - 2, TALLEST))

    def keep_typed(self, more: str = "") -> None:
        self.stack.behind.type(f"{self.SIGIL}{self.field.value}{more}")

    async def press(self, event: Input) -> None:
        key = key_of(event)
        if not key or key in (*self.ENDING_KEYS, *CANCEL_KEYS):
            self.keep_typed(text_of(event) or "")
            self.close(None)
        elif key == "backspace" and not self.field.value:
            self.close(None)
        elif key == "tab":
            self.choose()
        else:
            await super().press(event)
