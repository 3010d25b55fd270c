"""The app, which only puts the pieces together."""

import asyncio
import gc
import importlib
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from textual import events
from textual.app import App
from textual.screen import Screen

from linkcode_tui.ui.clicks import Clicks
from linkcode_tui.ui.keyboard import Keyboard
from linkcode_tui.ui.launch import Ending, Launch
from linkcode_tui.ui.terminal.compositor import SparingCompositor
from linkcode_tui.ui.terminal.driver import TerminalDriver
from linkcode_tui.ui.terminal.output import Output
from linkcode_tui.ui.theme import COLOURS, Look, look_for, textual_theme
from linkcode_tui.ui.widgets.edges import draw_empty_edges
from linkcode_tui.ui.widgets.main_screen import MainScreen
from linkcode_tui.ui.widgets.painted import Painted

if TYPE_CHECKING:
    from linkcode_tui.ui.window import Window

log = logging.getLogger(__name__)


class LinkCodeApp(App[Ending], inherit_bindings=False):
    ALLOW_SELECT = False  # Textual's own selection crashes on a widget that is being removed
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    TITLE = "LinkCode"

    def __init__(self, launch: Launch, hang_up: Callable[[], None] = lambda: None) -> None:
        super().__init__(driver_class=TerminalDriver)
        self.launch = launch
        self.hang_up = hang_up
        self.look = look_for(launch.theme, False, self.console.color_system)
        for name in COLOURS:
            self.register_theme(textual_theme(name))
        self.theme = self.look.name
        self.window: Window | None = None
        self.keyboard = Keyboard(self)
        self.clicks = Clicks()
        self.output = Output(self)

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen()
        self.main._compositor = SparingCompositor()
        draw_empty_edges(self.main)
        return self.main

    def on_ready(self) -> None:
        self.run_worker(self.keyboard.listen())
        self.run_worker(self._bring_up())

    async def _bring_up(self) -> None:
        """The composer is on screen by now; load the rest behind it."""
        await asyncio.to_thread(importlib.import_module, "linkcode_tui.ui.assembly")
        from linkcode_tui.ui.assembly import assemble

        self.window = assemble(self)
        gc.freeze()
        gc.enable()
        # Shielded, because Textual cancels its workers before the last draft can be saved.
        await asyncio.shield(self.window.begin())

    async def on_unmount(self) -> None:
        if self.window:
            await self.window.end()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.app_focus = True
            self.output.pacer.note_input()
            self.keyboard.received(event)
            return
        if (
            isinstance(event, events.MouseDown | events.MouseUp)
            and not event.is_forwarded
            and not self.clicks.counts(event, self.screen)
        ):
            return
        if isinstance(event, events.Resize):
            self.output.frames.forget()
        await super().on_event(event)

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if self.is_headless or not (renderable and self.output.show(renderable)):
            super()._display(screen, renderable)

    def use_look(self, look: Look) -> None:
        if look is not self.look:
            self.look, self.theme = look, look.name
            for screen in self.screen_stack:
                screen.query(Painted).refresh()

    def write_to_terminal(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def leave_soon(self) -> None:
        """For signal handlers and other threads."""
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.call_later, self.exit)

    def _fatal_error(self) -> None:
        """Textual would print every local variable, API keys included."""
        log.exception("The window crashed")
        self._close_messages_no_wait()

    def panic(self, *renderables: object) -> None:
        log.error("The window crashed", exc_info=self._exception)
        self._return_code = 1
        self._close_messages_no_wait()
