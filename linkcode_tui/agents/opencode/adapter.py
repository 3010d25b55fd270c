"""How OpenCode is started, signed in and checked."""

import asyncio
import importlib
import json
import re
import secrets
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
from linkcode_tui.agents.history import History
from linkcode_tui.agents.opencode.configuration import database_of, logins, object_in
from linkcode_tui.agents.opencode.controls import POLICIES
from linkcode_tui.agents.opencode.history import OpenCodeHistory
from linkcode_tui.agents.opencode.rules import OUR_RULES, PLUGIN
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.agents.trust import inspect_files, read, report_of
from linkcode_tui.model.agents import AgentInfo, TrustReport
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.selection import Catalog

_PROJECT_FILES = (
    *("opencode.json", "opencode.jsonc", ".opencode/*.json", ".opencode/*.jsonc"),
    *(".opencode/plugin*/**/*", ".opencode/tool*/**/*", ".opencode/agent*/**/*"),
    *(".opencode/mode*/**/*", ".opencode/command*/**/*"),
)


class OpenCodeAdapter(Adapter):
    info = AgentInfo(
        name="opencode",
        label="OpenCode",
        can_steer=True,
        can_sign_in=True,
        can_fork=True,
        can_title=True,
        can_open_cli=True,
        can_stop_tasks=True,
        takes_key=True,
        catalog=Catalog(policy=POLICIES),
    )
    default_program = ("opencode",)
    install_command = "npm install -g opencode-ai"
    oldest_version = (1, 19)
    titles_on_request = False
    sign_in_arguments = ("auth", "login")
    history_variables = ("XDG_DATA_HOME", "OPENCODE_DB")

    def command(self, launch: Launch) -> Sequence[str]:
        logins(launch.variables)  # These are read only to raise an error if one of them is damaged.
        for name in ("OPENCODE_PERMISSION", "OPENCODE_CONFIG_CONTENT"):
            object_in(launch.variables, name)
        return [*self.program, "serve", "--hostname=127.0.0.1", "--port=0"]

    def variables(self, inherited: Variables) -> dict[str, str]:
        try:
            own_rules = object_in(inherited, "OPENCODE_PERMISSION")
            config = object_in(inherited, "OPENCODE_CONFIG_CONTENT")
        except LinkCodeError:
            # `command` raises this error again, so that it fails a start and nothing else.
            return dict(inherited)
        plugins = [*(config.get("plugin") or ()), PLUGIN.as_uri()]
        return {
            **inherited,
            "OPENCODE_PURE": "0",  # Pure mode would keep our plugin from loading.
            "OPENCODE_CONFIG_CONTENT": json.dumps(config | {"plugin": plugins}),
            "OPENCODE_PERMISSION": json.dumps(own_rules | OUR_RULES),
            "OPENCODE_SERVER_USERNAME": "opencode",
            "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(32),
        }

    async def connect(
        self, process: AgentProcess, launch: Launch, listener: Listener
    ) -> Connection:
        # With its HTTP client the connection takes about 30 ms to import, so it loads on first use.
        await asyncio.to_thread(importlib.import_module, "httpx2")
        from linkcode_tui.agents.opencode.connection import OpenCodeConnection

        return OpenCodeConnection(process, launch, listener)

    def history(self, variables: Variables, spawn: Spawn) -> History:
        return OpenCodeHistory(database_of(variables))

    def trust_report(self, directory: str, variables: Variables) -> TrustReport:
        found = inspect_files(directory, _PROJECT_FILES, [home_of(variables) / ".opencode"])
        files = (Path(finding.file) for finding in found.findings)
        return report_of(Path(directory), {file: _as_rewritten(file) for file in files})

    def cli_arguments(self, history_id: str, variables: Variables) -> Sequence[str]:
        return [f"--session={history_id}"]


def _as_rewritten(file: Path) -> str:
    """OpenCode adds a line to its configuration on starting, which must not undo the trust."""
    text = read(file)
    if file.stem != "opencode" or '"$schema"' in text:
        return text
    return re.sub(r"^\s*\{", '{\n  "$schema": "https://opencode.ai/config.json",', text)
