"""Commands, each declared once for the keys, the palette, the footer and the help."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.errors import Outdated
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.state.keymap import Binding, Scope

Run = Callable[[Context], Awaitable[None]]
RunOnThread = Callable[[Context, ThreadRef], Awaitable[None]]


@dataclass(frozen=True)
class Command(Binding):
    """Something that the user can do, from a key, the palette or a menu."""

    run: Run
    footer: str
    in_palette: bool
    unavailable: Callable[[Context], str | None]
    """The reason, if it cannot run now. An empty one is not announced."""


COMMANDS: dict[str, Command] = {}


def command(
    id: str,
    title: str,
    keys: str = "",
    scope: Scope = "anywhere",
    *,
    footer: str = "",
    in_palette: bool = True,
    unavailable: Callable[[Context], str | None] = lambda context: None,
) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        COMMANDS[id] = Command(
            id, title, tuple(keys.split()), scope, run, footer, in_palette, unavailable
        )
        return run

    return register


def thread_command(
    id: str,
    title: str,
    keys: str = "",
    scope: Scope = "anywhere",
    *,
    needs: str,
    footer: str = "",
    unavailable: Callable[[ThreadRef], str | None] = lambda ref: None,
) -> Callable[[RunOnThread], RunOnThread]:
    """A command on the window's target thread, whose host must have the operation `needs`."""

    def reason(context: Context) -> str | None:
        if (ref := context.view.target) is None:
            return "No thread is selected."
        if not ref.mirror.online:
            return f"{ref.mirror.label} is offline."
        return unavailable(ref) if ref.mirror.supports(needs) else Outdated().message

    def register(run: RunOnThread) -> RunOnThread:
        @command(id, title, keys, scope, footer=footer, unavailable=reason)
        @functools.wraps(run, assigned=["__module__"])
        async def run_on_target(context: Context) -> None:
            if context.view.target:
                await run(context, context.view.target)

        return run

    return register


def run_command(context: Context, command: Command) -> None:
    """Start it, or say why it cannot run now."""
    reason = command.unavailable(context)
    if reason is None:
        context.feedback.run_action(lambda: command.run(context))
    elif reason:
        context.feedback.say(reason)
