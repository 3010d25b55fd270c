"""The palette: every command and every thread."""

from collections.abc import Sequence
from typing import Any

from linkcode_tui.ui.commands.threads import go_to
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.keymap import COMMANDS, Command, command
from linkcode_tui.ui.link import ThreadRef
from linkcode_tui.ui.routing import run_command, scope_of
from linkcode_tui.ui.window import Window

Choice = Command | ThreadRef

# What Enter runs when nothing is typed, so it must be harmless.
_FIRST = "thread.new_anywhere"


def command_entries(window: Window) -> list[Entry[Any]]:
    def key(found: Command) -> str:
        works_here = found.scope in ("anywhere", scope_of(window))
        return window.keymap.label(found.id) if works_here else ""

    entries: list[Entry[Choice]] = [
        Entry(found, found.title, note=key(found), unavailable=found.unavailable(window))
        for found in COMMANDS.values()
        if found.in_palette
    ]
    return sorted(entries, key=lambda e: (bool(e.unavailable), e.value is not COMMANDS[_FIRST]))


def _threads(refs: Sequence[ThreadRef]) -> list[Entry[Choice]]:
    return [
        Entry(
            ref,
            ref.thread.title,
            f"{ref.link.name}  {ref.workspace_name}",
            ref.thread.status.replace("_", " ") if ref.link.online else "offline",
        )
        for ref in refs
    ]


async def _act_on(window: Window, chosen: Choice | None) -> None:
    if isinstance(chosen, ThreadRef):
        await go_to(window, chosen)
    elif chosen:
        run_command(window, chosen)


@command(
    "palette.open", "Commands and threads", "ctrl+k super+k", footer="Commands", in_palette=False
)
async def open_palette(window: Window) -> None:
    entries = [
        *_threads(window.threads(lambda thread: thread.requests)),
        *command_entries(window),
        *_threads(window.threads(lambda thread: not thread.requests)),
    ]
    await _act_on(window, await Picker(window, "Commands and threads", entries).show())


@command("threads.find", "Find a thread", "slash", "threads", footer="Find")
async def find_thread(window: Window) -> None:
    await _act_on(window, await Picker(window, "Threads", _threads(window.threads())).show())
