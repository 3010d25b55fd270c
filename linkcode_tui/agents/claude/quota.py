"""What a subscriber is told about the limits of the plan."""

import time

from linkcode_tui.agents.events import QuotaWarned
from linkcode_tui.model.text import duration
from linkcode_tui.wire.lines import Json

_WINDOWS = {
    "five_hour": "five-hour limit",
    "seven_day": "weekly limit",
    "seven_day_opus": "weekly Opus limit",
    "seven_day_sonnet": "weekly Sonnet limit",
    "overage": "limit on extra usage",
}
_HOUR = 3600


def warning_in(info: Json) -> QuotaWarned | None:
    """A limit that refuses the turn is told by the turn's error instead."""
    limit = _WINDOWS.get(info.get("rateLimitType", ""), "usage limit")
    resets_at = info.get("resetsAt")
    hint = f"It resets in {duration(max(0, resets_at - time.time()))}." if resets_at else ""
    until = resets_at or time.time() + _HOUR
    if info.get("isUsingOverage"):
        text = f"Paid extra usage has begun, because your plan's {limit} is used up."
        return QuotaWarned("extra usage", text, hint, until)
    if info.get("status") == "allowed_warning":
        share = f"{used:.0%}" if (used := info.get("utilization")) else "most"
        return QuotaWarned(limit, f"You have used {share} of your plan's {limit}.", hint, until)
    return None
