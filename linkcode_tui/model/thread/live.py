"""What lives only while the host does, and the summary that joins it to a thread's record."""

from dataclasses import dataclass, field

from linkcode_tui.model.approvals.requests import Request
from linkcode_tui.model.files.review import GitStatus
from linkcode_tui.model.thread.life import Life
from linkcode_tui.model.thread.record import ThreadRecord, Unfinished
from linkcode_tui.model.thread.summary import QueuedMessage, Status, Thread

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
