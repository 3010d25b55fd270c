"""Who pays for Codex's turns, and how much of a plan's limit is left."""

from collections.abc import Iterator

from linkcode_tui.agents.events import QuotaWarned
from linkcode_tui.agents.quota import extra_usage, nearly_used
from linkcode_tui.wire.lines import Json

NEARLY_USED_PERCENT = 90

_SPANS = {0: "usage", 5: "five-hour", 7 * 24: "weekly"}
_CLOUDS = {"amazonBedrock": "Amazon Bedrock", "gcp": "Google Cloud"}


def payer_of(reply: Json, config: Json) -> str | None:
    """From the reply to `account/read`. A provider's own key goes before Codex's login."""
    provider = (config.get("model_providers") or {}).get(config.get("model_provider")) or {}
    if provider.get("env_key") or provider.get("experimental_bearer_token"):
        return "API key"
    match reply.get("account"):
        case {"type": "chatgpt", "planType": str(plan)}:
            return "ChatGPT" if plan == "unknown" else f"ChatGPT {plan.replace('_', ' ').title()}"
        case {"type": "apiKey"}:
            return "API key"
        case {"type": str(kind)}:
            return _CLOUDS.get(kind)
    return None


def warnings_in(limits: Json) -> Iterator[QuotaWarned]:
    """Codex repeats its limits with every reply."""
    has_credits = (limits.get("credits") or {}).get("hasCredits")
    for window in filter(None, (limits.get("primary"), limits.get("secondary"))):
        hours = round((window.get("windowDurationMins") or 0) / 60)
        limit = f"{_SPANS.get(hours, f'{hours}-hour')} limit"
        used, resets_at = window["usedPercent"], window.get("resetsAt")
        if has_credits and used >= 100:
            yield extra_usage(limit, resets_at)
        elif used >= NEARLY_USED_PERCENT:
            yield nearly_used(limit, used / 100, resets_at)
