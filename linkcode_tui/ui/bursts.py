"""Telling a paste from typing, on terminals that do not mark pastes."""

from collections.abc import Sequence

from textual import events
from textual.message import Message

_WHITESPACE = {"enter": "\r", "ctrl+j": "\n", "tab": "\t"}


def _typed(event: Message) -> str | None:
    if not isinstance(event, events.Key):
        return None
    return _WHITESPACE.get(event.key) or (event.character if event.is_printable else None)


def fold_paste(burst: Sequence[Message]) -> Sequence[Message]:
    """Events that arrived at once, as one paste if they are text with more after an Enter.

    Text that merely ends in Enter stays keys, since a slow link delivers typing that way.
    """
    characters = [_typed(event) for event in burst]
    text = "".join(character or "" for character in characters)
    if None not in characters and "\r" in text.rstrip():
        return [events.Paste(text)]
    return burst
