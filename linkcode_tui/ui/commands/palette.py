"""The palette: every command, every thread and every message."""

from collections.abc import Sequence
from typing import Any

from linkcode_tui.model.conversation.search import SHORTEST_QUERY
from linkcode_tui.model.text import one_line
from linkcode_tui.ui.commands.searching import MOST_HITS, Found, hit_entry, reveal
from linkcode_tui.ui.commands.threads import go_to
from linkcode_tui.ui.dialogs.live import LivePicker, Lookup
from linkcode_tui.ui.dialogs.picker import Entry
from linkcode_tui.ui.keymap import COMMANDS, Command, command
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.ui.routing import run_command, scope_of
from linkcode_tui.ui.window import Window

Choice = Command | ThreadRef | Found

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


class _Palette(LivePicker[Choice]):
    def look_up(self, query: str) -> list[Lookup[Choice]]:
        async def search(link: Link) -> list[Entry[Any]]:
            return [
                hit_entry(ThreadRef(link, thread), hit, one_line(thread.title, 22))
                for hit in await link.environment.search(query, MOST_HITS)
                if (thread := link.threads.get(hit.thread_id))
            ]

        if len(query.strip()) < SHORTEST_QUERY:
            return []
        return [search(link) for link in self.window.links.values() if link.supports("search")]


@command(
    "palette.open",
    "Commands, threads and messages",
    "ctrl+k super+k",
    footer="Commands",
    in_palette=False,
)
async def open_palette(window: Window) -> None:
    entries = [
        *_threads(window.threads(lambda thread: thread.requests)),
        *command_entries(window),
        *_threads(window.threads(lambda thread: not thread.requests)),
    ]
    match await _Palette(window, "Commands, threads and messages", entries).show():
        case ThreadRef() as ref:
            await go_to(window, ref)
        case Found() as found:
            await reveal(window, found)
        case Command() as chosen:
            run_command(window, chosen)
