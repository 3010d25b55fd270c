"""Who is asking, and which operations a process that an agent started may ask for."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.feed import Feed
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.feed import Greeting

Operation = TypeVar("Operation", bound=Callable[..., object])

OPEN_TO_AGENTS: set[str] = set()

# Where an operation's name would not say what was refused.
_ACTIONS = {
    "answer": "answer requests",
    "trust": "grant trust",
    "change_setting": "change settings",
    "run_shell": "run a command through LinkCode",
}


def open_to_agents(operation: Operation) -> Operation:
    """Without this mark, an operation is for the user alone."""
    OPEN_TO_AGENTS.add(operation.__name__)
    return operation


def refusal_of(action: str) -> LinkCodeError:
    """`action` may be an operation's name."""
    action = _ACTIONS.get(action, action.replace("_", " "))
    hint = "Do it yourself, in a window or terminal of your own."
    return LinkCodeError(f"A process started by an agent cannot {action}.", hint)


class Caller(Protocol):
    """One connected window, command or agent."""

    is_agent: bool
    is_window: bool
    variables: Variables
    """For the programs that it starts."""
    new_tasks: set[str]
    """Those that it made. Any that has not begun goes when it does."""

    @property
    def feed(self) -> Feed: ...

    def greet(self, window: bool) -> Greeting: ...

    def use_variables(self, variables: dict[str, str]) -> None: ...
