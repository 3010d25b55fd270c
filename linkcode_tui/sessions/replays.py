"""Where a replay of an agent's own history goes: into a thread, or into a preview."""

import asyncio
import dataclasses
import uuid

from linkcode_tui.agents import events
from linkcode_tui.model.items import Item, Message, ToolCall
from linkcode_tui.sessions.recorder import Recorder

PREVIEW_ITEMS = 40


class IntoThread:
    """Takes what happened after `since`. With 0 that is everything, which is an import."""

    def __init__(self, recorder: Recorder, since: float) -> None:
        self._recorder = recorder
        self._since = since
        self._name = uuid.uuid4().hex
        self._is_new = not since
        self.latest = since
        self.took_any = False
        self.turn_first_item: int | None = None

    def at(self, moment: float, *, is_ours: bool = False) -> None:
        self._is_new = not self._since or (moment > self._since and not is_ours)
        self.latest = max(self.latest, moment)

    def report(self, event: events.Event) -> None:
        if not self._is_new:
            return
        self.took_any = True
        if isinstance(event, events.ItemReported):
            if event.item.kind == "user":
                self._begin_turn()
            # Only a call's key means the same in the next replay, which may bring its result.
            if event.key and not isinstance(event.item, ToolCall):
                event = dataclasses.replace(event, key=f"{self._name}-{event.key}")
        self._recorder.record(event, self.latest)

    def close_open_work(self) -> None:
        """What the history leaves running is not running any more."""
        for task in self._recorder.running:
            self._recorder.record(events.TaskChanged(task.id, "stopped"), self.latest)
        conversation = self._recorder.conversation()
        conversation.cancel_open_calls(conversation.count)
        conversation.index_what_was_said(turn_is_over=True)

    def _begin_turn(self) -> None:
        conversation = self._recorder.conversation()
        conversation.save_and_forget(keep_open_calls=True)  # a prompt may also steer a turn
        self.turn_first_item = conversation.count


class IntoPreview:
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
