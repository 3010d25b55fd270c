"""Pi's session files."""

import contextlib
import glob
import uuid
from collections.abc import Iterable
from pathlib import Path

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
from linkcode_tui.agents.pi.transcript import Transcript, text_of
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.items import Message, Notice
from linkcode_tui.model.text import one_line
from linkcode_tui.wire.lines import Json


def _is_prompt(row: Json) -> bool:
    return isinstance(message := row.get("message"), dict) and message.get("role") == "user"


_TREE = Tree("id", "parentId", _is_prompt, lambda row: "message" in row)


class PiHistory(FileHistory):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def files(self) -> Iterable[Path]:
        return self._folder.rglob("*.jsonl")

    def file(self, history_id: str) -> Path | None:
        pattern = f"*_{glob.escape(history_id)}.jsonl"
        return None if "/" in history_id else next(self._folder.rglob(pattern), None)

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
        async for place, row in living_rows(file, _TREE, offset):
            replay.at(moment_of(row))
            with contextlib.suppress(LookupError, TypeError, AttributeError, ValueError):
                if _is_prompt(row):
                    offset, text = place, text_of(row["message"]["content"])
                    replay.report(ItemReported(Message(kind="user", text=text)))
                elif row["type"] == "message":
                    transcript.message(row["message"])
                elif row["type"] == "compaction":
                    replay.report(ItemReported(Notice(kind="compaction", text="Context compacted")))
        return offset
