"""What is stored of a thread, in parts, and each way in which it can change.

They are dataclasses because mypy checks the names and types that `replace` is given.
"""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal, Self

from linkcode_tui.model.files.review import Overlap
from linkcode_tui.model.files.rewinding import BeforeRewind, Rewound
from linkcode_tui.model.files.worktrees import Worktree
from linkcode_tui.model.thread.history_link import HistoryLink
from linkcode_tui.model.thread.pull_requests import PullRequest
from linkcode_tui.model.thread.selection import Selection
from linkcode_tui.model.thread.summary import QueuedMessage, Usage

REMEMBERED_MESSAGE_IDS = 8

# Thousands of records share these, which spares making each anew at every start.
_UNSET, _UNUSED, _UNLINKED = Selection(), Usage(), HistoryLink()

Unfinished = Literal["turn", "start", "background"]
"""What a host would leave behind if it were killed now."""


@dataclass(frozen=True)
class Place:
    """Where it works."""

    directory: str
    branch: str | None = None
    worktree: Worktree | None = None
    wants_worktree: bool = False
    """One is made before its first turn."""
    base_branch: str | None = None
    repository: str | None = None
    """The git folder that its checkouts share, once it has a checkpoint there."""
    race_id: str | None = None
    overlaps: tuple[Overlap, ...] = ()

    def on_branch(self, branch: str | None) -> Self:
        return replace(self, branch=branch)

    def wanting(self, worktree: bool, base: str | None) -> Self:
        return replace(self, wants_worktree=worktree, base_branch=base or self.base_branch)

    def in_worktree(self, worktree: Worktree, directory: str) -> Self:
        return replace(self, worktree=worktree, directory=directory, wants_worktree=False)

    def in_repository(self, repository: str) -> Self:
        return replace(self, repository=repository)

    def in_race(self, race_id: str) -> Self:
        return replace(self, race_id=race_id)

    def overlapping(self, overlaps: tuple[Overlap, ...]) -> Self:
        return replace(self, overlaps=overlaps)


@dataclass(frozen=True)
class Agent:
    """Which agent it has, how that is set, and what it has used."""

    name: str
    chosen: Selection = _UNSET
    in_force: Selection = _UNSET
    """What the agent last reported, including whatever the user left to it."""
    account: str | None = None
    usage: Usage = _UNUSED
    warned_until: dict[str, float] = field(default_factory=dict)
    """When each usage limit that the user was warned of resets."""
    unavailable: str | None = None
    """Why the thread can only be read."""

    def choosing(self, chosen: Selection) -> Self:
        return replace(self, chosen=chosen)

    def reporting(self, in_force: Selection, *, is_own_doing: bool) -> Self:
        """What it changed by itself, such as on leaving a plan, is kept for the next start."""
        chosen, before = self.chosen, self.in_force
        if is_own_doing:
            has_new_effort = in_force.effort != before.effort and chosen.effort
            chosen = Selection(
                model=in_force.model if in_force.model != before.model else chosen.model,
                effort=in_force.effort if has_new_effort else chosen.effort,
                policy=in_force.policy if in_force.policy != before.policy else chosen.policy,
            )
        return replace(self, in_force=in_force, chosen=chosen)

    def paid_by(self, account: str | None) -> Self:
        return replace(self, account=account)

    def having_used(self, usage: Usage) -> Self:
        """What `usage` leaves out stays as it was."""
        known = self.usage.model_dump() | usage.model_dump(exclude_none=True)
        return replace(self, usage=Usage(**known))

    def warned(self, subject: str, until: float) -> Self:
        return replace(self, warned_until={**self.warned_until, subject: until})

    def unavailable_since(self, reason: str | None) -> Self:
        return replace(self, unavailable=reason)


