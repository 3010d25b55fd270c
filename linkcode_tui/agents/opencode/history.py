"""OpenCode's conversations, read from its database, since its server takes a second to start."""

import asyncio
import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from linkcode_tui.agents.events import TaskChanged
from linkcode_tui.agents.history import ROWS_BETWEEN_PAUSES, History, Marked, Replay
from linkcode_tui.agents.opencode.parts import events_of
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import one_line
from linkcode_tui.wire.lines import Json, decode_line
from linkcode_tui.wire.redaction import redacted

_SESSIONS = """
    SELECT id, directory, time_updated, iif(title LIKE 'New session - %', coalesce((
        SELECT json_extract(data, '$.text') FROM part
        WHERE session_id = session.id AND json_valid(data) ORDER BY id LIMIT 1
    ), title), title)
    FROM session
    WHERE parent_id IS NULL AND time_archived IS NULL AND id = coalesce(?, id)
    AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
"""
_PARTS = """
    SELECT part.id, part.time_created, part.data, message.data
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? AND message.time_created >= ?
    ORDER BY message.time_created, message.id, part.id
"""
_PROMPTS = """
    SELECT coalesce((
        SELECT json_extract(data, '$.text') FROM part
        WHERE message_id = message.id AND json_valid(data) ORDER BY id LIMIT 1
    ), ''), id
    FROM message
    WHERE session_id = ? AND json_valid(data) AND json_extract(data, '$.role') = 'user'
    ORDER BY time_created, id
"""


class OpenCodeHistory(History):
    def __init__(self, database: Path) -> None:
        self._database = database

    @contextlib.contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            address = f"{self._database.absolute().as_uri()}?mode=ro"
            with contextlib.closing(sqlite3.connect(address, uri=True)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise LinkCodeError(f"Cannot read {self._database}: {error}.") from error

    def _sessions(self, history_id: str | None) -> list[HistoryEntry]:
        if not self._database.exists():
            return []
        with self._opened() as database:
            return [
                HistoryEntry(
                    agent="opencode",
                    history_id=found,
                    title=one_line(redacted(title), 100),
                    directory=directory,
                    updated_at=updated / 1000,
                )
                for found, directory, updated, title in database.execute(_SESSIONS, [history_id])
            ]

    async def entries(self) -> list[HistoryEntry]:
        return await asyncio.to_thread(self._sessions, None)

    async def find(self, history_id: str) -> HistoryEntry | None:
        return next(iter(await asyncio.to_thread(self._sessions, history_id)), None)

    async def prompts(self, history_id: str) -> list[Marked]:
        def read() -> list[Marked]:
            with self._opened() as database:
                return [Marked(*row) for row in database.execute(_PROMPTS, [history_id])]

        return await asyncio.to_thread(read)

    async def replay(self, entry: HistoryEntry, replay: Replay, offset: int = 0) -> int:
        """The offset is the time of a prompt, in milliseconds."""

        async def read(session_id: str, task_id: str | None, since: int) -> int:
            rows = database.execute(_PARTS, [session_id, since])
            for count, (part_id, created, *texts) in enumerate(rows):
                part, message = map(decode_line, map(redacted, texts))
                if part and message and message.get("summary") is not True:
                    replay.at(created / 1000)
                    with contextlib.suppress(LookupError, TypeError, ValueError):  # a newer kind
                        since = message["time"]["created"] if message["role"] == "user" else since
                        await play(part | {"id": part_id}, message["role"], task_id)
                if not count % ROWS_BETWEEN_PAUSES:
                    await asyncio.sleep(0)
            return since

        async def play(part: Json, role: str, task_id: str | None) -> None:
            for event in events_of(part, role, entry.directory, task_id):
                if isinstance(event, TaskChanged) and event.id not in seen:
                    seen.add(event.id)
                    replay.report(TaskChanged(event.id))
                    await read(event.id, event.id, 0)
                replay.report(event)

        seen = {entry.history_id}
        with self._opened() as database:
            return await read(entry.history_id, None, offset)
