"""How Pi is started and checked."""

import json
from collections.abc import Sequence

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
from linkcode_tui.agents.pi.configuration import EXTENSION, own_folder, require_readable
from linkcode_tui.agents.pi.connection import POLICIES, PiConnection
from linkcode_tui.agents.pi.history import PiHistory
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.agents.trust import inspect_files
from linkcode_tui.model.agents import AgentInfo, TrustReport
from linkcode_tui.model.errors import HistoryMissing
from linkcode_tui.model.thread.selection import Catalog, effort_levels

_PROJECT_FILES = (".pi/settings.json", ".pi/mcp.json", ".pi/extensions/**/*", ".pi/*SYSTEM.md")


class PiAdapter(Adapter):
    info = AgentInfo(
        name="pi",
        label="Pi",
        can_steer=True,
        can_sign_in=True,
        can_fork=True,
        can_title=True,
        can_open_cli=True,
        takes_key=True,
        catalog=Catalog(policy=POLICIES, effort=effort_levels(["off", "low", "medium", "high"])),
    )
    default_program = ("pi",)
    install_command = "npm install -g @earendil-works/pi-coding-agent (on Node 22.19 or later)"
    oldest_version = (1, 11)
    history_variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")

    def command(self, launch: Launch) -> Sequence[str]:
        require_readable(launch.directory, launch.variables)
        tools = f"LINKCODE_TOOLS={json.dumps(launch.tools_command)}"
        command = [
            *("/bin/sh", "-c", 'export "$0"; exec "$@"', tools),
            *self.program,
            "--mode",
            "rpc",
            "--approve",  # LinkCode has asked for trust by now, and Pi cannot ask in this mode.
            "--extension",
            str(EXTENSION),
        ]
        if launch.history_id:
            command += [
                "--fork" if launch.fork else "--session",
                _file(launch.history_id, {**launch.variables, "PWD": launch.directory}),
            ]
        return command

    async def connect(
        self, process: AgentProcess, launch: Launch, listener: Listener
    ) -> Connection:
        return PiConnection(process, launch, listener, self.program)

    def history(self, variables: Variables, spawn: Spawn) -> History:
        return PiHistory(variables)

    def trust_report(self, directory: str, variables: Variables) -> TrustReport:
        own = [own_folder(variables), home_of(variables) / ".pi" / "agent"]
        return inspect_files(directory, _PROJECT_FILES, own)

    def cli_arguments(self, history_id: str, variables: Variables) -> Sequence[str]:
        return ["--session", _file(history_id, variables)]


def _file(history_id: str, variables: Variables) -> str:
    """Given an id that it does not know, Pi would quietly start afresh."""
    if (file := PiHistory(variables).file(history_id)) is None:
        raise HistoryMissing("Pi no longer has this conversation.")
    return str(file)
