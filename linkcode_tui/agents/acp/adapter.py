"""An ACP agent named in `config.toml`, and the presets."""

from collections.abc import Sequence

from linkcode_tui.agents.acp.connection import AcpConnection
from linkcode_tui.agents.acp.history import AcpHistory
from linkcode_tui.agents.base import (
    Adapter,
    Connection,
    Launch,
    Listener,
    Spawn,
    Variables,
    home_of,
)
from linkcode_tui.agents.history import History
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.agents.trust import combined, inspect_files
from linkcode_tui.model.agents import AgentInfo, TrustReport
from linkcode_tui.model.settings import AgentSettings


class AcpAdapter(Adapter):
    titles_on_request = False
    project_folder = ""
    """Where a preset's agent finds hooks and MCP servers, in a project or the home directory."""

    def __init__(
        self, settings: AgentSettings, name: str = "", known: Sequence[Adapter] = ()
    ) -> None:
        """The user's own agent may wrap any of the `known` ones, and obey its project files."""
        super().__init__(settings)
        self._known = known
        if name:
            self.info = AgentInfo(name=name, label=name, takes_key=bool(settings.api_key_variable))

    async def connect(
        self, process: AgentProcess, launch: Launch, listener: Listener
    ) -> Connection:
        return AcpConnection(self.info.label, process, launch, listener)

    def history(self, variables: Variables, spawn: Spawn) -> History:
        return AcpHistory(self.info, spawn if self.locate(variables) else None)

    def trust_report(self, directory: str, variables: Variables) -> TrustReport:
        if not (folder := self.project_folder):
            return combined(known.trust_report(directory, variables) for known in self._known)
        patterns = [f"{folder}/{name}" for name in ("*.json", "*.toml", ".env", "hooks/**/*")]
        return inspect_files(directory, patterns, [home_of(variables) / folder])


class GeminiAdapter(AcpAdapter):
    info = AgentInfo(name="gemini", label="Gemini CLI", takes_key=True, is_tested=False)
    default_program = ("gemini", "--acp")
    install_command = "npm install -g @google/gemini-cli"
    key_variable = "GEMINI_API_KEY"
    project_folder = ".gemini"


class GrokAdapter(AcpAdapter):
    info = AgentInfo(name="grok", label="Grok Build", takes_key=True, is_tested=False)
    default_program = ("grok", "agent", "stdio")
    install_command = "npm install -g @xai-official/grok"
    key_variable = "XAI_API_KEY"
    project_folder = ".grok"
