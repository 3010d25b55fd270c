"""Reading the time until which a thread is snoozed."""

import re
from datetime import datetime, timedelta

from linkcode_tui.model.errors import LinkCodeError

EXAMPLES = "20m, 2h, 3d, 18:30 or tomorrow"
MORNING_HOUR = 9
LONGEST_DAYS = 366

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_UNIT = r"s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?"
_SPAN = re.compile(rf"(\d{{1,9}}(?:\.\d{{1,9}})?) ?({_UNIT}) ?", re.ASCII)
_CLOCK = re.compile(r"(tomorrow ?)?(?:(\d{1,2})(?::(\d\d))? ?(am|pm)?)?", re.ASCII)


def moment_from(text: str, now: float) -> float:
    """In seconds since the epoch. A time of day is the next such one, in the local time zone."""
    words = " ".join(text.lower().split()).removeprefix("in ")
    if re.fullmatch(f"(?:{_SPAN.pattern}){{1,5}}", words, re.ASCII):
        spans = re.findall(r"([\d.]+) ?([a-z])", words)
        moment = now + sum(float(count) * _SECONDS[unit] for count, unit in spans)
    elif (time_of_day := _time_of_day(words, now)) is not None:
        moment = time_of_day
    else:
        raise LinkCodeError(f"“{text[:40]}” is not a time.", f"Give one such as {EXAMPLES}.")
    require_within_reach(moment, now)
    return moment


def require_within_reach(moment: float, now: float) -> None:
    if not now < moment <= now + LONGEST_DAYS * _SECONDS["d"]:
        hint = f"Give a time such as {EXAMPLES}."
        raise LinkCodeError("A snooze ends in the future, and within a year.", hint)


def _time_of_day(words: str, now: float) -> float | None:
    if not words or (match := _CLOCK.fullmatch(words)) is None:
        return None
    is_tomorrow, hours, minutes, half = match.groups()
    if hours and not minutes and not half:
        return None  # A bare number could as well be minutes.
    hour, minute = int(hours or MORNING_HOUR), int(minutes or 0)
    if minute > 59 or hour not in (range(1, 13) if half else range(24)):
        return None
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    # Without a zone, adding a day keeps the hour across a change of the clocks.
    moment = datetime.fromtimestamp(now).replace(hour=hour, minute=minute, second=0, microsecond=0)
    if is_tomorrow or moment.timestamp() <= now:
        moment += timedelta(days=1)
    return moment.timestamp()
