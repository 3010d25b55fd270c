"""Everything an adapter can report."""

from dataclasses import dataclass
from typing import Literal

from linkcode_tui.model.conversation.items import Item, Notice
from linkcode_tui.model.conversation.tasks import TaskStatus
from linkcode_tui.model.thread.selection import Catalog, Offer, Selection
from linkcode_tui.model.thread.summary import Usage

Outcome = Literal["completed", "interrupted", "failed", "signed_out", "limit"]


@dataclass(frozen=True, slots=True)
class TextDelta:
    """More text for the streaming message that has this key."""

    key: str
    kind: Literal["user", "assistant", "thinking"]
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
    """The id under which the agent stores this conversation, and can resume it."""

    history_id: str


@dataclass(frozen=True)
class TitleSuggested:
    title: str


@dataclass(frozen=True)
class Configured:
    """What the agent says is in force, and what else it offers."""

    in_force: Selection
    catalog: Catalog


@dataclass(frozen=True)
class UsageReported:
    usage: Usage


@dataclass(frozen=True)
class AccountReported:
    """Who pays for the turns, in a word or two, such as "Claude Max" or "API key"."""

    label: str | None


@dataclass(frozen=True)
class QuotaWarned:
    """A thread shows one warning about a subject, and no other before `until`."""

    subject: str
    text: str
    hint: str
    until: float


@dataclass(frozen=True)
class CommandsListed:
    """The agent's slash commands and skills. Each id is the text that invokes it."""

    commands: tuple[Offer, ...]


@dataclass(frozen=True)
class TaskChanged:
    """Adds a task or updates it. What is left out stays as it was."""

    id: str
    status: TaskStatus | None = None
    title: str | None = None
    parent_id: str | None = None
    in_background: bool | None = None


@dataclass(frozen=True, slots=True)
class InTask:
    """Something in a subagent's own conversation."""

    task_id: str
    event: TextDelta | ItemReported


Event = (
    TextDelta
    | ItemReported
    | TurnStarted
    | TurnEnded
    | HistoryNamed
    | TitleSuggested
    | Configured
    | UsageReported
    | AccountReported
    | QuotaWarned
    | CommandsListed
    | TaskChanged
    | InTask
)


def within(task_id: str | None, event: TextDelta | ItemReported) -> Event:
    return InTask(task_id, event) if task_id else event


SIGN_IN_HINT = "Choose Sign in from the palette, or paste an API key in Settings → Agents."
LIMIT_HINT = "Wait for the limit to reset, or choose Continue with another agent in the palette."
CUT_SHORT = TurnEnded("failed", "The reply reached the model's length limit.", "Ask it to go on.")


def failure(agent: str, message: str, status: int | None) -> TurnEnded:
    """How a turn ends on an error from the model's API."""
    if status == 401:
        text = f"{agent} could not sign in: {message.rstrip('.')}."
        return TurnEnded("signed_out", text, f"{SIGN_IN_HINT} Then send again.")
    if status in (402, 429):
        return TurnEnded("limit", message, LIMIT_HINT)
    return TurnEnded("failed", message)


def not_understood(agent: str) -> ItemReported:
    text = f"{agent} sent something that LinkCode does not understand."
    return ItemReported(Notice(text=text), key="not-understood")
