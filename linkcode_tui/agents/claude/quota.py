"""What a subscriber is told about the limits of the plan."""

from linkcode_tui.agents.events import QuotaWarned
from linkcode_tui.agents.quota import extra_usage, nearly_used
from linkcode_tui.wire.lines import Json

_WINDOWS = {
    "five_hour": "five-hour limit",
    "seven_day": "weekly limit",
    "seven_day_opus": "weekly Opus limit",
    "seven_day_sonnet": "weekly Sonnet limit",
    "overage": "limit on extra usage",
}


def warning_in(info: Json) -> QuotaWarned | None:
    """A limit that refuses the turn is told by the turn's error instead."""
    limit = _WINDOWS.get(info.get("rateLimitType", ""), "usage limit")
    if info.get("isUsingOverage"):
        return extra_usage(limit, info.get("resetsAt"))
    if info.get("status") == "allowed_warning":
        return nearly_used(limit, info.get("utilization"), info.get("resetsAt"))
    return None
