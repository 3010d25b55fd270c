"""What dialogs that fill the window, and follow their threads, share."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from rich.segment import Segment
from textual.strip import Strip

from linkcode_tui.ui.dialogs.base import CANCEL_KEYS, Dialog, key_of
from linkcode_tui.ui.keyboard import Input, text_of
from linkcode_tui.ui.keymap import COMMANDS
from linkcode_tui.ui.lines import width_of
from linkcode_tui.ui.routing import run_command
from linkcode_tui.ui.widgets.painted import Bar
from linkcode_tui.ui.window import Feature, Window

T = TypeVar("T")


class _Follower(Feature):
    def __init__(self, window: Window, refresh: Callable[[], None]) -> None:
        super().__init__(window)
        self._refresh = refresh

    def refresh(self) -> None:
        self._refresh()


class FullScreen(Dialog[T]):
    def __init__(self, window: Window, title: str) -> None:
        super().__init__(window, title, "esc Close")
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

        self.window.app.keyboard.hold_for(self.window.start(run_and_follow()))

    async def show(self) -> T | None:
        self._loaded_for = self.version()
        await self.load()
        follower = _Follower(self.window, self.follow)
        self.window.features = [*self.window.features, follower]
        try:
            return await super().show()
        finally:
            self.window.features = [it for it in self.window.features if it is not follower]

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
            self.window.start(load(), quietly=True)

    async def press(self, event: Input) -> None:
        key = key_of(event)
        if key in (*CANCEL_KEYS, "q"):
            self.close(None)
        elif key in self.window.keymap.keys["request.next"]:
            self.close(None)
            run_command(self.window, COMMANDS["request.next"])
        elif key:
            self.act_on(key if key == "space" else text_of(event) or key)

    def _footer(self, width: int) -> list[Strip]:
        look, runs = self.footer.look, list[Segment]()
        if waiting := len(self.window.threads(lambda thread: thread.requests)):
            key = self.window.keymap.label("request.next")
            runs.append(Segment(f"! {waiting} waiting ({key})", look.urgent))
        for key, words in self.hints():
            hint = [Segment(f" {key}", look.accent), Segment(f" {words} ", look.muted)]
            if width_of([*runs, *hint]) <= width:
                runs += hint
        return [Strip(runs)]
