"""A list of actions that comes back after each one."""

from collections.abc import Callable, Sequence

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.dialogs.menu import Action
from linkcode_tui.ui.dialogs.picker import Picker


async def menu(context: Context, title: str, actions: Callable[[], Sequence[Action]]) -> None:
    """`actions` is asked anew each time, so that rows show the values now in force."""
    position = 0
    while entries := actions():
        start = entries[min(position, len(entries) - 1)].value
        if (action := await Picker(context.dialogs, title, entries, start).show()) is None:
            return
        position = [entry.value for entry in entries].index(action)
        try:
            await action()
            await context.mirrors.catch_up()
        except LinkCodeError as error:
            context.feedback.warn(str(error))