@dataclass(frozen=True)
class Queue:
    """The messages that were accepted and have not reached the agent."""

    messages: tuple[QueuedMessage, ...] = ()
    accepted_ids: tuple[str, ...] = ()
    """Recent ones, so that a message repeated after a dropped link is sent once."""

    def find(self, message_id: str | None) -> QueuedMessage | None:
        return next((message for message in self.messages if message.id == message_id), None)

    def accepting(self, message: QueuedMessage) -> "Queue":
        recent = self.accepted_ids[1 - REMEMBERED_MESSAGE_IDS :]
        return Queue((*self.messages, message), (*recent, message.id))

    def without(self, message_id: str) -> Self:
        return replace(self, messages=tuple(it for it in self.messages if it.id != message_id))


@dataclass(frozen=True)
class Turns:
    """The running turn or the last one, and what has been read of them."""

    started_at: float | None = None
    """None between turns."""
    first_item: int = 0
    interrupted: bool = False
    """By the user, or by the host's end."""
    hit_limit: bool = False
    error: str | None = None
    """Why the last turn or start failed."""
    check: Literal["passed", "failed"] | None = None
    """How the workspace's check went since the last turn."""
    rewinds: tuple[Rewound, ...] = ()
    """Those since the last message, which can be undone."""
    running_seconds: float = 0
    """In all, without the time that it awaited input."""
    read_items: int = 0
    unread: bool = False

    def began(self, now: float, first_item: int) -> Self:
        fresh = replace(self, error=None, hit_limit=False, check=None, rewinds=())
        return replace(fresh, started_at=now, first_item=first_item)

    def ended(self, error: str | None, *, interrupted: bool, hit_limit: bool) -> Self:
        outcome = replace(self, error=error, interrupted=interrupted, hit_limit=hit_limit)
        return replace(outcome, started_at=None, unread=True)

    def with_agent_started(self) -> Self:
        return replace(self, error=None)

    def having_run(self, seconds: float) -> Self:
        return replace(self, running_seconds=self.running_seconds + seconds)

    def checked(self, has_passed: bool) -> Self:
        return replace(self, check="passed" if has_passed else "failed")

    def starting_at(self, first_item: int) -> Self:
        return replace(self, first_item=first_item)

    def with_rewinds(self, *rewinds: Rewound) -> Self:
        return replace(self, rewinds=rewinds)

    def with_news(self) -> Self:
        return replace(self, unread=True)

    def read_up_to(self, items: int, *, of: int) -> Self:
        return replace(self, read_items=items, unread=self.unread and items < of)


@dataclass(frozen=True)
class Filing:
    """How it is named, and where it is listed."""

    created_at: float
    active_at: float
    resumed_at: float = 0
    """When the user last took the work up, or it woke."""
    title: str = ""
    title_is_provisional: bool = False
    pin_rank: Fraction | None = None
    """Its place among the pinned. There is always room between two fractions."""
    settled: bool = False
    kept_active: bool = False
    """The user un-settled it, and nothing has happened since."""
    snoozed_until: float | None = None
    pull_request: PullRequest | None = None
    unlinked_url: str | None = None
    """A pull request that the branch must not bring back."""

    def titled(self, title: str, *, provisionally: bool = False) -> Self:
        return replace(self, title=title, title_is_provisional=provisionally)

    def pinned(self, rank: Fraction | None) -> Self:
        """A new pin brings a snoozed thread back."""
        is_new = rank is not None and self.pin_rank is None
        return replace(self, pin_rank=rank, snoozed_until=None if is_new else self.snoozed_until)

    def put_away(self) -> Self:
        return replace(self, settled=True, pin_rank=None, kept_active=False, snoozed_until=None)

    def brought_back(self, now: float) -> Self:
        return replace(self, settled=False, kept_active=True, resumed_at=now)

    def snoozed(self, until: float) -> Self:
        return replace(self, snoozed_until=until, settled=False)

    def woken(self, now: float) -> Self:
        return replace(self, snoozed_until=None, resumed_at=now)

    def asking(self) -> Self:
        """A settled thread must not ask unseen."""
        return replace(self, settled=False)

    def worked_on(self, now: float) -> Self:
        return replace(self, active_at=now, kept_active=False)

    def taken_up(self, now: float) -> Self:
        """By the user, here or in the agent's own app."""
        return replace(self.worked_on(now), resumed_at=now, settled=False)

    def with_pull_request(self, pull_request: PullRequest) -> Self:
        unlinked = None if pull_request.is_linked else self.unlinked_url
        return replace(self, pull_request=pull_request, unlinked_url=unlinked)

    def unlinked(self) -> Self:
        if self.pull_request is None:
            return self
        return replace(self, pull_request=None, unlinked_url=self.pull_request.url)


