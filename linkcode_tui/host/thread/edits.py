"""Which edits are routine, so that Accept edits approves them, whatever the agent."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from linkcode_tui.agents.gate import inside
from linkcode_tui.git import hooks
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.changes.checkpoints import Checkpoints
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import exact_path

# An edit to one of these can run commands later, or change what an agent may do.
_SENSITIVE = {
    *(".vscode", ".idea", ".envrc", ".ssh", ".config", ".local", ".linkcode.toml"),
    *(".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile", ".profile"),
    *(".claude", ".claude.json", ".mcp.json", ".codex", ".agents", ".pi", ".gemini", ".grok"),
    *(".opencode", "opencode.json", "opencode.jsonc"),
}


class Edits:
    """An edit is routine if rewind can undo it, and nothing will run it unasked."""

    def __init__(self, state: ThreadState, checkpoints: Checkpoints, checkouts: Checkouts) -> None:
        self._checkpoints = checkpoints
        self._state = state
        self._checkouts = checkouts

    async def risk_of(self, paths: Sequence[str]) -> str | None:
        try:
            risks = [await self._risk_of(path) for path in paths]
        except (LinkCodeError, OSError, ValueError, RuntimeError) as error:
            # A loop of symbolic links raises RuntimeError.
            return f"LinkCode cannot tell whether rewind could undo it: {error}"
        return next(filter(None, risks), None)

    async def _risk_of(self, path: str) -> str | None:
        directory = self._state.thread.directory
        if (place := inside(directory, path)) is None:
            return "It is outside the thread's directory."
        file, name = Path(directory, place), exact_path(str(place))
        holding = self._checkpoints.hold(str(file))
        unheld, is_run_by_git = await asyncio.gather(holding, self._git_runs(file))
        # A link by one of these names makes its target count as that file.
        places = place, Path(os.path.relpath(os.path.join(directory, path), directory))
        if is_run_by_git or any(map(hooks.has_hook_name, places)):
            return f"git or its hooks would run what {name} says."
        if any(_SENSITIVE.intersection(map(str.lower, it.parts)) for it in places):
            return f"{name} can run commands later, or change what an agent may do."
        return unheld and f"Rewind could not bring {name} back: {unheld}."

    async def _git_runs(self, file: Path) -> bool:
        if (checkout := await self._checkouts.find(self._state.thread.directory)) is None:
            return False
        repository = checkout.location.repository
        return await asyncio.to_thread(hooks.would_run, checkout.top, repository, file)
