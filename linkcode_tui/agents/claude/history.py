"""Claude Code's transcripts. The SDK's reader loses diffs and all that precedes a compaction."""

import glob
import json
import logging
import re
import uuid
from collections.abc import Iterable
from pathlib import Path

from linkcode_tui.agents.claude.transcript import Transcript
from linkcode_tui.agents.copying import copy_rows, prompts_in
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
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.conversation.items import Message, Notice
from linkcode_tui.model.text import one_line
from linkcode_tui.wire.lines import Json, decode_line

ENTRYPOINT = "linkcode"

_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)
_INJECTED = re.compile(r"<(local-command-|bash-std|task-notification|ide_)|\[Request interrupted")

log = logging.getLogger(__name__)


def _tag(name: str, text: str) -> str:
    found = re.search(f"<{name}>(.*?)</{name}>", text, re.DOTALL)
    return found[1].strip() if found else ""


def _texts(content: object) -> list[str]:
    if isinstance(content, list):
        blocks = [block for block in content if isinstance(block, dict)]
        return ["[image]" if b.get("type") == "image" else str(b.get("text", "")) for b in blocks]
    return [content] if isinstance(content, str) else []


def _content(row: Json) -> object:
    match row:
        case {"type": "user", "message": {"content": content}}:
            return None if row.get("isMeta") or row.get("isCompactSummary") else content
        case {"attachment": {"type": "queued_command", "prompt": content}}:
            return content
    return None


def _prompt(row: Json) -> str:
    """What the person typed, if this row holds that."""
    texts = (_REMINDER.sub("", text).strip() for text in _texts(_content(row)))
    typed = "\n".join(text for text in texts if text and not _INJECTED.match(text))
    if typed.startswith("<command-"):
        return f"{_tag('command-name', typed)} {_tag('command-args', typed)}".strip()
    return f"!{_tag('bash-input', typed)}" if typed.startswith("<bash-input>") else typed


_TREE = Tree(
    "uuid",
    "parentUuid",
    lambda row: row.get("type") == "user" and bool(_prompt(row)),
    lambda row: "message" in row,
)


def worktree_of(file: Path) -> str | None:
    """The worktree that the conversation entered, unless it has left or that is gone. Blocks."""
    match last_rows(file, b'"type":"worktree-state"'):
        case [*_, {"worktreeSession": {"worktreePath": str(path)}}] if Path(path).is_dir():
            return str(Path(path).resolve())
    return None


class ClaudeHistory(FileHistory):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def files(self) -> Iterable[Path]:
        return self._folder.glob("projects/*/*.jsonl")

    def file(self, history_id: str) -> Path | None:
        if "/" in history_id:
            return None
        return next(self._folder.glob(f"projects/*/{glob.escape(history_id)}.jsonl"), None)

    async def prompts(self, history_id: str) -> list[Marked]:
        def typed(row: Json) -> str:
            return "" if row.get("isSidechain") else _prompt(row)

        return await prompts_in(self.file(history_id), _TREE, typed)

    def copy_until(self, history_id: str, mark: str | None) -> str | None:
        if (file := self.file(history_id)) is None:
            return None
        new_id = str(uuid.uuid4())
        old, new = (f'"sessionId":"{name}"' for name in (history_id, new_id))
        copy = file.with_stem(new_id)
        copy_rows(file, copy, old, new, mark)
        if worktree_of(copy):  # A copy goes on in its thread's directory.
            with copy.open("ab") as rows:
                left = {"type": "worktree-state", "worktreeSession": None, "sessionId": new_id}
                rows.write(json.dumps(left, separators=(",", ":")).encode() + b"\n")
        return new_id

    def holders(self, history_id: str) -> list[int]:
        holders = []
        for file in self._folder.glob("sessions/*.json"):
            match decode_line(file.read_text(errors="replace")):
                case {"pid": int(pid), "sessionId": held} if held == history_id:
                    holders.append(pid)
        return holders

    def describe(self, file: Path) -> HistoryEntry | None:
        title = directory = ""
        for _, row in rows_of(file, mentioning=b'"parentUuid"'):
            if row.get("isSidechain"):
                return None
            directory = directory or row.get("cwd", "")
            if not title or title.startswith("/"):
                title = _prompt(row) or title
            if directory and title and not title.startswith("/"):
                break
        if not title or not directory:
            return None
        names = {row.get("type"): row for row in last_rows(file, b'-title"')}
        named = names.get("custom-title", {}).get("customTitle")
        title = named or names.get("ai-title", {}).get("aiTitle") or title
        return HistoryEntry(
            agent="claude",
            history_id=file.stem,
            title=one_line(title, 100),
            directory=worktree_of(file) or directory,
            updated_at=file.stat().st_mtime,
        )

    async def replay(self, entry: HistoryEntry, replay: Replay, offset: int = 0) -> int:
        if (file := self.file(entry.history_id)) is None:
            return offset
        subagents = {}
        for note in file.with_suffix("").glob("subagents/*.meta.json"):
            call_id = (decode_line(note.read_text(errors="replace")) or {}).get("toolUseId")
            subagents[call_id] = note.with_name(note.name.replace(".meta.json", ".jsonl"))
        transcript = Transcript(entry.directory, replay.report)

        async def read(file: Path, task_id: str | None, offset: int) -> int:
            async for place, row in living_rows(file, _TREE, offset):
                # A catch-up has seen what was written through LinkCode, whatever its time says.
                replay.at(moment_of(row), is_ours=row.get("entrypoint") == ENTRYPOINT)
                try:
                    calls = _replay_row(row, transcript, task_id)
                except (LookupError, TypeError, AttributeError, ValueError) as error:
                    log.info("Skipped a row of %s: %r", file, error)
                    continue
                if _TREE.is_prompt(row):
                    offset = place
                for call_id in calls:
                    if (own := subagents.pop(call_id, None)) and own.exists():
                        await read(own, call_id, 0)
            return offset

        return await read(file, None, offset)


def _replay_row(row: Json, transcript: Transcript, task_id: str | None) -> list[str]:
    """Returns the ids of the calls that the row makes."""
    if row.get("isSidechain") and not task_id:
        return []
    match row:
        case {"type": "assistant", "message": {"content": list(blocks)}}:
            if row.get("isApiErrorMessage"):
                transcript.show(Notice(kind="error", text="".join(_texts(blocks))), task_id)
            elif row["message"].get("model") != "<synthetic>":
                transcript.assistant(blocks, task_id)
            return [block["id"] for block in blocks if "id" in block]
        case {"type": "system", "subtype": "compact_boundary"}:
            transcript.show(Notice(kind="compaction", text="Context compacted"), task_id)
        case {"type": "user", "message": {"content": list(blocks)}}:
            transcript.results(blocks, row.get("toolUseResult"), task_id)
    written = "".join(_texts(_content(row)))
    if written.startswith("<task-notification>"):
        transcript.task_ended(
            *(_tag(name, written) for name in ("tool-use-id", "status", "summary"))
        )
    elif written.startswith("[Request interrupted"):
        transcript.show(Notice(text="Interrupted."), task_id)
    elif (typed := _prompt(row)) and not (task_id and row["parentUuid"] is None):
        transcript.show(Message(kind="user", text=typed), task_id)
    return []