Part = Place | Agent | HistoryLink | Queue | Turns | Filing


@dataclass(frozen=True)
class ThreadRecord:
    """One conversation with one agent in one working directory."""

    id: str
    agent: Agent
    place: Place
    filing: Filing
    history: HistoryLink = field(default_factory=lambda: _UNLINKED)
    queue: Queue = Queue()
    turns: Turns = Turns()
    is_draft: bool = False
    """It is a new task to which nothing was sent yet, so it is neither stored nor listed."""
    unfinished: Unfinished | None = None

    def with_parts(self, *parts: Part) -> Self:
        """Each replaces the one of its kind."""
        record = self
        for part in parts:
            match part:
                case Place():
                    record = replace(record, place=part)
                case Agent():
                    record = replace(record, agent=part)
                case HistoryLink():
                    record = replace(record, history=part)
                case Queue():
                    record = replace(record, queue=part)
                case Turns():
                    record = replace(record, turns=part)
                case Filing():
                    record = replace(record, filing=part)
        return record

    def listed(self, is_listed: bool = True) -> Self:
        return replace(self, is_draft=not is_listed)

    def leaving(self, unfinished: Unfinished | None) -> Self:
        return self if unfinished == self.unfinished else replace(self, unfinished=unfinished)

    def forked(self, new_id: str, now: float) -> "ThreadRecord":
        place, agent, history = self.place, self.agent, self.history.to_be_copied(now)
        return ThreadRecord(
            id=new_id,
            agent=replace(agent, warned_until={}, unavailable=None),
            place=Place(place.directory, place.branch, place.worktree),
            filing=Filing(now, now, title=f"{self.filing.title} (fork)"),
            history=replace(history, imported_from=None, lost=(), uncompared=None),
        )

    def moved_to(self, directory: str, now: float) -> Self:
        """Agents tie a history to its directory, so it goes on as a copy. Bypass stays behind."""
        chosen = self.agent.chosen
        if chosen.policy == "bypass":
            chosen = chosen.with_value("policy", None)
        return self.with_parts(
            replace(self.place, directory=directory, worktree=None),
            self.agent.choosing(chosen),
            self.history.to_be_copied(now),
            self.turns.with_rewinds(),
        )

    def before_rewind(self) -> BeforeRewind:
        history, turns = self.history, self.turns
        return BeforeRewind(
            history_id=history.id,
            history_place=history.place,
            forked_from=history.forked_from,
            forked_at=history.forked_at,
            synced_at=history.synced_at,
            synced_offset=history.synced_offset,
            turn_first_item=turns.first_item,
            read_items=turns.read_items,
            error=turns.error,
            interrupted=turns.interrupted,
        )

    def cut_at(self, index: int, history: HistoryLink) -> Self:
        """With its conversation rewound to before that item."""
        usage = self.agent.usage
        usage = Usage(context_limit=usage.context_limit, cost_usd=usage.cost_usd)
        turns = replace(self.turns, first_item=index, read_items=index)
        turns = replace(turns, error=None, interrupted=False)
        return self.with_parts(history, turns, replace(self.agent, usage=usage))

    def as_it_was(self, before: BeforeRewind) -> Self:
        source = before.forked_from, before.forked_at
        history = self.history.pointed_at(before.history_id, before.synced_at, *source)
        place = before.history_place or self.history.place
        turns = replace(self.turns, first_item=before.turn_first_item, read_items=before.read_items)
        return self.with_parts(
            replace(history, place=place, synced_offset=before.synced_offset),
            replace(turns, error=before.error, interrupted=before.interrupted),
        )
