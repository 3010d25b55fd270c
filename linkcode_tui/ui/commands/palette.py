"""The palette: every command, every thread and every message."""

from collections.abc import Sequence
from typing import Any

from linkcode_tui.client.mirror import Mirror, Mirrors, ThreadRef
from linkcode_tui.model.conversation.search import SHORTEST_QUERY
from linkcode_tui.model.text import one_line
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import COMMANDS, Command, command, run_command
from linkcode_tui.ui.commands.searching import MOST_HITS, Found, hit_entry, reveal
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.live import LivePicker, Lookup
from linkcode_tui.ui.dialogs.picker import Entry

Choice = Command | ThreadRef | Found

# What Enter runs when nothing is typed, so it must be harmless.
_FIRST = "thread.new_anywhere"


def command_entries(context: Context) -> list[Entry[Any]]:
    def key(found: Command) -> str:
        works_here = found.scope in ("anywhere", context.panes.focused_pane)
        return context.keymap.label(found.id) if works_here else ""

    entries: list[Entry[Choice]] = [
        Entry(found, found.title, note=key(found), unavailable=found.unavailable(context))
        for found in COMMANDS.values()
        if found.in_palette
    ]
    return sorted(entries, key=lambda e: (bool(e.unavailable), e.value is not COMMANDS[_FIRST]))


def _threads(refs: Sequence[ThreadRef]) -> list[Entry[Choice]]:
    return [
        Entry(
            ref,
            ref.thread.title,
            f"{ref.mirror.name}  {ref.workspace_name}",
            ref.thread.status.replace("_", " ") if ref.mirror.online else "offline",
        )
        for ref in refs
    ]


class _Palette(LivePicker[Choice]):
    """After its own entries it lists the messages that each host finds."""

    def __init__(
        self, stack: DialogStack, mirrors: Mirrors, entries: Sequence[Entry[Choice]]
    ) -> None:
        super().__init__(stack, "Commands, threads and messages", entries)
        self._mirrors = mirrors

    def look_up(self, query: str) -> list[Lookup[Choice]]:
        async def search(mirror: Mirror) -> list[Entry[Any]]:
            return [
                hit_entry(ThreadRef(mirror, thread), hit, one_line(thread.title, 22))
                for hit in await mirror.environment.search(query, MOST_HITS)
                if (thread := mirror.threads.get(hit.thread_id))
            ]

        if len(query.strip()) < SHORTEST_QUERY:
            return []
        return [search(mirror) for mirror in self._mirrors if mirror.supports("search")]


@command(
    "palette.open",
    "Commands, threads and messages",
    "ctrl+k super+k",
    footer="Commands",
    in_palette=False,
)
async def open_palette(context: Context) -> None:
    entries = [
        *_threads(context.mirrors.threads(lambda thread: thread.requests)),
        *command_entries(context),
        *_threads(context.mirrors.threads(lambda thread: not thread.requests)),
    ]
    match await _Palette(context.dialogs, context.mirrors, entries).show():
        case ThreadRef() as ref:
            await context.view.go_to(ref)
        case Found() as found:
            await reveal(context, found)
        case Command() as chosen:
            run_command(context, chosen)
