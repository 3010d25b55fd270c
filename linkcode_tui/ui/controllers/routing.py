"""Deciding what a key is for: a dialog, a command or the composer."""

import asyncio
import os
from collections.abc import Callable

from textual import events

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.conversation.images import mention, pasted_image
from linkcode_tui.model.conversation.search import LONGEST_QUERY
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.organising import move_pin
from linkcode_tui.ui.commands.registry import COMMANDS, run_command
from linkcode_tui.ui.terminal.keys import Input, key_of, run_editing_key, text_of


class Router:
    """Sends each key, paste and click that asks for a command to where it belongs."""

    def __init__(self, context: Context, changed: Callable[[], None]) -> None:
        self._context = context
        self._changed = changed
        panes = self._panes = context.panes
        panes.sidebar.on_choose = lambda: self._run("threads.open")
        panes.sidebar.on_menu = self._open_thread_menu
        panes.sidebar.on_drop = self._drop
        panes.transcript.on_menu = lambda: self._run("conversation.link")

    def is_available(self, command_id: str) -> bool:
        return COMMANDS[command_id].unavailable(self._context) is None

    def _run(self, command_id: str) -> None:
        run_command(self._context, COMMANDS[command_id])

    def _open_thread_menu(self) -> None:
        self._panes.focus_sidebar()
        self._run("thread.menu")

    def _drop(self, dragged: ThreadRef, target: ThreadRef) -> None:
        if target.thread.pin_rank is not None:
            self._context.feedback.start(move_pin(self._context, dragged, target))

    async def route(self, event: Input) -> None:
        if (dialog := self._context.dialogs.top) is None:
            await self.press(event)
        elif key_of(event) in self._context.keymap.keys["app.quit"]:
            dialog.close(None)
            self._run("app.quit")
        else:
            await dialog.press(event)

    @property
    def text(self) -> str:
        return self._panes.composer.text

    def focus_composer(self) -> None:
        self._panes.focus_composer()

    def type(self, text: str) -> None:
        self._panes.composer.type(text)

    async def press(self, event: Input) -> None:
        """Handle it on the main screen, whether or not a dialog is open."""
        composer, pane, text = self._panes.composer, self._panes.focused_pane, text_of(event)
        if pane == "threads" and self._context.listing.is_typing and self._edit_filter(event):
            return
        if isinstance(event, events.Key):
            if command_id := self._command_for(event.key, text):
                self._run(command_id)
                return
            if text is None and pane == "composer":
                await run_editing_key(composer, event.key)
        elif path := pasted_image(event.text):
            exists = await asyncio.to_thread(os.path.isfile, path)
            text = f"{mention(path)} " if exists else text
        if text:
            self.focus_composer()
            self.type(text)

    def _command_for(self, key: str, text: str | None) -> str | None:
        composer, pane = self._panes.composer, self._panes.focused_pane
        if pane != "composer" or text is None:
            return self._context.keymap.find(key, pane, self.is_available)
        if text == "/" and not composer.text:
            return "message.slash"
        if text == "@" and composer.is_at_word_start:
            return "message.file"
        return None

    def _edit_filter(self, event: Input) -> bool:
        """False for a key that keeps its usual meaning, such as an arrow."""
        listing = self._context.listing
        match text_of(event), key_of(event):
            case str(text), _:
                listing.filter = (listing.filter + " ".join(text.splitlines()))[:LONGEST_QUERY]
            case _, "backspace":
                listing.filter = listing.filter[:-1]
            case _, "escape":
                listing.filter, listing.is_typing = "", False
            case _, "enter":
                listing.is_typing = False
            case _:
                return False
        listing.relist()
        if listing.is_typing:
            self._panes.sidebar.move_to(1)
        self._changed()
        return True
