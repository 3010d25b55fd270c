"""Choosing one action from a list."""

from collections.abc import Awaitable, Callable, Sequence

from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.picker import Entry, Picker

Action = Entry[Callable[[], Awaitable[object]]]


async def choose_action(stack: DialogStack, title: str, actions: Sequence[Action]) -> None:
    if action := await Picker(stack, title, actions).show():
        await action()
