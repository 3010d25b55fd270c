"""What dialogs that fill the window, and follow their threads, share."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

from rich.segment import Segment
from textual.strip import Strip

from linkcode_tui.ui.dialogs.base import CANCEL_KEYS, Dialog, DialogStack
from linkcode_tui.ui.terminal.keys import Input, key_of, text_of
from linkcode_tui.ui.widgets.lines import width_of
from linkcode_tui.ui.widgets.painted import Bar

T = TypeVar("T")


class Waiting(NamedTuple):
    """The threads that wait for an answer, which a full screen would otherwise hide."""

    how_many: Callable[[], int]
    keys: tuple[str, ...]
    key_label: str
    answer: Callable[[], None]


class FullScreen(Dialog[T]):
    """A dialog that fills the window, and loads its content again whenever `version` changes."""

    def __init__(self, stack: DialogStack, waiting: Waiting, title: str) -> None:
        super().__init__(stack, title, "esc Close")
        self._waiting = waiting
        self.add_class("-full")
        self.footer = Bar("keys")
        self.footer.content = self._footer
        self._loaded_for: object = None
        self._is_loading = False

    def hints(self) -> Sequence[tuple[str, str]]:
        """Keys and what they do, the most needed first."""
        raise NotImplementedError

    def version(self) -> object:
        """Whatever makes what was loaded stale when it changes."""
        raise NotImplementedError

    async def load(self) -> None:
        raise NotImplementedError

    def act_on(self, key: str) -> None:
        raise NotImplementedError

    def run(self, work: Callable[[], Awaitable[object]]) -> None:
        """Later keys wait for it, or for the dialog that it opens."""

        async def run_and_follow() -> None:
            await work()
            self.follow()

        self.stack.start(run_and_follow(), holds_keys=True)

    async def show(self) -> T | None:
        self._loaded_for = self.version()
        await self.load()
        return await super().show()

    def follow(self) -> None:
        async def load() -> None:
            try:
                await self.load()
            finally:
                self._is_loading = False
            self.follow()

        self.footer.redraw()
        if not self._is_loading and (version := self.version()) != self._loaded_for:
            self._loaded_for, self._is_loading = version, True
            self.stack.start(load(), quietly=True)

    async def press(self, event: Input) -> None:
        key = key_of(event)
        if key in (*CANCEL_KEYS, "q"):
            self.close(None)
        elif key in self._waiting.keys:
            self.close(None)
            self._waiting.answer()
        elif key:
            self.act_on(key if key == "space" else text_of(event) or key)

    def _footer(self, width: int) -> list[Strip]:
        look, runs = self.footer.look, list[Segment]()
        if count := self._waiting.how_many():
            runs.append(Segment(f"! {count} waiting ({self._waiting.key_label})", look.urgent))
        for key, words in self.hints():
            hint = [Segment(f" {key}", look.accent), Segment(f" {words} ", look.muted)]
            if width_of([*runs, *hint]) <= width:
                runs += hint
        return [Strip(runs)]
