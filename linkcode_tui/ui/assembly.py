"""Everything that loads behind the first paint."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from linkcode_tui.ui.controllers.attention import Attention
from linkcode_tui.ui.controllers.chrome import Chrome
from linkcode_tui.ui.controllers.navigation import Navigation
from linkcode_tui.ui.controllers.notices import Notices
from linkcode_tui.ui.controllers.preferences import Preferences
from linkcode_tui.ui.controllers.thread_list import ThreadList
from linkcode_tui.ui.controllers.transcript_controller import Reader
from linkcode_tui.ui.keymap import COMMANDS
from linkcode_tui.ui.window import Window

if TYPE_CHECKING:
    from linkcode_tui.ui.app import LinkCodeApp

# Each declares its commands on import. This is their order in the footer, palette and help.
COMMAND_MODULES = (
    "messages",
    "threads",
    "organising",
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
    "tasks",
    "workspaces",
    "settings",
    "keybindings",
    "environments",
    "palette",
    "general",
)
_modules = [
    importlib.import_module(f"linkcode_tui.ui.commands.{n}").__name__ for n in COMMAND_MODULES
]
for _command in sorted(COMMANDS.values(), key=lambda found: _modules.index(found.run.__module__)):
    COMMANDS[_command.id] = COMMANDS.pop(_command.id)


def assemble(app: LinkCodeApp) -> Window:
    window = Window(app)
    features = (Preferences, Navigation, Reader, Attention, ThreadList, Notices, Chrome)
    window.features = [feature(window) for feature in features]
    return window
