"""What `linkcode list` shows. Whole threads would take five times as long to send."""

from collections.abc import Iterable
from typing import NamedTuple

from linkcode_tui.model.text import one_line
from linkcode_tui.model.thread.summary import Thread


class Listed(NamedTuple):
    id: str
    status: str
    active_at: float
    agent: str
    title: str
    directory: str
    notes: str
    requests: tuple[tuple[str, str], ...]
    """Each one's id and summary."""


def listed(thread: Thread) -> Listed:
    notes = ", pinned" * (thread.pin_rank is not None) + ", settled" * thread.settled
    notes += ", snoozed" if thread.snoozed_until else ""
    notes += f", {thread.worktree.branch}" if thread.worktree else ""
    if pull := thread.pull_request:
        notes += f", #{pull.number} {pull.state or ''}".rstrip()
    for overlap in thread.overlaps[:1]:
        notes += f", {overlap.told(overlap.thread_id[:8])}"
    requests = tuple([(request.id, one_line(request.summary)) for request in thread.requests])
    place = thread.agent, thread.title, thread.workspace
    return Listed(thread.id, thread.status, thread.active_at, *place, notes, requests)


def in_list_order(threads: Iterable[Thread], *, with_settled: bool) -> list[Thread]:
    """Pinned ones, then the newest first."""
    shown = (
        t
        for t in threads
        if not t.is_draft and (with_settled or not (t.settled or t.snoozed_until))
    )
    return sorted(
        shown, key=lambda t: (t.settled, t.pin_rank is None, t.pin_rank or 0, -t.created_at)
    )
