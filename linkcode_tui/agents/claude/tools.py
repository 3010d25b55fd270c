"""Claude Code's tool calls and their results as items."""

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from linkcode_tui.model.diffs import diff_from_lines, diff_texts
from linkcode_tui.model.items import FileDiff, ToolAction, ToolCall
from linkcode_tui.model.shell import unwrap
from linkcode_tui.model.text import one_line, path_within, plural, shorten, tidy_output
from linkcode_tui.wire.lines import Json

PREVIEW_LIMIT = 16 << 20

# The label, the action, and the input field that says what it acts on.
_TOOLS: dict[str, tuple[str, ToolAction, str]] = {
    "Bash": ("Run", "run", "command"),
    "Monitor": ("Watch", "run", "command"),
    "Read": ("Read", "read", "file_path"),
    "Write": ("Write", "edit", "file_path"),
    "Edit": ("Edit", "edit", "file_path"),
    "NotebookEdit": ("Edit", "edit", "notebook_path"),
    "Glob": ("Find", "search", "pattern"),
    "Grep": ("Search", "search", "pattern"),
    "WebSearch": ("Search", "search", "query"),
    "WebFetch": ("Fetch", "fetch", "url"),
    "Agent": ("Agent", "delegate", "description"),
    "Task": ("Agent", "delegate", "description"),
    "Skill": ("Skill", "other", "skill"),
    "EnterPlanMode": ("Plan", "other", ""),
    "ExitPlanMode": ("Approve plan", "other", ""),
    "AskUserQuestion": ("Ask", "other", ""),
}


def action_of(tool: str) -> ToolAction:
    return _TOOLS[tool][1] if tool in _TOOLS else "other"


def target_of(tool: str, arguments: Json) -> str:
    return str(arguments.get(_TOOLS[tool][2], "")) if tool in _TOOLS else ""


def label_of(tool: str) -> str:
    return _TOOLS[tool][0] if tool in _TOOLS else tool.removeprefix("mcp__").replace("__", " ")


def as_text(arguments: Json) -> str:
    return json.dumps(arguments, indent=2, ensure_ascii=False) if arguments else ""


def tool_call(
    call_id: str, tool: str, arguments: Json, directory: str, parent_id: str | None
) -> ToolCall:
    action, target = action_of(tool), target_of(tool, arguments)
    text, detail = target, as_text(arguments)
    match action, arguments:
        case "run", _:
            text, detail = unwrap(target, directory), target
        case (("read" | "edit"), _):
            text, detail = path_within(target, directory), ""
        case "delegate", {"prompt": str(prompt)}:
            detail = prompt
        case _, {"questions": [{"question": str(question)}, *_]}:
            text, detail = question, ""
        case _, {"plan": _}:
            detail = ""
        case _ if tool not in _TOOLS and arguments:
            text = json.dumps(arguments, ensure_ascii=False)
    return ToolCall(
        call_id=call_id,
        name=label_of(tool),
        action=action,
        text=one_line(text),
        detail=shorten(detail),
        parent_id=parent_id,
        started_at=time.time(),
    )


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
        case {"plan": _}:
            return call.but(result="approved")
        case {"stdout": "", "stderr": ""}:
            return call
    return call.but(output=output)


def _patch_lines(hunks: list[Json]) -> Iterator[str]:
    for hunk in hunks:
        yield f"@@ -{hunk['oldStart']} +{hunk['newStart']} @@"
        yield from (line for line in hunk["lines"] if not line.startswith("\\"))


def preview_edit(tool: str, arguments: Json, directory: str) -> FileDiff | None:
    """The change that an edit would make, or None if a diff cannot show it. Blocks."""
    file = Path(directory, target_of(tool, arguments))
    try:
        if file.exists() and (not file.is_file() or file.stat().st_size > PREVIEW_LIMIT):
            return None
        old = file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""
    except OSError:
        return None
    match arguments:
        case {"content": str(new)}:
            pass
        case {"old_string": str(before), "new_string": str(after)} if before in old:
            new = old.replace(before, after, -1 if arguments.get("replace_all") else 1)
        case _:
            return None
    return diff_texts(path_within(str(file), directory), old, new)
