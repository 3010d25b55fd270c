"""How Claude Code is started, signed in and checked."""

import asyncio
import importlib
import importlib.util
import json
import os
from collections.abc import Sequence
from pathlib import Path

from linkcode_tui.agents.base import (
    Adapter,
    Connection,
    Launch,
    Listener,
    Spawn,
    Variables,
    output_of,
)
from linkcode_tui.agents.claude.account import (
    KEY,
    own_folder,
    withholding,
    without_unapproved_key,
)
from linkcode_tui.agents.claude.catalog import catalog_with
from linkcode_tui.agents.claude.guards import require_in_sight, without_hooks
from linkcode_tui.agents.claude.history import ENTRYPOINT, ClaudeHistory, worktree_of
from linkcode_tui.agents.claude.trust import inspect_folder
from linkcode_tui.agents.history import History
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.agent_tools import SERVER, TOOLS
from linkcode_tui.model.agents import AgentInfo, Check, TrustReport
from linkcode_tui.wire.lines import Json, decode_line

_SIGN_IN_METHODS = {"api_key": "API key", "oauth_token": "Claude subscription token"}


def bundled_program() -> str:
    """Found without importing the SDK, which takes half a second."""
    spec = importlib.util.find_spec("claude_agent_sdk")
    assert spec is not None and spec.origin is not None
    bundled = Path(spec.origin).with_name("_bundled") / "claude"
    return str(bundled) if bundled.exists() else "claude"


class ClaudeAdapter(Adapter):
    info = AgentInfo(
        name="claude",
        label="Claude Code",
        can_steer=True,
        can_sign_in=True,
        can_fork=True,
        can_title=True,
        can_open_cli=True,
        can_stop_tasks=True,
        takes_key=True,
        catalog=catalog_with(),
    )
    default_program = (bundled_program(),)
    key_variable = KEY
    sign_in_arguments = ("auth", "login")
    set_by_command = ("model",)
    history_variables = ("CLAUDE_CONFIG_DIR",)

    def command(self, launch: Launch) -> Sequence[str]:
        if "--bare" in self.program:
            raise without_hooks("--bare is in agents.claude.command")
        history = ClaudeHistory(own_folder(launch.variables))
        file = history.file(launch.history_id) if launch.history_id else None
        if file and not launch.fork:
            require_in_sight(worktree_of(file), launch.directory)
        env = withholding(launch.variables, launch.directory, has_saved_key=bool(launch.api_key))
        command = [
            *self.program,
            "--input-format=stream-json",
            "--output-format=stream-json",
            "--verbose",
            "--include-partial-messages",
            "--permission-prompt-tool=stdio",
            "--thinking-display=summarized",
            self._settings_flag(env),
            "--disallowedTools=EnterWorktree,ExitWorktree",  # Review would lose sight of the work.
        ]
        program, *arguments = launch.tools_command
        servers = {"mcpServers": {SERVER: {"command": program, "args": arguments}}}
        command.append(f"--mcp-config={json.dumps(servers)}")
        command.append("--allowedTools=" + ",".join(f"mcp__{SERVER}__{tool}" for tool in TOOLS))
        # This only makes Bypass selectable. As root it would abort the start.
        if os.geteuid() != 0 or launch.variables.get("IS_SANDBOX") == "1":
            command.append("--allow-dangerously-skip-permissions")
        selection = launch.selection
        # The agent starts in the mode that asks, and stays in it if `select` is then refused.
        if selection.policy:
            command.append("--permission-mode=default")
        if selection.model:
            command.append(f"--model={selection.model}")
        if selection.effort == "max":  # Some versions take this level only as a flag.
            command.append("--effort=max")
        if launch.history_id:
            # A fork names the file, since an id is looked up only under the directory it began in.
            command.append(f"--resume={file if file and launch.fork else launch.history_id}")
        if launch.fork:
            command.append("--fork-session")
        return command

    def copy_history(self, history_id: str, variables: Variables) -> str | None:
        return ClaudeHistory(own_folder(variables)).copy_until(history_id, None)

    def variables(self, inherited: Variables) -> dict[str, str]:
        variables = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", **without_unapproved_key(inherited)}
        variables.pop("CLAUDECODE", None)
        # restore_key.sh takes this variable as the sign that it runs a hook or a server.
        variables.pop("CLAUDE_PROJECT_DIR", None)
        return variables | {
            # With this entry point, `claude --resume` lists the thread.
            "CLAUDE_CODE_ENTRYPOINT": ENTRYPOINT,
            "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
        }

    async def connect(
        self, process: AgentProcess, launch: Launch, listener: Listener
    ) -> Connection:
        # The SDK takes about 800 ms to import, so it loads on first use, and off the event loop so
        # that other threads keep streaming.
        await asyncio.to_thread(importlib.import_module, "claude_agent_sdk")
        from linkcode_tui.agents.claude.connection import ClaudeConnection

        return ClaudeConnection(process, launch, listener)

    def history(self, variables: Variables, spawn: Spawn) -> History:
        return ClaudeHistory(own_folder(variables))

    def trust_report(self, directory: str, variables: Variables) -> TrustReport:
        return inspect_folder(Path(directory), own_folder(variables))

    def cli_arguments(self, history_id: str, variables: Variables) -> Sequence[str]:
        return [f"--resume={history_id}"]

    def sign_in_check(self, variables: Variables) -> Check | None:
        # `auth status` would take the blank stand-in for a key, so it is given an empty one.
        env = {KEY: ""} if withholding(variables, "/") else {}
        command = [*self.program, self._settings_flag(env), "auth", "status"]
        status = decode_line(output_of(command, variables)) or {}
        method, plan = str(status.get("authMethod")), status.get("subscriptionType")
        detail = f"Claude {plan.title()}" if plan else _SIGN_IN_METHODS.get(method, method)
        check = Check(name="Claude Code sign-in", ok=True, detail=detail)
        if not status.get("loggedIn"):
            hint = (
                "Run linkcode and choose Sign in from the palette, or save an API key in Settings."
            )
            check = check.but(ok=False, detail="not signed in", hint=hint)
        if env:
            return check.but(detail=f"{check.detail}; {KEY} is not approved in claude, so not used")
        return check

    def _settings_flag(self, env: Json) -> str:
        # Otherwise auto mode's classifier may approve a write during Plan mode.
        settings: Json = {"useAutoModeDuringPlan": False}
        if env:  # Another build might send the key's stand-in as if it were a key.
            settings["env"] = (env | {KEY: ""}) if self.settings.command else env
        return f"--settings={json.dumps(settings)}"
