"""Loading every command."""

import importlib

from linkcode_tui.ui.commands.registry import COMMANDS, Command

# Each declares its commands on import. This is their order in the footer, palette and help.
_MODULES = (
    "messages",
    "threads",
    "organising",
    "snoozing",
    "pull_requests",
    "worktrees",
    "reviewing",
    "shipping",
    "rewinding",
    "racing",
    "searching",
    "selection",
    "approvals",
    "history",
    "writing",
    "conversation",
    "subtasks",
    "workspaces",
    "settings",
    "keybindings",
    "environments",
    "palette",
    "general",
)


def _load() -> list[Command]:
    names = [importlib.import_module(f"{__package__}.{name}").__name__ for name in _MODULES]
    # The modules import one another, so the commands were not declared in that order.
    ordered = sorted(COMMANDS.values(), key=lambda found: names.index(found.run.__module__))
    COMMANDS.clear()
    COMMANDS.update((found.id, found) for found in ordered)
    return ordered


ALL_COMMANDS = _load()
