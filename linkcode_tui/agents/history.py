"""Reading and copying an agent's own conversations. Nothing here ever changes one."""

import asyncio
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from linkcode_tui.agents.events import Event
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.wire.lines import Json, decode_line
from linkcode_tui.wire.redaction import redacted

ROWS_BETWEEN_PAUSES = 100

# Each file's description is cached by path, with the time and size that the file had then.
_descriptions: dict[str, tuple[tuple[int, int], HistoryEntry | None]] = {}

log = logging.getLogger(__name__)


class Replay(Protocol):
    """Takes a stored conversation as the events that it would have been live."""

    def at(self, moment: float, *, is_ours: bool = False) -> None:
        """When the events that follow happened, and whether it was through LinkCode."""

    def report(self, event: Event) -> None: ...


class Marked(NamedTuple):
    """A prompt in a history, with the place at which a rewind to it would cut."""

    text: str
    mark: str | None
    """Where a copy without this prompt would end, if one can."""


class History(ABC):
    """The conversations that one agent has stored, in its own format."""

    is_exclusive = False
    """Whether the agent itself keeps others out of a conversation that it has open."""
    has_times = True
    """Whether a replay tells when things happened, which catching up depends on."""

    @abstractmethod
    async def entries(self) -> list[HistoryEntry]: ...

    @abstractmethod
    async def replay(self, entry: HistoryEntry, replay: Replay, offset: int = 0) -> int:
        """From `offset` on, if the store has offsets. Returns where to go on from next time."""

    async def find(self, history_id: str) -> HistoryEntry | None:
        return next((e for e in await self.entries() if e.history_id == history_id), None)

    def file(self, history_id: str) -> Path | None:
        """The file that changes when the conversation goes on. Blocks."""
        return None

    def holders(self, history_id: str) -> list[int]:
        """Ids of the processes known to have it open. Blocks."""
        return []

    async def prompts(self, history_id: str) -> list[Marked]:
        """Asked only of an agent that declares `can_fork`."""
        return []

    def copy_until(self, history_id: str, mark: str) -> str | None:
        """The copy's id, unless the agent makes it on its next start. Blocks."""
        return None


class FileHistory(History):
    """A history that keeps one file for each conversation."""

    @abstractmethod
    def files(self) -> Iterable[Path]: ...

    @abstractmethod
    def describe(self, file: Path) -> HistoryEntry | None:
        """Describe a conversation, reading as little of its file as will do. Blocks."""

    async def entries(self) -> list[HistoryEntry]:
        return await asyncio.to_thread(self._described, self.files())

    async def find(self, history_id: str) -> HistoryEntry | None:
        file = await asyncio.to_thread(self.file, history_id)
        if file is None:
            return None
        entries = await asyncio.to_thread(self._described, [file])
        return entries[0] if entries else None

    def _described(self, files: Iterable[Path]) -> list[HistoryEntry]:
        found = []
        for file in files:
            try:
                found.append(self._description_of(file))
            except (OSError, LookupError, TypeError, AttributeError, ValueError) as error:
                log.warning("Skipped %s: %r", file, error)
        return [entry for entry in found if entry]

    def _description_of(self, file: Path) -> HistoryEntry | None:
        status = file.stat()
        version = status.st_mtime_ns, status.st_size
        if (known := _descriptions.get(str(file))) is None or known[0] != version:
            known = _descriptions[str(file)] = version, self.describe(file)
        return known[1]


def moment_of(row: Json) -> float:
    try:
        return datetime.fromisoformat(row["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return 0


def _row_in(line: bytes) -> Json | None:
    return decode_line(redacted(line.decode(errors="replace").removeprefix("\ufeff")))


def rows_of(file: Path, offset: int = 0, mentioning: bytes = b"") -> Iterator[tuple[int, Json]]:
    """Each whole row with its offset. Lines without `mentioning` are not even parsed."""
    with file.open("rb") as lines:
        lines.seek(offset)
        for line in lines:
            if mentioning in line and (row := _row_in(line)):
                yield offset, row
            offset += len(line)


def last_rows(file: Path, mentioning: bytes, size: int = 1 << 16) -> list[Json]:
    """The rows with `mentioning` in the last `size` bytes of the file, oldest first."""
    with file.open("rb", buffering=0) as content:
        content.seek(max(0, os.fstat(content.fileno()).st_size - size))
        tail = content.read()
    rows, stop = [], len(tail)
    while (found := tail.rfind(mentioning, 0, stop)) >= 0:
        stop = tail.rfind(b"\n", 0, found) + 1
        rows.append(_row_in(tail[stop : tail.find(b"\n", found) + 1 or None]))
    return [row for row in reversed(rows) if row]


class Tree(NamedTuple):
    """How a file's rows link up. Going back and asking again leaves a dead branch in it."""

    id: str
    parent: str
    is_prompt: Callable[[Json], bool]
    is_message: Callable[[Json], bool]
    """Other rows are bookkeeping, which may stand between a message and its reply."""


async def living_rows(file: Path, tree: Tree, offset: int) -> AsyncIterator[tuple[int, Json]]:
    """The rows that are on no dead branch, each with its offset.

    Two passes keep the file out of memory. A damaged row is skipped without losing those after it.
    """
    key = f'"{tree.parent}"'.encode()
    dead: set[str] = set()
    follows: dict[str, str | None] = {}
    latest_prompt_after: dict[str, str] = {}
    for count, (_, row) in enumerate(rows_of(file, offset, key)):
        own, parent = str(row.get(tree.id)), row.get(tree.parent)
        before = follows.get(str(parent), str(parent)) if parent else None
        if before and own not in follows and tree.is_prompt(row):
            dead.add(latest_prompt_after.get(before, ""))
            latest_prompt_after[before] = own
        follows[own] = own if tree.is_message(row) else before
        if not count % ROWS_BETWEEN_PAUSES:
            await asyncio.sleep(0)
    seen: set[str] = set()
    for count, (place, row) in enumerate(rows_of(file, offset, key)):
        own = str(row.get(tree.id))
        if str(row.get(tree.parent)) in dead:
            dead.add(own)
        if own not in dead and own not in seen:
            seen.add(own)
            yield place, row
        if not count % ROWS_BETWEEN_PAUSES:
            await asyncio.sleep(0)
