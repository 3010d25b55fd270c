"""How a client follows an environment: a snapshot, then merged changes."""

from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.model.base import Value
from linkcode_tui.model.conversation.items import Item
from linkcode_tui.model.settings import Settings
from linkcode_tui.model.thread.summary import Thread, Workspace


class Greeting(Value):
    """What a host is and can do."""

    version: str
    operations: tuple[str, ...]
    user: str
    machine: str
    home: str
    pid: int


class Overview(Value):
    """Everything about a host that belongs to no one thread."""

    workspaces: tuple[Workspace, ...] = ()
    agents: tuple[AgentInfo, ...] = ()
    settings: Settings = Settings()
    config_file: str = ""
    config_error: str | None = None
    storage_error: str | None = None
    announcement: str | None = None
    """Something to be said once."""


class Appended(Value):
    """More text for the message that the client was last sent."""

    index: int
    text: str


class ConversationChanges(Value):
    """What is new in the conversation that a client watches."""

    thread_id: str
    task_id: str | None = None
    count: int
    snapshot: bool = False
    """Whatever else the client holds of this conversation may be stale."""
    items: dict[int, Item] = {}
    appended: Appended | None = None


class Changes(Value):
    """All that changed on a host since a client last asked."""

    sequence: int
    """0 for the snapshot that a connection starts with."""
    threads: tuple[Thread, ...] = ()
    removed: tuple[str, ...] = ()
    overview: Overview | None = None
    drafts: dict[str, str] = {}
    """Unsent texts that other clients saved, by their keys."""
    conversation: ConversationChanges | None = None
