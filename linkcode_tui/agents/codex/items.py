"""Codex's thread items, which have one shape live and in its history."""

import time
from collections.abc import Iterator

from linkcode_tui.agents.events import Event, ItemReported, TaskChanged, within
from linkcode_tui.agents.tools import Tool, Toolbox, as_text
from linkcode_tui.model.conversation.diffs import diff_from_patch, diff_texts
from linkcode_tui.model.conversation.items import (
    FileDiff,
    Item,
    Message,
    Notice,
    ToolCall,
    ToolStatus,
)
from linkcode_tui.model.text import one_line, path_within, tidy_output
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.redaction import redacted

_TOOLS = {
    "commandExecution": Tool("Run", "run", "command"),
    "webSearch": Tool("Search", "search", "query"),
    "imageView": Tool("Read", "read", "path"),
}
_STATUSES: dict[str, ToolStatus] = {
    "inProgress": "running",
    "failed": "failed",
    "declined": "denied",
}


def changed_paths(raw: Json) -> list[str]:
    moves = (change["kind"].get("move_path") for change in raw["changes"])
    return [*(change["path"] for change in raw["changes"]), *filter(None, moves)]


def diffs_of(raw: Json, directory: str) -> tuple[FileDiff, ...]:
    def diff(change: Json) -> FileDiff:
        path = path_within(change["path"], directory)
        match change["kind"]:
            case {"type": "add"}:
                return diff_texts(path, "", change["diff"])
            case {"type": "delete"}:
                return diff_texts(f"{path} (deleted)", change["diff"], "")
            case {"move_path": str(moved)}:
                path += f" → {path_within(moved, directory)}"
        return diff_from_patch(path, change["diff"].partition("\n\nMoved to:")[0])

    return tuple(map(diff, raw["changes"]))


def item_of(raw: Json, directory: str) -> Item | None:
    match raw["type"]:
        case "userMessage":
            parts = (part.get("text") or f"[{part['type']}]" for part in raw["content"])
            return Message(kind="user", text="\n".join(parts))
        case "agentMessage" | "plan" as kind:
            text = raw["text"] + "".join(f"\n\n{as_text(q)}" for q in raw.get("questions") or ())
            return Message(kind="plan" if kind == "plan" else "assistant", text=text)
        case "reasoning":
            return Message(
                kind="thinking", text="\n\n".join(raw["summary"] or raw.get("content", ()))
            )
        case "contextCompaction":
            return Notice(kind="compaction", text="Context compacted")
        case "commandExecution":
            return command_of(raw, directory)
    call = _call(raw, directory)
    return call and _with_progress(call, raw)


def command_of(raw: Json, directory: str) -> ToolCall:
    call = Toolbox(_TOOLS, directory).call(raw["id"], "commandExecution", raw)
    # The output was joined from pieces, and a key may have been split between two of them.
    output = redacted(raw.get("aggregatedOutput") or "")
    result = f"exit {raw['exitCode']}" if raw.get("exitCode") else ""
    return _with_progress(call.but(output=tidy_output(output), result=result), raw)


def _with_progress(call: ToolCall, raw: Json) -> ToolCall:
    started_at = (raw.get("startedAtMs") or 1000 * time.time()) / 1000
    return call.but(status=_STATUSES.get(raw.get("status", ""), "done"), started_at=started_at)


def _call(raw: Json, directory: str) -> ToolCall | None:
    tools, call_id = Toolbox(_TOOLS, directory), raw["id"]
    match raw["type"]:
        case "fileChange":
            diffs = diffs_of(raw, directory)
            text = one_line(", ".join(diff.path for diff in diffs))
            return ToolCall(call_id=call_id, name="Edit", action="edit", text=text, diffs=diffs)
        case "mcpToolCall" | "dynamicToolCall":
            arguments = raw["arguments"] if isinstance(raw["arguments"], dict) else {}
            parts = (raw.get("result") or {}).get("content") or raw.get("contentItems") or ()
            output = (raw.get("error") or {}).get("message") or "\n".join(
                part.get("text", "") for part in parts
            )
            name = f"{raw.get('server', '')} {raw['tool']}".strip()
            return tools.call(call_id, name, arguments).but(output=tidy_output(output))
        case "collabAgentToolCall":
            prompt = raw.get("prompt") or ""
            text = one_line(prompt or raw["tool"])
            return ToolCall(
                call_id=call_id, name="Agent", action="delegate", text=text, detail=prompt
            )
        case kind if kind in _TOOLS:
            return tools.call(call_id, kind, raw).but(detail="")
    return None


def events_of(raw: Json, directory: str, task_id: str | None) -> Iterator[Event]:
    if (item := item_of(raw, directory)) and (item.text.strip() or item.kind == "tool"):
        yield within(task_id, ItemReported(item, raw["id"]))
    match raw:
        case {"type": "subAgentActivity", "kind": "started", "agentThreadId": child}:
            yield TaskChanged(child, None, raw["agentPath"], task_id, in_background=True)
        case {"type": "collabAgentToolCall", "tool": "spawnAgent", "receiverThreadIds": children}:
            for child in children:
                title = one_line(raw.get("prompt") or "", 80)
                yield TaskChanged(child, None, title, task_id, in_background=True)
