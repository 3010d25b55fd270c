"""Deciding what a key is for: a dialog, a command or the composer."""

import asyncio
import os

from textual import events

from linkcode_tui.model.conversation.images import mention, pasted_image
from linkcode_tui.model.conversation.search import LONGEST_QUERY
from linkcode_tui.ui.dialogs.base import Dialog, key_of
from linkcode_tui.ui.keyboard import Input, run_editing_key, text_of
from linkcode_tui.ui.keymap import COMMANDS, Command, Scope
from linkcode_tui.ui.window import Window


def scope_of(window: Window) -> Scope:
    screen = window.screen
    if screen.focused is screen.sidebar:
        return "threads"
    return "conversation" if screen.focused is screen.transcript else "composer"


def run_command(window: Window, command: Command) -> None:
    if (reason := command.unavailable(window)) is not None:
        if reason:
            window.say(reason)
        return

    async def run() -> None:
        await command.run(window)
        window.refresh()

    window.app.keyboard.hold_for(window.start(run()))


async def route(window: Window, event: Input) -> None:
    if not isinstance(dialog := window.app.screen, Dialog):
        await route_to_main_screen(window, event)
    elif isinstance(event, events.Key) and event.key in window.keymap.keys["app.quit"]:
        dialog.close(None)
        run_command(window, COMMANDS["app.quit"])
    else:
        await dialog.press(event)


def _edit_filter(window: Window, event: Input) -> bool:
    """False for a key that keeps its usual meaning, such as an arrow."""
    listing = window.listing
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
    window.list_threads()
    if listing.is_typing:
        window.screen.sidebar.move_to(1)
    window.refresh()
    return True


async def route_to_main_screen(window: Window, event: Input) -> None:
    composer, scope, text = window.screen.composer, scope_of(window), text_of(event)
    if scope == "threads" and window.listing.is_typing and _edit_filter(window, event):
        return
    if isinstance(event, events.Key):
        if scope == "composer" and text == "/" and not composer.text:
            run_command(window, COMMANDS["message.slash"])
            return
        if scope == "composer" and text == "@" and composer.is_at_word_start:
            run_command(window, COMMANDS["message.file"])
            return
        is_typing = scope == "composer" and text is not None
        if not is_typing and (command := window.keymap.find(event.key, scope, window)):
            run_command(window, command)
            return
        if text is None and scope == "composer":
            await run_editing_key(composer, event.key)
    elif path := pasted_image(event.text):
        exists = await asyncio.to_thread(os.path.isfile, path)
        text = f"{mention(path)} " if exists else text
    if text:
        window.screen.focus_composer()
        composer.type(text)
