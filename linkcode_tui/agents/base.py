"""The seam between the session manager and an agent program."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from linkcode_tui.agents.events import Event
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.agents import AgentInfo, Check, TrustReport
from linkcode_tui.model.items import Todo
from linkcode_tui.model.requests import Answer, Request
from linkcode_tui.model.selection import Selection, Setting

Variables = Mapping[str, str]


@dataclass(frozen=True)
class Launch:
    directory: str
    selection: Selection
    history_id: str | None
    todos: tuple[Todo, ...] = ()
    """The list as it stood when the conversation was last open."""


class Listener(Protocol):
    def report(self, event: Event) -> None: ...

    async def ask(self, request: Request) -> Answer:
        """Wait for the user. Cancelling withdraws the request."""


class NeedsRestart(Exception):
    """The value can take effect only in a new process."""


class Connection(Protocol):
    """A conversation with one running agent process."""

    async def open(self) -> None:
        """Shake hands, resume the history if there is one, and report `Configured`."""

    async def finished(self) -> None:
        """Return once everything the process wrote has been reported."""

    async def send(self, text: str) -> None:
        """Start a turn or, if the agent can steer, join the running one."""

    async def interrupt(self) -> None: ...

    async def select(self, setting: Setting, value: str) -> None:
        """Switch and report `Configured`, or raise `Rejected` and change nothing."""

    async def close(self) -> None: ...


class Adapter(ABC):
    """An agent program. Importing an adapter must be cheap; `connect` loads the rest."""

    info: AgentInfo
    program: Sequence[str]
    set_by_command: tuple[Setting, ...] = ()
    """Settings that `command` applies, so that they need no switch after the start."""

    def command(self, launch: Launch, variables: Variables) -> Sequence[str]:
        return self.program

    def variables(self, inherited: Variables) -> dict[str, str]:
        return dict(inherited)

    @abstractmethod
    async def connect(
        self, process: AgentProcess, launch: Launch, listener: Listener
    ) -> Connection: ...

    def trust_report(self, directory: str, variables: Variables) -> TrustReport:
        """What starting in this folder would run. Blocks on the disk."""
        return TrustReport()

    def sign_in_command(self) -> Sequence[str]:
        return ()

    def checks(self, variables: Variables) -> list[Check]:
        """Whether the agent is usable. Blocks, and may run the program."""
        if found := shutil.which(self.program[0], path=variables.get("PATH")):
            return [Check(name=self.info.label, ok=True, detail=found)]
        detail = f"{self.program[0]} was not found"
        return [Check(name=self.info.label, ok=False, detail=detail, hint=self.install_hint)]

    @property
    def install_hint(self) -> str:
        return f"Install it, or correct agents.{self.info.name}.command in config.toml."
