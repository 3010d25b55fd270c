"""Claude Code's tool calls and their results as items."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from linkcode_tui.agents.tools import Tool
from linkcode_tui.model.conversation.diffs import diff_from_lines, diff_texts
from linkcode_tui.model.conversation.items import ToolCall
from linkcode_tui.model.text import one_line, plural, tidy_output
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.redaction import redacted

LARGEST_DIFFED = 1 << 20

TOOLS = {
    "Bash": Tool("Run", "run", "command"),
    "Monitor": Tool("Watch", "run", "command"),
    "Read": Tool("Read", "read", "file_path"),
    "Write": Tool("Write", "edit", "file_path"),
    "Edit": Tool("Edit", "edit", "file_path"),
    "NotebookEdit": Tool("Edit", "edit", "notebook_path"),
    "Glob": Tool("Find", "search", "pattern"),
    "Grep": Tool("Search", "search", "pattern"),
    "WebSearch": Tool("Search", "search", "query"),
    "WebFetch": Tool("Fetch", "fetch", "url"),
    "Agent": Tool("Agent", "delegate", "description"),
    "Task": Tool("Agent", "delegate", "description"),
    "Skill": Tool("Skill", "other", "skill"),
    "CronCreate": Tool("Schedule", "other", "prompt"),
    "CronDelete": Tool("Cancel schedule", "other", "id"),
    "CronList": Tool("List schedules"),
    "ScheduleWakeup": Tool("Wake up later", "other", "reason"),
    "EnterPlanMode": Tool("Plan"),
    "ExitPlanMode": Tool("Approve plan"),
    "AskUserQuestion": Tool("Ask"),
}


def finish(call: ToolCall, content: str | list[Json] | None, failed: bool, extra: Any) -> ToolCall:
    """`extra` is the structured result, whose shape depends on the tool."""
    if isinstance(content, list):
        content = "\n".join(part.get("text") or f"[{part.get('type')}]" for part in content)
    output = tidy_output(re.sub(r"</?tool_use_error>", "", content or ""))
    if failed:
        if exit_code := re.match(r"Exit code (\d+)\n?", output):
            call, output = call.but(result=f"exit {exit_code[1]}"), output[exit_code.end() :]
        return call.but(status="failed", output=output)
    call = call.but(status="done")
    match extra:
        case {"type": "create", "content": str(text)}:
            return call.but(diffs=(diff_texts(call.text, "", text),))
        case {"structuredPatch": [_, *_] as hunks}:
            return call.but(diffs=(diff_from_lines(call.text, _patch_lines(hunks)),))
        case {"file": {"numLines": int(lines)}}:
            return call.but(result=plural(lines, "line"), output=output)
        case {"backgroundTaskId": _} | {"isAsync": True}:
            return call.but(result="in background")
        case {"answers": dict(answers)}:
            return call.but(result=one_line(", ".join(map(str, answers.values())), 40))
        case {"humanSchedule": str(when)}:
            return call.but(result=one_line(when, 40), output=output)
        case {"plan": _}:
            return call.but(result="approved")
        case {"stdout": "", "stderr": ""}:
            return call
    return call.but(output=output)


def with_diff(call: ToolCall, arguments: Json) -> ToolCall:
    """A subagent's result has no patch, so one is worked out from the file that it left."""
    match arguments:
        case {"content": str(content)}:
            return call.but(diffs=(diff_texts(call.text, "", content),), output="")
        case {"file_path": str(path), "old_string": str(was), "new_string": str(now)} if now:
            with contextlib.suppress(OSError, ValueError):
                if (file := Path(path)).is_file() and file.stat().st_size < LARGEST_DIFFED:
                    new = redacted(file.read_text("utf-8", "replace"))
                    if new.count(now) == 1 or (now in new and arguments.get("replace_all")):
                        diff = diff_texts(call.text, new.replace(now, was), new)
                        return call.but(diffs=(diff,), output="")
    return call


def _patch_lines(hunks: list[Json]) -> Iterator[str]:
    for hunk in hunks:
        yield f"@@ -{hunk['oldStart']} +{hunk['newStart']} @@"
        yield from (line for line in hunk["lines"] if not line.startswith("\\"))
