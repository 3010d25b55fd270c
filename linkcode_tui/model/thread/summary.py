"""A thread as clients see it, made from what is stored and what lives only while the host does.

Its field names are the wire's, which windows and hosts of different versions share.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from linkcode_tui.model.approvals.requests import Request
from linkcode_tui.model.base import Value
from linkcode_tui.model.files.review import GitStatus, Overlap
from linkcode_tui.model.files.rewinding import Rewound
from linkcode_tui.model.files.worktrees import Worktree
from linkcode_tui.model.thread.history_link import HistoryPlace, LostHistory, variables_for
from linkcode_tui.model.thread.life import Life, Status
from linkcode_tui.model.thread.pull_requests import PullRequest
from linkcode_tui.model.thread.record import QueuedMessage, ThreadRecord, Unfinished, Usage
from linkcode_tui.model.thread.selection import Selection

TITLE_LIMIT = 200
MESSAGE_LIMIT = 4_000_000
QUEUE_LIMIT = 100
QUEUED_PREVIEW = 300


@dataclass(frozen=True)
class Live:
    """What is true of a thread only while this host runs. It is never stored."""

    life: Life = field(default_factory=Life)
    requests: tuple[Request, ...] = ()
    background_tasks: int = 0
    is_titling: bool = False
    is_checking: bool = False
    git_status: GitStatus | None = None

    @property
    def status(self) -> Status:
        return self.life.status(is_asking=bool(self.requests))

    def unfinished(self, record: ThreadRecord) -> Unfinished | None:
        if self.life.in_turn:
            return "turn"
        if self.status == "starting" and record.queue.messages:
            return "start"
        return "background" if self.background_tasks else None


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


def _start_of(message: QueuedMessage) -> QueuedMessage:
    if len(message.text) <= QUEUED_PREVIEW:
        return message
    start = message.text[:QUEUED_PREVIEW]
    return QueuedMessage(id=message.id, text=start, images=message.images, is_cut=True)


def summary_of(record: ThreadRecord, live: Live) -> Thread:
    agent, place, history = record.agent, record.place, record.history
    turns, filing = record.turns, record.filing
    return Thread(
        id=record.id,
        is_draft=record.is_draft,
        status=live.status,
        requests=live.requests,
        background_tasks=live.background_tasks,
        is_titling=live.is_titling,
        standing=live.git_status,
        check="running" if live.is_checking else turns.check,
        agent=agent.name,
        chosen=agent.chosen,
        in_force=agent.in_force,
        account=agent.account,
        usage=agent.usage,
        read_only=agent.unavailable,
        directory=place.directory,
        branch=place.branch,
        worktree=place.worktree,
        wants_worktree=place.wants_worktree,
        base_branch=place.base_branch,
        repository=place.repository,
        race_id=place.race_id,
        overlaps=place.overlaps,
        history_id=history.id,
        history_place=history.place,
        history_missing=history.is_missing,
        lost_histories=history.lost,
        forked_from=history.forked_from,
        forked_at=history.forked_at,
        imported_from=history.imported_from,
        synced_at=history.synced_at,
        synced_offset=history.synced_offset,
        queue=tuple(map(_start_of, record.queue.messages)),
        accepted_ids=record.queue.accepted_ids,
        turn_started_at=turns.started_at,
        turn_first_item=turns.first_item,
        interrupted=turns.interrupted,
        hit_limit=turns.hit_limit,
        error=turns.error,
        rewinds=turns.rewinds,
        running_seconds=turns.running_seconds,
        read_items=turns.read_items,
        unread=turns.unread,
        created_at=filing.created_at,
        active_at=filing.active_at,
        resumed_at=filing.resumed_at,
        title=filing.title,
        title_is_provisional=filing.title_is_provisional,
        pin_rank=filing.pin_rank,
        settled=filing.settled,
        kept_active=filing.kept_active,
        snoozed_until=filing.snoozed_until,
        pull_request=filing.pull_request,
        unlinked_url=filing.unlinked_url,
    )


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
