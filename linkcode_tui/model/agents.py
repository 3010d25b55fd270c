"""What clients know about an agent."""

from linkcode_tui.model.base import Value
from linkcode_tui.model.thread.selection import Catalog


class AgentInfo(Value):
    """An agent's name, what it can do and what it offers."""

    name: str
    label: str
    can_steer: bool = False
    can_sign_in: bool = False
    can_fork: bool = False
    can_title: bool = False
    can_open_cli: bool = False
    can_stop_tasks: bool = False
    takes_key: bool = False
    is_tested: bool = True
    """False for a preset with which no turn has been run."""
    has_key: bool = False
    catalog: Catalog = Catalog()


class Finding(Value):
    """One piece of a folder's configuration that can run commands or redirect a key."""

    file: str
    text: str


class TrustReport(Value):
    """All of a folder's configuration that the user must accept before an agent starts there."""

    findings: tuple[Finding, ...] = ()
    digest: str = ""
    """Identifies the configuration's content. Empty if there is nothing to trust."""
    parts: frozenset[str] = frozenset()
    """The same for each file by itself, wherever it lies."""


class Check(Value):
    """One line of `linkcode doctor`."""

    name: str
    ok: bool
    detail: str
    hint: str = ""
    is_optional: bool = False
    """Its failure is only information, such as an agent that the user has not installed."""


class Installation(Value):
    """Where an agent's program was found, or the problem and what to do about it."""

    agent: str
    path: str | None = None
    version: str = ""
    problem: str = ""
    hint: str = ""


class HistoryEntry(Value):
    """A conversation in an agent's own history."""

    agent: str
    history_id: str
    title: str
    directory: str
    updated_at: float
    thread_id: str | None = None
    """Set if it is a thread already."""
