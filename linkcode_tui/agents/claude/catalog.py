"""The models, effort levels and policies offered for Claude Code."""

import re
from collections.abc import Iterable

from linkcode_tui.model.thread.selection import POLICIES, Catalog, Offer
from linkcode_tui.wire.lines import Json

MODELS = (
    Offer(id="claude-opus-4-8", label="Opus 4.8"),
    Offer(id="claude-opus-4-7", label="Opus 4.7 (Legacy)"),
    Offer(id="claude-opus-4-6", label="Opus 4.6 (Legacy)"),
    Offer(id="claude-sonnet-5", label="Sonnet 5"),
    Offer(id="claude-sonnet-4-6", label="Sonnet 4.6 (Legacy)"),
    Offer(id="claude-haiku-4-5", label="Haiku 4.5"),
)
EFFORTS = (
    Offer(id="low", label="Low"),
    Offer(id="medium", label="Medium"),
    Offer(id="high", label="High"),
    Offer(id="xhigh", label="xHigh"),
    Offer(id="max", label="Max"),
    Offer(id="ultracode", label="Ultracode", description="xHigh with dynamic workflows"),
)


def _label(model_id: str) -> str:
    if match := re.fullmatch(r"claude-([a-z]+)-(\d+(?:-\d)?)(?:-\d{8})?(\[1m\])?", model_id):
        return f"{match[1].title()} {match[2].replace('-', '.')}{' (1M)' if match[3] else ''}"
    return model_id


def catalog_with(reported_models: Iterable[Json] = ()) -> Catalog:
    known = {offer.id for offer in MODELS}
    reported = {}
    for model in reported_models:
        model_id = model.get("resolvedModel") or model["value"]
        if model_id not in known:
            label = _label(model_id)
            description = model.get("description", "").removeprefix(f"{label} · ")
            reported[model_id] = Offer(id=model_id, label=label, description=description)
    return Catalog(model=(*reported.values(), *MODELS), effort=EFFORTS, policy=POLICIES)
