"""Threads and the workspaces they run in."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Literal

from linkcode_tui.model.approvals.requests import Request
from linkcode_tui.model.base import Value
from linkcode_tui.model.files.review import GitStatus, Overlap
from linkcode_tui.model.files.rewinding import Rewound
from linkcode_tui.model.files.worktrees import Worktree
from linkcode_tui.model.thread.pull_requests import PullRequest
from linkcode_tui.model.thread.selection import Selection

Status = Literal["starting", "idle", "running", "awaiting_input", "stopped"]
ProcessState = Literal["absent", "starting", "ready"]

TITLE_LIMIT = 200
MESSAGE_LIMIT = 4_000_000
QUEUE_LIMIT = 100


class QueuedMessage(Value):
    id: str
    text: str
    images: tuple[str, ...] = ()
    """Names of uploads."""


class Usage(Value):
    context_tokens: int | None = None
    context_limit: int | None = None
    cost_usd: float | None = None


class LostHistory(Value):
    """A history that the agent could not find, kept in case it turns up again."""

    history_id: str | None
    forked_from: str | None
    forked_at: str | None
    place: dict[str, str | None]
    items: int
    """How long the conversation was when it went on without it."""

    @property
    def source(self) -> str:
        return self.history_id or self.forked_from or ""


class OwnTurns(Value):
    """Where the thread's latest turns began. Its agent's own app may have written during them."""

    history_id: str | None
    started_at: float
    first_item: int


class Thread(Value):
    """One conversation with one agent in one working directory."""

    id: str
    title: str = ""
    agent: str
    directory: str
    branch: str | None = None
    worktree: Worktree | None = None
    wants_worktree: bool = False
    """One is made before its first turn."""
    base_branch: str | None = None
    race_id: str | None = None
    check: Literal["running", "passed", "failed"] | None = None
    """How the workspace's check command went since the last turn."""
    repository: str | None = None
    """The git folder that its checkouts share, once it has a checkpoint there."""
    standing: GitStatus | None = None
    overlaps: tuple[Overlap, ...] = ()
    rewinds: tuple[Rewound, ...] = ()
    """Those since the last message, which can be undone."""
    is_draft: bool = False
    """Nothing was sent yet, so it is neither stored nor listed."""
    status: Status = "stopped"
    chosen: Selection = Selection()
    in_force: Selection = Selection()
    """What the agent last reported, including whatever the user left to it."""
    account: str | None = None
    """Who pays for its turns, as the agent last reported it."""
    history_id: str | None = None
    history_place: dict[str, str | None] = {}
    """The variables that tell the agent where that history is. None stands for an unset one."""
    history_missing: bool = False
    """The user was told that the agent lost this conversation, so the next start may be fresh."""
    lost_histories: tuple[LostHistory, ...] = ()
    forked_from: str | None = None
    """The history that its next start copies, until the copy has an id of its own."""
    forked_at: str | None = None
    """Where that copy ends, in the agent's own terms."""
    imported_from: str | None = None
    synced_at: float = 0
    """The agent's own history holds nothing up to this time that the thread lacks."""
    synced_offset: int = 0
    uncompared: OwnTurns | None = None
    """The exception to that, until the next catch-up."""
    read_only: str | None = None
    """Why it cannot go on."""
    requests: tuple[Request, ...] = ()
    queue: tuple[QueuedMessage, ...] = ()
    accepted_ids: tuple[str, ...] = ()
    """Recent message ids, so that a message repeated after a dropped link is sent once."""
    usage: Usage = Usage()
    warned_until: dict[str, float] = {}
    """When each usage limit that the user was warned of resets."""
    background_tasks: int = 0
    pin_rank: Fraction | None = None
    """Its place among the pinned. There is always room between two fractions."""
    settled: bool = False
    kept_active: bool = False
    """The user un-settled it, and nothing has happened since."""
    resumed_at: float = 0
    """When the user last took the work up."""
    pull_request: PullRequest | None = None
    unlinked_url: str | None = None
    """A pull request that the branch must not bring back."""
    title_is_provisional: bool = False
    is_titling: bool = False
    interrupted: bool = False
    """The last turn was cut short by the user or by the host's end."""
    hit_limit: bool = False
    """A usage limit ended the last turn."""
    error: str | None = None
    """Why the last turn or process failed."""
    created_at: float
    active_at: float
    turn_started_at: float | None = None
    turn_first_item: int = 0
    running_seconds: float = 0
    """In all, without the time that it awaited input."""
    read_items: int = 0
    unread: bool = False

    @property
    def in_turn(self) -> bool:
        return self.status in ("running", "awaiting_input")

    @property
    def at_work(self) -> bool:
        if self.is_draft:
            return False
        is_busy = self.status == "starting" or self.check == "running"
        return self.in_turn or is_busy or self.background_tasks > 0

    @property
    def workspace(self) -> str:
        return self.worktree.workspace if self.worktree else self.directory

    @property
    def needs_setup(self) -> bool:
        return self.wants_worktree or bool(self.worktree and not self.worktree.is_set_up)

    @property
    def draft_key(self) -> str:
        """Where its unsent text is kept. A new task's text belongs to the directory."""
        return self.directory if self.is_draft else self.id

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """A client's environment, changed so that the agent finds this thread's history."""
        merged = {**inherited, **self.history_place, "PWD": self.directory}
        return {name: value for name, value in merged.items() if value is not None}


class Workspace(Value):
    directory: str
    name: str
    used_at: float
    remote: str | None = None
    """The git remote in a form that is the same on every machine."""
    default_models: dict[str, str] = {}


def rank_between(above: Fraction | None, below: Fraction | None) -> Fraction:
    """A pin's rank. None stands for an end of the list."""
    if above is None:
        return Fraction(0) if below is None else below - 1
    return above + 1 if below is None else (above + below) / 2


def status_of(process: ProcessState, *, in_turn: bool, pending_requests: int) -> Status:
    if process == "absent":
        return "stopped"
    if process == "starting":
        return "starting"
    if pending_requests:
        return "awaiting_input"
    return "running" if in_turn else "idle"
