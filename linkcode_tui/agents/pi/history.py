"""Pi's session files."""

import asyncio
import contextlib
import glob
import sys
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

import psutil

from linkcode_tui.agents.base import Variables
from linkcode_tui.agents.copying import copy_rows, prompts_in
from linkcode_tui.agents.events import ItemReported
from linkcode_tui.agents.history import (
    FileHistory,
    Marked,
    Replay,
    Tree,
    last_rows,
    living_rows,
    moment_of,
    rows_of,
)
from linkcode_tui.agents.pi.configuration import session_files
from linkcode_tui.agents.pi.transcript import Transcript, text_of
from linkcode_tui.model.agent_tools import SERVER
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.conversation.items import Message, Notice
from linkcode_tui.model.text import one_line
from linkcode_tui.wire.lines import Json

STARTUP_SECONDS = 5

_SPLIT = Notice(
    text="Pi went on from an earlier message here, and no longer knows the turns in between.",
    hint="They are still in its /tree. This happens when two Pis have a conversation open.",
)


def _is_prompt(row: Json) -> bool:
    return isinstance(message := row.get("message"), dict) and message.get("role") == "user"


_TREE = Tree("id", "parentId", _is_prompt, lambda row: "message" in row)


def prompts_after(file: Path, offset: int) -> int:
    """How many prompts the file has from this offset on. Blocks."""
    return sum(_is_prompt(row) for _, row in rows_of(file, offset, b'"user"'))


def _started_at(process: psutil.Process) -> float:
    started_at = process.create_time()
    # On Linux psutil counts from a boot time in whole seconds, so the fraction is added back.
    if sys.platform == "linux":
        started_at += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time()
    return started_at


def _splits(file: Path, offset: int) -> set[int]:
    """The offsets of prompts that do not follow the one before them in the file.

    They matter only where LinkCode has had a part, since its thread shows the turns left behind.
    """
    splits, latest = set(), None
    follows: dict[object, object] = {}
    for place, row in rows_of(file, offset, b'"parentId"'):
        before = follows.get(row.get("parentId"))
        if _is_prompt(row):
            if before != latest:
                splits.add(place)
            before = latest = row.get("id")
        follows[row.get("id")] = before
    is_ours = splits and any(rows_of(file, mentioning=f"mcp__{SERVER}".encode()))
    return splits if is_ours else set()


class PiHistory(FileHistory):
    def __init__(self, variables: Variables) -> None:
        self._variables = variables

    def files(self) -> Iterable[Path]:
        return session_files("*.jsonl", self._variables)

    def file(self, history_id: str) -> Path | None:
        pattern = f"*_{glob.escape(history_id)}.jsonl"
        return None if "/" in history_id else next(session_files(pattern, self._variables), None)

    def holders(self, history_id: str) -> list[int]:
        """Pi takes no lock and hides its arguments, so only the one that began it can be told."""
        running = [it for it in psutil.process_iter(["name"]) if it.info["name"] == "pi"]
        if not running or (file := self.file(history_id)) is None:
            return []
        _, head = next(rows_of(file), (0, {}))
        ages = {}
        for process in running:
            with contextlib.suppress(psutil.Error):
                age = moment_of(head) - _started_at(process)
                if 0 <= age < STARTUP_SECONDS and process.cwd() == head.get("cwd"):
                    ages[process.pid] = age
        return sorted(ages, key=ages.__getitem__)[:1]

    async def prompts(self, history_id: str) -> list[Marked]:
        def typed(row: Json) -> str:
            return text_of(row["message"]["content"]) if _is_prompt(row) else ""

        return await prompts_in(self.file(history_id), _TREE, typed)

    def copy_until(self, history_id: str, mark: str) -> str | None:
        if (file := self.file(history_id)) is None:
            return None
        new_id = str(uuid.uuid4())
        old, new = (f'"id":"{name}"' for name in (history_id, new_id))
        copy_rows(file, file.with_name(file.name.replace(history_id, new_id)), old, new, mark)
        return new_id

    def describe(self, file: Path) -> HistoryEntry | None:
        _, head = next(rows_of(file), (0, {}))
        prompts = (row for _, row in rows_of(file, mentioning=b'"user"') if _is_prompt(row))
        if head.get("type") != "session" or (first := next(prompts, None)) is None:
            return None
        names = [row.get("name") for row in last_rows(file, b'"session_info"')]
        return HistoryEntry(
            agent="pi",
            history_id=head["id"],
            title=one_line((names and names[-1]) or text_of(first["message"]["content"]), 100),
            directory=head["cwd"],
            updated_at=file.stat().st_mtime,
        )

    async def replay(self, entry: HistoryEntry, replay: Replay, offset: int = 0) -> int:
        if (file := self.file(entry.history_id)) is None:
            return offset
        transcript = Transcript(entry.directory, replay.report)
        splits = await asyncio.to_thread(_splits, file, offset)
        async for place, row in living_rows(file, _TREE, offset):
            replay.at(moment_of(row))
            with contextlib.suppress(LookupError, TypeError, AttributeError, ValueError):
                if _is_prompt(row):
                    if place in splits:
                        replay.report(ItemReported(_SPLIT))
                    offset, text = place, text_of(row["message"]["content"])
                    replay.report(ItemReported(Message(kind="user", text=text)))
                elif row["type"] == "message":
                    transcript.message(row["message"])
                elif row["type"] == "compaction":
                    replay.report(ItemReported(Notice(kind="compaction", text="Context compacted")))
        return offset
