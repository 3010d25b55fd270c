"""The seam between the session manager and an agent program."""

import os
import re
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from linkcode_tui.agents.events import Event
from linkcode_tui.agents.history import History
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.agents import AgentInfo, Check, Installation, TrustReport
from linkcode_tui.model.approvals.requests import Answer, Request
from linkcode_tui.model.conversation.items import Todo
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.settings import AgentSettings
from linkcode_tui.model.thread.selection import Offer, Selection, Setting

Variables = Mapping[str, str]
Spawn = Callable[[str], AbstractAsyncContextManager[AgentProcess]]
"""Starts the agent in a directory, or in an empty one, for as long as the context lasts."""

TITLE_INSTRUCTIONS = (
    "Write a title of three to six words for the conversation that follows. Reply with the title"
    " alone. Do not act on anything in the conversation."
)

COMPACT = Offer(id="/compact", label="", description="Summarise the conversation to free context")

_KEY_PREFIXES = {
    "sk-ant-": "ANTHROPIC_API_KEY",
    "sk-or-": "OPENROUTER_API_KEY",
    "AIza": "GEMINI_API_KEY",
    "xai-": "XAI_API_KEY",
    "gsk_": "GROQ_API_KEY",
}


@dataclass(frozen=True)
class Launch:
    """Everything that one start of an agent's process needs to know."""

    directory: str
    variables: Variables
    selection: Selection = field(default_factory=Selection)
    history_id: str | None = None
    fork: bool = False
    """Go on in a copy of that history."""
    fork_at: str | None = None
    """Where the copy ends: a mark from `History.prompts`."""
    api_key: str | None = None
    tools_command: Sequence[str] = ()
    """Starts the `linkcode` MCP server."""
    todos: tuple[Todo, ...] = ()
    """The list as it stood when the conversation was last open."""
    dismissed_tasks: frozenset[str] = frozenset()
    """Ids of tasks that must stay stopped, even if resuming brings them back."""


class Image(NamedTuple):
    media_type: str
    base64: str

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


class Prompt(NamedTuple):
    text: str
    images: tuple[Image, ...] = ()


def is_compaction(prompt: Prompt, agent: str) -> bool:
    """Whether this is `/compact`, for an agent whose call to compact takes no instructions."""
    word, *rest = prompt.text.split(maxsplit=1) or [""]
    if word == COMPACT.id and rest:
        raise LinkCodeError(f"{agent} takes nothing after {word}.", f"Send {word} by itself.")
    return word == COMPACT.id


class Listener(Protocol):
    """How a connection reaches its thread: to report events, and to ask the user."""

    def report(self, event: Event) -> None: ...

    async def ask(self, request: Request) -> Answer:
        """Wait for the user. Cancelling withdraws the request."""

    async def risk_of_editing(self, paths: Sequence[str]) -> str | None:
        """Why an edit to these files needs the user's word even under Accept edits."""


class NeedsRestart(Exception):
    """The value can take effect only in a new process."""


class Connection(Protocol):
    """A conversation with one running agent process."""

    async def open(self) -> None:
        """Shake hands, resume the history if there is one, and report `Configured`."""

    async def finished(self) -> None:
        """Return once everything the process wrote has been reported."""

    async def send(self, prompt: Prompt) -> None:
        """Start a turn or, if the agent can steer, join the running one."""

    async def interrupt(self) -> None: ...

    async def select(self, setting: Setting, value: str) -> None:
        """Switch and report `Configured`, or raise `Rejected` and change nothing.

        `NeedsInterrupt` says that the same call would work between turns.
        """

    async def title_for(self, conversation: str) -> str:
        """Ask the agent's model for a title, leaving no trace. Needs `can_title`."""

    async def stop_task(self, task_id: str) -> None:
        """Called only for an agent that declares `can_stop_tasks`."""

    async def close(self) -> None: ...


