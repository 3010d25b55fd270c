"""Who pays for Codex's turns, and how much of a plan's limit is left."""

import time
from collections.abc import Iterator

from linkcode_tui.model.conversation.items import Notice
from linkcode_tui.wire.lines import Json

NEARLY_USED_PERCENT = 90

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


class Limits:
    """Codex repeats its limits with every reply, and each is worth one notice."""

    def __init__(self) -> None:
        self._told: set[tuple[str | None, str, bool]] = set()

    def news_in(self, limits: Json) -> Iterator[Notice]:
        has_credits = (limits.get("credits") or {}).get("hasCredits")
        for name in ("primary", "secondary"):
            if not (window := limits.get(name)):
                continue
            used, about = window["usedPercent"], (limits.get("limitId"), name)
            is_paying = bool(has_credits and used >= 100)
            if used < NEARLY_USED_PERCENT:  # The window has been reset.
                self._told -= {(*about, False), (*about, True)}
            elif (*about, is_paying) not in self._told:
                self._told.add((*about, is_paying))
                yield _notice(window, is_paying=is_paying)


def _notice(window: Json, *, is_paying: bool) -> Notice:
    hours = round((window.get("windowDurationMins") or 0) / 60)
    span = "weekly" if hours == 7 * 24 else f"{hours}-hour" if hours else "usage"
    resets = window.get("resetsAt")
    hint = time.strftime("It resets on %a at %H:%M.", time.localtime(resets)) if resets else ""
    if is_paying:
        return Notice(
            text=f"Codex's {span} limit is used up, so turns now cost credits.", hint=hint
        )
    return Notice(text=f"{window['usedPercent']}% of Codex's {span} limit is used.", hint=hint)
