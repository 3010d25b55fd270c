"""Where a replay of an agent's own history goes: into a thread, or into a preview."""

import asyncio
import dataclasses
import uuid
from collections import Counter

from linkcode_tui.agents import events
from linkcode_tui.host.thread.log import ThreadLog
from linkcode_tui.model.conversation.items import Item, Message, Notice, ToolCall
from linkcode_tui.model.thread.history_link import OwnTurns
from linkcode_tui.wire.redaction import redacted

PREVIEW_ITEMS = 40

_MEANWHILE = Notice(
    text="What follows was said in the agent's own app during the turn above.",
    hint="The agent may remember only one of the two.",
)


class IntoThread:
    """Takes what happened after `since`. With 0 that is everything, which is an import.

    Of what happened during `own_turns`, it takes what was not part of them.
    """

    def __init__(self, log: ThreadLog, since: float, own_turns: OwnTurns | None = None) -> None:
        self._log = log
        self._own_turns = own_turns
        self._meanwhile: list[events.Event] = []
        self._is_meanwhile = False
        self._marks_ours = False
        self._live_tasks = {task.id for task in log.running}
        self._since = since
        self._name = uuid.uuid4().hex
        self._is_new = not since
        self.latest = since
        self.took_any = False
        self.turn_first_item: int | None = None

    def at(self, moment: float, *, is_ours: bool = False) -> None:
        self._is_new = not self._since or (moment > self._since and not is_ours)
        self._is_meanwhile = bool(
            self._own_turns and moment > self._own_turns.started_at and not is_ours
        )
        self._marks_ours |= is_ours
        self.latest = max(self.latest, moment)

    def report(self, event: events.Event) -> None:
        if self._is_new:
            self.take_what_was_said_meanwhile()
            self._take(event)
        elif self._is_meanwhile:
            self._meanwhile.append(event)

    def take_what_was_said_meanwhile(self) -> None:
        """Call this once more when the replay has ended."""
        said, self._meanwhile = self._meanwhile, []
        if self._own_turns is None or not any(map(_is_prompt, said)):
            return
        if not self._marks_ours:
            conversation = self._log.conversation()
            shown = conversation.items(self._own_turns.first_item, conversation.count)
            said = _not_among(list(shown.values()), said)
        if said:
            self._take(events.ItemReported(_MEANWHILE))
        for event in said:
            self._take(event)

    def _take(self, event: events.Event) -> None:
        self.took_any = True
        if isinstance(event, events.ItemReported):
            if event.item.kind == "user":
                self._begin_turn()
            # Only a call's key means the same in the next replay, which may bring its result.
            if event.key and not isinstance(event.item, ToolCall):
                event = dataclasses.replace(event, key=f"{self._name}-{event.key}")
        self._log.record(event, self.latest)

    def close_open_work(self) -> None:
        """What the history leaves running is not running any more."""
        for task in self._log.running:
            if task.id not in self._live_tasks:
                self._log.record(events.TaskChanged(task.id, "stopped"), self.latest)
        conversation = self._log.conversation()
        conversation.cancel_open_calls(conversation.count)
        conversation.index_what_was_said(turn_is_over=True)

    def _begin_turn(self) -> None:
        conversation = self._log.conversation()
        # Calls stay open, since a prompt may also come in the middle of a turn.
        conversation.save_and_forget(keep_open_calls=True)
        self.turn_first_item = conversation.count


def _is_prompt(event: events.Event) -> bool:
    return isinstance(event, events.ItemReported) and event.item.kind == "user"


def _not_among(shown: list[Item], replayed: list[events.Event]) -> list[events.Event]:
    """Another app's turns, in a history that does not say who wrote what.

    They begin with a prompt that the thread did not send, and may be mixed with its own replies.
    """
    sent = [redacted(item.text.strip()) for item in shown if item.kind == "user"]
    replies = Counter(item.text.strip() for item in shown if item.kind in ("assistant", "thinking"))
    calls = {item.call_id for item in shown if isinstance(item, ToolCall)}
    others: list[events.Event] = []
    for event in (it for it in replayed if isinstance(it, events.ItemReported)):
        item, text = event.item, event.item.text.strip()
        if item.kind == "user":
            # An agent stores a slash command as the text that it expands to.
            own = [it for it in sent if it in text] or [it for it in sent if it.startswith("/")]
            if own:
                sent.remove(own[0])
            else:
                others.append(event)
        elif isinstance(item, Message):
            replies[text] -= 1
            if others and replies[text] < 0:
                others.append(event)
        elif others and isinstance(item, ToolCall) and item.call_id not in calls:
            others.append(event)
    return others


class IntoPreview:
    """Keeps the first items of a replay, and says when it has enough."""

    def __init__(self) -> None:
        self.items: dict[object, Item] = {}
        self.is_full = asyncio.Event()

    def at(self, moment: float, *, is_ours: bool = False) -> None:
        """A preview shows no times."""

    def report(self, event: events.Event) -> None:
        if len(self.items) >= PREVIEW_ITEMS:
            self.is_full.set()
        elif isinstance(event, events.ItemReported):
            self.items[event.key or object()] = event.item
        elif isinstance(event, events.TextDelta):
            so_far = self.items.get(event.key) or Message(kind=event.kind, text="")
            self.items[event.key] = so_far.but(text=so_far.text + event.text)
