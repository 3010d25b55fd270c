"""What an agent reports, held to limits that keep one thread from swamping the host."""

import collections
import dataclasses

from linkcode_tui.agents.events import Event, InTask, ItemReported, TaskChanged, TextDelta
from linkcode_tui.model.approvals.requests import Request
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.summary import MESSAGE_LIMIT
from linkcode_tui.wire.lines import LINE_LIMIT
from linkcode_tui.wire.redaction import StreamRedactor

TURN_CHARACTERS = 4 * MESSAGE_LIMIT
TURN_ITEMS = 100_000
TURN_TASKS = 2_000
PENDING_REQUESTS = 200
# Requests travel to every client inside one message.
PENDING_CHARACTERS = LINE_LIMIT // 2


class TurnLimits:
    """For one turn. Past a limit it raises `LinkCodeError`, and the agent is to be stopped."""

    def __init__(self) -> None:
        self._lengths: dict[object, int] = {}
        self._characters = 0
        self._tasks: set[str] = set()
        self._streams: dict[object, StreamRedactor] = collections.defaultdict(StreamRedactor)

    def admit(self, event: Event) -> Event:
        """The event, without any part of a key that is arriving in pieces."""
        match event:
            case TextDelta() | ItemReported():
                return self._admit_to(None, event)
            case InTask(task_id, inner):
                return InTask(task_id, self._admit_to(task_id, inner))
            case TaskChanged(task_id):
                self._tasks.add(task_id)
                _check(len(self._tasks), TURN_TASKS, "tasks in one turn")
        return event

    def admit_request(self, request: Request, pending: tuple[Request, ...]) -> None:
        _check(len(pending) + 1, PENDING_REQUESTS, "requests at once")
        size = sum(len(asked.model_dump_json()) for asked in (request, *pending))
        _check(size, PENDING_CHARACTERS, "characters of requests")

    def _admit_to(
        self, task_id: str | None, event: TextDelta | ItemReported
    ) -> TextDelta | ItemReported:
        place = task_id, event.key or object()
        before = self._lengths.get(place, 0)
        length = before + len(event.text) if isinstance(event, TextDelta) else len(event.item.text)
        self._lengths[place] = length
        self._characters += length - before
        _check(length, MESSAGE_LIMIT, "characters in one message")
        _check(self._characters, TURN_CHARACTERS, "characters in one turn")
        _check(len(self._lengths), TURN_ITEMS, "messages and calls in one turn")
        if isinstance(event, TextDelta):
            text = self._streams[place].feed(event.text)
            return event if text == event.text else dataclasses.replace(event, text=text)
        return event


def _check(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise LinkCodeError(f"It sent over {limit:,} {what}.")
