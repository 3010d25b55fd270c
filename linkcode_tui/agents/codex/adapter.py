"""How Codex is started, signed in and checked."""

from collections.abc import Sequence
from pathlib import Path

from linkcode_tui.agents.base import (
    Adapter,
    Connection,
    Launch,
    Listener,
    Spawn,
    Variables,
    home_of,
)
from linkcode_tui.agents.codex.controls import POLICIES
from linkcode_tui.agents.codex.history import CodexHistory
from linkcode_tui.agents.history import History
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.agents.trust import inspect_files
from linkcode_tui.model.agents import AgentInfo, TrustReport
from linkcode_tui.model.thread.selection import Catalog, effort_levels


class CodexAdapter(Adapter):
    info = AgentInfo(
        name="codex",
        label="Codex",
        can_steer=True,
        can_sign_in=True,
        can_fork=True,
        can_title=True,
        can_open_cli=True,
        can_stop_tasks=True,
        takes_key=True,
        catalog=Catalog(policy=POLICIES, effort=effort_levels(["low", "medium", "high", "xhigh"])),
    )
    default_program = ("codex",)
    install_command = "npm install -g @openai/codex"
    oldest_version = (0, 173)
    key_variable = "OPENAI_API_KEY"
    # The usual sign-in through a browser cannot finish over SSH.
    sign_in_arguments = ("login", "--device-auth")
    set_by_command = ("model",)
    history_variables = ("CODEX_HOME", "CODEX_SQLITE_HOME")

    def command(self, launch: Launch) -> Sequence[str]:
        # A key from Settings is handed over in memory, and must not replace Codex's own login.
        keep_nothing = ["-c", 'cli_auth_credentials_store="ephemeral"'] if launch.api_key else []
        return [*self.program, "app-server", *keep_nothing]

    async def connect(
        self, process: AgentProcess, launch: Launch, listener: Listener
    ) -> Connection:
        # Importing this at the top would add about 2 ms to every start of the host.
        from linkcode_tui.agents.codex.connection import CodexConnection

        return CodexConnection(process, launch, listener)

    def history(self, variables: Variables, spawn: Spawn) -> History:
        return CodexHistory(_own_folder(variables), spawn)

    def trust_report(self, directory: str, variables: Variables) -> TrustReport:
        patterns = (".codex/*.toml", ".codex/*.json", ".codex/rules/*", ".codex/agents/*")
        own = [_own_folder(variables), home_of(variables) / ".codex"]
        return inspect_files(directory, patterns, own)

    def cli_arguments(self, history_id: str, variables: Variables) -> Sequence[str]:
        return ["resume", "--", history_id]


def _own_folder(variables: Variables) -> Path:
    return Path(variables.get("CODEX_HOME") or home_of(variables) / ".codex")
