"""A list of actions that comes back after each one."""

from collections.abc import Awaitable, Callable, Sequence

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.window import Window

Action = Entry[Callable[[], Awaitable[object]]]


async def choose_action(window: Window, title: str, actions: Sequence[Action]) -> None:
    if action := await Picker(window, title, actions).show():
        await action()


async def menu(window: Window, title: str, actions: Callable[[], Sequence[Action]]) -> None:
    """`actions` is asked anew each time, so that rows show the values now in force."""
    position = 0
    while entries := actions():
        start = entries[min(position, len(entries) - 1)].value
        if (action := await Picker(window, title, entries, start).show()) is None:
            return
        position = [entry.value for entry in entries].index(action)
        try:
            await action()
            await window.catch_up()
        except LinkCodeError as error:
            window.warn(str(error))