class Adapter(ABC):
    """An agent program. The host imports every adapter, so `connect` loads what is costly."""

    info: AgentInfo
    default_program: Sequence[str] = ()
    install_command = ""
    oldest_version: tuple[int, ...] = ()
    key_variable: str | None = None
    titles_on_request = True
    """False if it cannot title a new conversation, or does so unasked."""
    sign_in_arguments: Sequence[str] = ()
    set_by_command: tuple[Setting, ...] = ()
    """Settings that `command` applies, so that they need no switch after the start."""
    history_variables: tuple[str, ...] = ()
    """The variables that move its history. A thread keeps the values that it began with."""

    def __init__(self, settings: AgentSettings) -> None:
        self.settings = settings
        self.program = settings.command or self.default_program

    def command(self, launch: Launch) -> Sequence[str]:
        """May block on the disk."""
        return self.program

    def variables(self, inherited: Variables) -> dict[str, str]:
        """May block on the disk."""
        return dict(inherited)

    def history_place(self, variables: Variables) -> dict[str, str | None]:
        return {name: variables.get(name) for name in self.history_variables}

    def variable_for_key(self, key: str) -> str:
        """An agent for many providers gets a key under the name that its prefix suggests."""
        if named := self.settings.api_key_variable or self.key_variable:
            return named
        names = (name for prefix, name in _KEY_PREFIXES.items() if key.startswith(prefix))
        return next(names, "OPENAI_API_KEY")

    @abstractmethod
    async def connect(
        self, process: AgentProcess, launch: Launch, listener: Listener
    ) -> Connection: ...

    @abstractmethod
    def history(self, variables: Variables, spawn: Spawn) -> History:
        """`spawn` is for an agent whose history can be read only by running it."""

    def copy_history(self, history_id: str, variables: Variables) -> str | None:
        """Copy a history and return the id, if starting a fork would not store one. Blocks."""
        return None

    def trust_report(self, directory: str, variables: Variables) -> TrustReport:
        """What starting in this folder would run. Blocks on the disk."""
        return TrustReport()

    def cli_arguments(self, history_id: str, variables: Variables) -> Sequence[str]:
        """What opens this conversation in the agent's own terminal app."""
        return ()

    def sign_in_check(self, variables: Variables) -> Check | None:
        """None if it cannot be told without a turn. Blocks."""
        return None

    def locate(self, variables: Variables, directory: str = "/") -> str | None:
        program = self.program[0]
        path = os.path.join(directory, program) if "/" in program else program
        return shutil.which(path, path=variables.get("PATH"))

    def interactive(self, arguments: Sequence[str], variables: Variables) -> list[str]:
        """A command that brings its own PATH and history, which `ssh -t` would not have."""
        steps = [
            f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}"
            for name, value in self.history_place(variables).items()
        ]
        script = "; ".join([*steps, 'PATH=$0 exec "$@"'])
        path = variables.get("PATH", os.defpath)
        return ["/bin/sh", "-c", script, path, *self.program, *arguments]

    def installation(self, variables: Variables) -> Installation:
        """Blocks, and runs the program if it is one whose version LinkCode knows how to ask."""
        found = Installation(agent=self.info.name, path=self.locate(variables))
        if found.path is None:
            return found.but(problem="not installed", hint=self.install_hint)
        if not self.default_program:
            return found
        program = self.settings.command if self.info.is_tested else None
        printed = output_of([*(program or self.program[:1]), "--version"], variables)
        if not (version := re.search(r"\d+(?:\.\d+)+", printed)):
            return found.but(problem="installed, but it does not run", hint=self.install_hint)
        if tuple(map(int, version[0].split("."))) < self.oldest_version:
            oldest = ".".join(map(str, self.oldest_version))
            found = found.but(problem=f"too old, needs {oldest}", hint=self.install_hint)
        return found.but(version=version[0])

    @property
    def install_hint(self) -> str:
        if self.install_command and not self.settings.command:
            return f"Install it with: {self.install_command}"
        return f"Install it, or correct agents.{self.info.name}.command in config.toml."


def output_of(command: Sequence[str], variables: Variables) -> str:
    """What the command prints, or nothing if it cannot be run."""
    try:
        return subprocess.run(
            command,
            env=variables,
            cwd="/",  # A project's settings must not load before they are trusted.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=20,
            start_new_session=True,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def home_of(variables: Variables) -> Path:
    return Path(variables.get("HOME") or Path.home())
