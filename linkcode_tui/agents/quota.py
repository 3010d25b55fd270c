"""What a subscriber is told about the limits of a plan, in the same words for every agent."""

import time

from linkcode_tui.agents.events import QuotaWarned
from linkcode_tui.model.text import duration

_HOUR = 3600


def nearly_used(limit: str, share: float | None, resets_at: float | None) -> QuotaWarned:
    used = f"{share:.0%}" if share else "most"
    return _warning(limit, f"You have used {used} of your plan's {limit}.", limit, resets_at)


def extra_usage(limit: str, resets_at: float | None) -> QuotaWarned:
    text = f"Paid extra usage has begun, because your plan's {limit} is used up."
    return _warning("extra usage", text, limit, resets_at)


def _warning(subject: str, text: str, limit: str, resets_at: float | None) -> QuotaWarned:
    now = time.time()
    hint = f"The {limit} resets in {duration(max(0, resets_at - now))}." if resets_at else ""
    return QuotaWarned(subject, text, hint, resets_at or now + _HOUR)
