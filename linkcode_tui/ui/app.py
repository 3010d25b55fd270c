"""The app, which only puts the pieces together."""

import asyncio
import gc
import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events
from textual.geometry import Region

from linkcode_tui.ui.startup import Ending, Launch
from linkcode_tui.ui.terminal.app import TerminalApp
from linkcode_tui.ui.terminal.clicks import Clicks
from linkcode_tui.ui.terminal.compositor import draw_sparingly
from linkcode_tui.ui.terminal.keyboard import Keyboard
from linkcode_tui.ui.widgets.edges import draw_empty_edges
from linkcode_tui.ui.widgets.main_screen import MainScreen
from linkcode_tui.ui.widgets.painted import Painted
from linkcode_tui.ui.widgets.theme import COLOURS, look_for, textual_theme

if TYPE_CHECKING:
    from linkcode_tui.ui.window import Window


class LinkCodeApp(TerminalApp[Ending], inherit_bindings=False):
    """Paints the main screen at once, and then builds the `Window` behind it."""

    ALLOW_SELECT = False  # Textual's own selection crashes on a widget that is being removed.
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    TITLE = "LinkCode"

    def __init__(self, launch: Launch, hang_up: Callable[[], None] = lambda: None) -> None:
        super().__init__(hang_up)
        self.launch = launch
        self.look = look_for(launch.theme, False, self.console.color_system)
        for name in COLOURS:
            self.register_theme(textual_theme(name))
        self.theme = self.look.name
        self.assembled: Window | None = None
        self.keyboard = Keyboard(lambda text: self.main.composer.type(text))
        self.clicks = Clicks()

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen()
        draw_sparingly(self.main)
        draw_empty_edges(self.main)
        return self.main

    def on_ready(self) -> None:
        self.run_worker(self.keyboard.listen())
        self.run_worker(self._bring_up())

    async def _bring_up(self) -> None:
        """The composer is on screen by now; load the rest behind it."""
        await asyncio.to_thread(importlib.import_module, "linkcode_tui.ui.window")
        # It brings in pydantic and every command, which would delay the first paint.
        from linkcode_tui.ui.window import Window

        self.assembled = Window(self, self.main, self.keyboard, self.launch, self._use_theme)
        gc.freeze()
        gc.enable()
        # Shielded, because Textual cancels its workers before the last draft can be saved.
        await asyncio.shield(self.assembled.begin())

    async def on_unmount(self) -> None:
        if self.assembled:
            await self.assembled.end()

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

    def scrolling_region(self) -> Region:
        return self.main.transcript.content_region

    def _use_theme(self, theme: str, ascii_glyphs: bool) -> None:
        look = look_for(theme, ascii_glyphs, self.console.color_system)
        if look is not self.look:
            self.look, self.theme = look, look.name
            for screen in self.screen_stack:
                screen.query(Painted).refresh()
