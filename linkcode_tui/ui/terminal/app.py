"""Textual's app, with its driver, its drawing and its crash report replaced."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from rich.console import RenderableType
from textual.app import App
from textual.geometry import Region
from textual.screen import Screen

from linkcode_tui.ui.terminal.driver import TerminalDriver
from linkcode_tui.ui.terminal.output import Output

T = TypeVar("T")

log = logging.getLogger(__name__)


class TerminalApp(App[T], inherit_bindings=False):
    """An app that draws through `Output`, and prints nothing when it crashes."""

    def __init__(self, hang_up: Callable[[], None]) -> None:
        """The driver calls `hang_up` when the terminal goes away."""
        super().__init__(driver_class=TerminalDriver)
        self.hang_up = hang_up
        self.output = Output(self, self.scrolling_region)

    def scrolling_region(self) -> Region:
        """The part of the screen whose text the terminal may be asked to scroll."""
        raise NotImplementedError

    def leave_soon(self) -> None:
        """For signal handlers and other threads."""
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.call_later, self.exit)

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if self.is_headless or not (renderable and self.output.show(renderable)):
            super()._display(screen, renderable)

    def _fatal_error(self) -> None:
        """Textual would print every local variable, API keys included."""
        log.exception("The window crashed")
        self._close_messages_no_wait()

    def panic(self, *renderables: object) -> None:
        log.error("The window crashed", exc_info=self._exception)
        self._return_code = 1
        self._close_messages_no_wait()
