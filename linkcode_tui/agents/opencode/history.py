"""OpenCode's conversations, read from its database, since its server takes a second to start."""

import asyncio
import contextlib
import math
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from linkcode_tui.agents.events import TaskChanged
from linkcode_tui.agents.history import ROWS_BETWEEN_PAUSES, History, Marked, Replay
from linkcode_tui.agents.opencode.parts import events_of, is_aborted
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import one_line
from linkcode_tui.wire.lines import Json, decode_line
from linkcode_tui.wire.redaction import redacted

SETTLING_SECONDS = 1

_SESSIONS = """
    SELECT id, directory, time_updated, iif(title LIKE 'New session - %', coalesce((
        SELECT json_extract(data, '$.text') FROM part
        WHERE session_id = session.id AND json_valid(data) ORDER BY id LIMIT 1
    ), title), title)
    FROM session
    WHERE parent_id IS NULL AND time_archived IS NULL AND id = coalesce(?, id)
    AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
"""
_LAST_CHANGE = """
    SELECT max(time_updated) FROM (
        SELECT time_updated FROM part WHERE session_id = :id
        UNION ALL SELECT time_updated FROM message WHERE session_id = :id
    )
"""
_PROMPTS_SINCE = """
    SELECT id FROM message WHERE session_id = ? AND time_created >= ?
    AND json_valid(data) AND json_extract(data, '$.role') = 'user'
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
        def read() -> HistoryEntry | None:
            for entry in self._sessions(history_id):
                with self._opened() as database:  # A reply does not always touch its session.
                    [changed] = database.execute(_LAST_CHANGE, {"id": history_id}).fetchone()
                return entry.but(updated_at=max(entry.updated_at, changed / 1000))
            return None

        return await asyncio.to_thread(read)

    def file(self, history_id: str) -> Path | None:
        """Writes go to SQLite's log, which reading makes if it is not there."""
        if not self._sessions(history_id):
            return None
        log = self._database.with_name(f"{self._database.name}-wal")
        return log if log.exists() else self._database

    def holders(self, history_id: str) -> list[int]:
        """OpenCode takes no lock, so only its arguments can tell."""
        naming = {history_id, f"--session={history_id}", f"-s={history_id}"}
        holders = []
        for process in psutil.process_iter(["name"]):
            with contextlib.suppress(psutil.Error):
                words = process.cmdline() if "opencode" in (process.info["name"] or "") else []
                if naming.intersection(words) and "--fork" not in words:
                    holders.append(process.pid)
        return holders

    def prompts_since(self, history_id: str, moment: float) -> set[str]:
        """The ids of the prompts that were stored from this moment on. Blocks."""
        with self._opened() as database:
            rows = database.execute(_PROMPTS_SINCE, [history_id, 1000 * moment])
            return {found for (found,) in rows}

    async def prompts(self, history_id: str) -> list[Marked]:
        def read() -> list[Marked]:
            with self._opened() as database:
                return [Marked(*row) for row in database.execute(_PROMPTS, [history_id])]

        return await asyncio.to_thread(read)

    async def replay(self, entry: HistoryEntry, replay: Replay, offset: int = 0) -> int:
        """The offset is the time of a prompt, in milliseconds."""

        async def read(session_id: str, task_id: str | None, since: int, latest: float) -> int:
            rows = database.execute(_PARTS, [session_id, since])
            for count, (part_id, created, *texts) in enumerate(rows):
                part, message = map(decode_line, map(redacted, texts))
                if part and message and message.get("summary") is not True:
                    # A newer OpenCode may store parts of a shape that we do not know.
                    with contextlib.suppress(LookupError, TypeError, ValueError):
                        if message["role"] == "user":
                            since = message["time"]["created"]
                        if _may_yet_be_cut_off(part, message):
                            break
                        moment = min(latest, (_finished_at(part, message) or created) / 1000)
                        await play(part | {"id": part_id}, message["role"], task_id, moment)
                if not count % ROWS_BETWEEN_PAUSES:
                    await asyncio.sleep(0)
            return since

        async def play(part: Json, role: str, task_id: str | None, moment: float) -> None:
            replay.at(moment)
            for event in events_of(part, role, entry.directory, task_id):
                if isinstance(event, TaskChanged) and event.id not in seen:
                    seen.add(event.id)
                    replay.report(TaskChanged(event.id))
                    # What a subagent does in the background is no turn that was taken elsewhere.
                    await read(event.id, event.id, 0, moment if event.in_background else math.inf)
                    replay.at(moment)
                    if event.in_background:
                        replay.report(TaskChanged(event.id, "done"))
                replay.report(event)

        seen = {entry.history_id}
        with self._opened() as database:
            return await read(entry.history_id, None, offset, math.inf)


def _finished_at(part: Json, message: Json) -> int | None:
    """When the part ended, so that catching up sees it again once it is whole.

    An interrupted part has no such time, since it may be closed after its turn has ended.
    """
    state: Json = part.get("state", part)
    is_cut_off = message.get("error") or is_aborted(state)
    return None if is_cut_off else (state.get("time") or {}).get("end")


def _may_yet_be_cut_off(part: Json, message: Json) -> bool:
    """An interrupt closes the parts of a message a moment before it marks the message."""
    if message["role"] == "user" or message["time"].get("completed"):
        return False
    return 0 <= time.time() - (_finished_at(part, message) or 0) / 1000 < SETTLING_SECONDS
