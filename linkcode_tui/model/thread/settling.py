"""When a thread leaves the active list by itself."""

from linkcode_tui.model.settings import Settings
from linkcode_tui.model.thread.summary import Thread

DAY = 86_400
RULES = ("settle_after_days", "settle_on_merge", "settle_on_close")


def settles_at(thread: Thread, rules: Settings, *, pull_request_is_current: bool) -> float | None:
    """The moment from which it is due, which may be past. None if, as things stand, never."""
    if thread.settled or thread.is_draft or thread.at_work or thread.requests or thread.kept_active:
        return None
    if thread.snoozed_until:
        return None
    moments = []
    if rules.settle_after_days:
        moments.append(max(thread.active_at, thread.resumed_at) + rules.settle_after_days * DAY)
    if (pull := thread.pull_request) and pull.ended_at and pull_request_is_current:
        applies = rules.settle_on_merge if pull.state == "merged" else rules.settle_on_close
        if applies and pull.ended_at > max(thread.created_at, thread.resumed_at):
            moments.append(0)  # GitHub's clock may be ahead of ours
    return min(moments, default=None)
