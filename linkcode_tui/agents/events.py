"""Everything an adapter can report."""

from dataclasses import dataclass
from typing import Literal

from linkcode_tui.model.items import Item
from linkcode_tui.model.selection import Catalog, Selection
from linkcode_tui.model.threads import Usage

Outcome = Literal["completed", "interrupted", "failed", "signed_out"]


@dataclass(frozen=True, slots=True)
class TextDelta:
    key: str
    kind: Literal["assistant", "thinking"]
    text: str


@dataclass(frozen=True)
class ItemReported:
    """Adds an item, or replaces the one reported under the same key in this turn."""

    item: Item
    key: str | None = None


@dataclass(frozen=True)
class TurnStarted:
    """Agents also start turns unprompted, such as when background work ends."""


@dataclass(frozen=True)
class TurnEnded:
    outcome: Outcome
    message: str = ""
    hint: str = ""


@dataclass(frozen=True)
class HistoryNamed:
    history_id: str


@dataclass(frozen=True)
class Configured:
    """What the agent says is in force, and what else it offers."""

    in_force: Selection
    catalog: Catalog


@dataclass(frozen=True)
class UsageReported:
    usage: Usage


@dataclass(frozen=True)
class BackgroundWork:
    tasks: int


Event = (
    TextDelta
    | ItemReported
    | TurnStarted
    | TurnEnded
    | HistoryNamed
    | Configured
    | UsageReported
    | BackgroundWork
)
