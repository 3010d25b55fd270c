"""When a change to a thread deserves the user's attention."""

from typing import Literal

from linkcode_tui.model.thread.summary import Thread

Alert = Literal["awaiting_input", "finished", "failed"]


def alert_for(before: Thread | None, after: Thread) -> Alert | None:
    if before is None or after.is_draft or after.snoozed_until:
        return None
    if after.requests and not before.requests:
        return "awaiting_input"
    if before.in_turn and not after.in_turn:
        if after.error:
            return "failed"
        return "finished" if after.status == "idle" and not after.interrupted else None
    return None
