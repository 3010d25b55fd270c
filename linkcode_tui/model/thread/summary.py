"""A thread as clients see it. Every command loads this, so it imports nothing of the record.

Its field names are the wire's, which windows and hosts of different versions share.
"""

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

TITLE_LIMIT = 200
MESSAGE_LIMIT = 4_000_000
QUEUE_LIMIT = 100


Status = Literal["starting", "idle", "running", "awaiting_input", "stopped"]

HistoryPlace = dict[str, str | None]
"""The variables that tell an agent where its histories are. None stands for an unset one."""


def variables_for(
    place: HistoryPlace, directory: str, inherited: Mapping[str, str]
) -> dict[str, str]:
    """A client's environment, changed so that the agent finds its histories in that place."""
    merged = {**inherited, **place, "PWD": directory}
    return {name: value for name, value in merged.items() if value is not None}


class LostHistory(Value):
    """A history that the agent could not find, kept in case it turns up again."""

    history_id: str | None
    forked_from: str | None
    forked_at: str | None
    place: HistoryPlace
    items: int
    """How long the conversation was when it went on without it."""

    @property
    def source(self) -> str:
        return self.history_id or self.forked_from or ""


class QueuedMessage(Value):
    id: str
    text: str
    images: tuple[str, ...] = ()
    """Names of uploads."""
    is_cut: bool = False
    """A thread's summary has only the start of a long text."""


class Usage(Value):
    context_tokens: int | None = None
    context_limit: int | None = None
    cost_usd: float | None = None


class Thread(Value):
    """Only to be read. `ThreadRecord` and `Live` say what each field means."""

    id: str
    title: str = ""
    agent: str
    directory: str
    branch: str | None = None
    worktree: Worktree | None = None
    wants_worktree: bool = False
    base_branch: str | None = None
    race_id: str | None = None
    check: Literal["running", "passed", "failed"] | None = None
    repository: str | None = None
    standing: GitStatus | None = None
    overlaps: tuple[Overlap, ...] = ()
    rewinds: tuple[Rewound, ...] = ()
    is_draft: bool = False
    status: Status = "stopped"
    chosen: Selection = Selection()
    in_force: Selection = Selection()
    account: str | None = None
    history_id: str | None = None
    history_place: HistoryPlace = {}
    history_missing: bool = False
    lost_histories: tuple[LostHistory, ...] = ()
    forked_from: str | None = None
    forked_at: str | None = None
    imported_from: str | None = None
    synced_at: float = 0
    synced_offset: int = 0
    read_only: str | None = None
    requests: tuple[Request, ...] = ()
    queue: tuple[QueuedMessage, ...] = ()
    """With only the start of each text."""
    accepted_ids: tuple[str, ...] = ()
    usage: Usage = Usage()
    background_tasks: int = 0
    pin_rank: Fraction | None = None
    settled: bool = False
    kept_active: bool = False
    snoozed_until: float | None = None
    resumed_at: float = 0
    pull_request: PullRequest | None = None
    unlinked_url: str | None = None
    title_is_provisional: bool = False
    is_titling: bool = False
    interrupted: bool = False
    hit_limit: bool = False
    error: str | None = None
    created_at: float
    active_at: float
    turn_started_at: float | None = None
    turn_first_item: int = 0
    running_seconds: float = 0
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
        return variables_for(self.history_place, self.directory, inherited)


class Workspace(Value):
    """A directory that threads are started in."""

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
