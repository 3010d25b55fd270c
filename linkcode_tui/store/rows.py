"""Values from stored JSON. A damaged row costs only itself, and stays in the file."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from linkcode_tui.model.conversation.items import Item, Notice
from linkcode_tui.model.thread.record import Agent, Filing, Place, ThreadRecord, Turns

T = TypeVar("T")

_ITEM: TypeAdapter[Item] = TypeAdapter(Item)

log = logging.getLogger(__name__)


def readable(parse: Callable[[str], T], rows: Iterable[str]) -> list[T]:
    values = []
    for row in rows:
        try:
            values.append(parse(row))
        except ValidationError as error:
            log.warning("Skipped a damaged %s in the database", error.title)
    return values


def item_from(row: str) -> Item:
    try:
        return _ITEM.validate_json(row)
    except ValidationError:
        hint = "To get it back, close the thread and import its conversation again."
        return Notice(kind="error", text="This message is damaged in the database.", hint=hint)


def stand_in_for(thread_id: str, database: Path) -> ThreadRecord:
    """Keeps a thread's conversation within reach when its own record cannot be read."""
    reason = f"Its record in {database} is damaged. Import its conversation again to go on."
    written_at = database.stat().st_mtime
    return ThreadRecord(
        id=thread_id,
        agent=Agent("unknown", unavailable=reason),
        place=Place(str(database.parent)),
        filing=Filing(written_at, written_at, title="Damaged thread"),
        turns=Turns(error=reason),
    )
