"""Which edits are routine, so that Accept edits approves them, whatever the agent."""

from collections.abc import Sequence

from linkcode_tui.agents.gate import inside
from linkcode_tui.sessions.state import ThreadState

# An edit to one of these can run commands later, or change what an agent may do.
_SENSITIVE = {
    *(".git", ".gitconfig", ".gitmodules", ".husky", ".vscode", ".idea", ".envrc", ".ssh"),
    *(".bashrc", ".bash_profile", ".zshrc", ".zprofile", ".profile", ".config", ".local"),
    *(".claude", ".claude.json", ".mcp.json", ".codex", ".agents", ".pi", ".gemini"),
    *(".opencode", "opencode.json", "opencode.jsonc"),
}


class Edits:
    def __init__(self, state: ThreadState) -> None:
        self._state = state

    async def risk_of(self, paths: Sequence[str]) -> str | None:
        for path in paths:
            if (place := inside(self._state.thread.directory, path)) is None:
                return "It is outside the thread's directory."
            if _SENSITIVE.intersection(map(str.lower, place.parts)):
                return "It can run commands later, or change what an agent may do."
        return None
