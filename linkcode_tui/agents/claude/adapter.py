"""How Claude Code is started, signed in and checked."""

import asyncio
import importlib
import importlib.util
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from linkcode_tui.agents.base import Adapter, Connection, Launch, Listener, Variables
from linkcode_tui.agents.claude.catalog import catalog_with
from linkcode_tui.agents.claude.trust import inspect_folder
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.agents import AgentInfo, Check, TrustReport

SIGN_IN_HINT = (
    "Choose Sign in from the palette, or paste an API key in Settings → Agents. Then send again."
)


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
        key_variable="ANTHROPIC_API_KEY",
        catalog=catalog_with(),
    )
    set_by_command = ("model",)

    def __init__(self, program: Sequence[str] | None) -> None:
        self.program = program or [bundled_program()]

    def command(self, launch: Launch, variables: Variables) -> Sequence[str]:
        command = [
            *self.program,
            "--input-format=stream-json",
            "--output-format=stream-json",
            "--verbose",
            "--include-partial-messages",
            "--permission-prompt-tool=stdio",
            "--thinking-display=summarized",
            # Otherwise auto mode's classifier may approve a write during Plan mode.
            '--settings={"useAutoModeDuringPlan":false}',
        ]
        # This only makes Bypass selectable. As root it would abort the start.
        if os.geteuid() != 0 or variables.get("IS_SANDBOX") == "1":
            command.append("--allow-dangerously-skip-permissions")
        selection = launch.selection
        if selection.policy:  # `select` sets it next; if that is refused, the agent asks
            command.append("--permission-mode=default")
        if selection.model:
            command.append(f"--model={selection.model}")
        if selection.effort == "max":  # the one level that some versions take only here
            command.append("--effort=max")
        if launch.history_id:
            command.append(f"--resume={launch.history_id}")
        return command

    def variables(self, inherited: Variables) -> dict[str, str]:
        variables = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", **inherited}
        variables.pop("CLAUDECODE", None)
        return variables | {
            "CLAUDE_CODE_ENTRYPOINT": "linkcode",  # lists the thread in `claude --resume`
            "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
        }

    async def connect(
        self, process: AgentProcess, launch: Launch, listener: Listener
    ) -> Connection:
        # Other threads keep streaming while the SDK loads.
        await asyncio.to_thread(importlib.import_module, "claude_agent_sdk")
        from linkcode_tui.agents.claude.connection import ClaudeConnection

        return ClaudeConnection(process, launch, listener)

    def trust_report(self, directory: str, variables: Variables) -> TrustReport:
        home = Path(variables.get("HOME", "/"))
        own_folder = Path(variables.get("CLAUDE_CONFIG_DIR") or home / ".claude")
        return inspect_folder(Path(directory), own_folder)

    def sign_in_command(self) -> Sequence[str]:
        return [*self.program, "auth", "login"]

    def checks(self, variables: Variables) -> list[Check]:
        [found] = super().checks(variables)
        if not found.ok:
            return [found]

        def run(*arguments: str) -> str:
            return subprocess.run(
                [*self.program, *arguments],
                env=variables,
                cwd="/",  # a project's settings must not load before they are trusted
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=20,
            ).stdout.strip()

        try:
            version, status = run("--version"), json.loads(run("auth", "status"))
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            detail = f"{found.detail} does not answer as expected: {error}"
            return [found.but(ok=False, detail=detail, hint=self.install_hint)]
        sign_in = Check(name="Claude Code sign-in", ok=True, detail=str(status.get("authMethod")))
        if not status.get("loggedIn"):
            hint = "Run linkcode and choose Sign in from the palette, or set an API key."
            sign_in = sign_in.but(ok=False, detail="not signed in", hint=hint)
        return [found.but(detail=f"{version.partition(' ')[0]} at {found.detail}"), sign_in]
