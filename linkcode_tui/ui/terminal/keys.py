"""What a key or a paste says, and what an editor does for a key."""

import re

from textual import events
from textual.widget import Widget

Input = events.Key | events.Paste

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


def key_of(event: Input) -> str:
    return event.key if isinstance(event, events.Key) else ""


def text_of(event: Input) -> str | None:
    if isinstance(event, events.Paste):
        return event.text
    # Textual's own test for printable leaves out joiners and every space but the plain one.
    character = event.character or ""
    return character if character and not _CONTROL.search(character) else None


async def run_editing_key(editor: Widget, key: str) -> None:
    """Do what the editor's own binding for this key does, if it has one."""
    for binding in editor._bindings.key_to_bindings.get(key, ()):
        if await editor.app.run_action(binding.action, editor):
            return
