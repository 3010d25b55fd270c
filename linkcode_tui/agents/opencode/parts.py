"""OpenCode's message parts, which have one shape live and in its database."""

from collections.abc import Iterator

from linkcode_tui.agents.events import Event, ItemReported, TaskChanged, within
from linkcode_tui.agents.opencode.rules import unmarked
from linkcode_tui.agents.tools import Tool, Toolbox
from linkcode_tui.model.conversation.diffs import diff_from_patch, diff_texts
from linkcode_tui.model.conversation.items import (
    FileDiff,
    Item,
    Message,
    Notice,
    Todo,
    TodoList,
    TodoStatus,
    ToolCall,
    ToolStatus,
)
from linkcode_tui.model.conversation.tasks import TaskStatus
from linkcode_tui.model.text import path_within, tidy_output
from linkcode_tui.wire.lines import Json

TOOLS = {
    "bash": Tool("Run", "run", "command"),
    "read": Tool("Read", "read", "filePath"),
    "write": Tool("Write", "edit", "filePath"),
    "edit": Tool("Edit", "edit", "filePath"),
    "apply_patch": Tool("Edit", "edit"),
    "glob": Tool("Find", "search", "pattern"),
    "grep": Tool("Search", "search", "pattern"),
    "websearch": Tool("Search", "search", "query"),
    "webfetch": Tool("Fetch", "fetch", "url"),
    "task": Tool("Agent", "delegate", "description"),
    "skill": Tool("Skill", "other", "name"),
    "question": Tool("Ask"),
}
_CUT_OFF = "User aborted the command"
# OpenCode passes on whatever word the model chose.
_TODO_STATES: dict[str, TodoStatus] = {"in_progress": "in_progress", "completed": "completed"}
_TASK_STATES: dict[ToolStatus, TaskStatus] = {
    "running": "running",
    "done": "done",
    "cancelled": "stopped",
}


def diffs_of(metadata: Json, directory: str) -> tuple[FileDiff, ...]:
    def diff(file: Json) -> FileDiff:
        path = path_within(file["filePath"], directory)
        if moved := file.get("movePath"):
            path += f" → {path_within(moved, directory)}"
        elif file.get("type") == "delete":
            path += " (deleted)"
        return diff_from_patch(path, file.get("patch") or file.get("diff") or "")

    if files := metadata.get("files"):
        return tuple(map(diff, files))
    path = metadata.get("filepath") or (metadata.get("filediff") or {}).get("file", "")
    return (diff({"filePath": path, "diff": metadata["diff"]}),) if metadata.get("diff") else ()


def is_aborted(state: Json) -> bool:
    """Whether a tool call was cut off. OpenCode still calls such a command completed."""
    error, output = state.get("error") or "", state.get("output") or ""
    return "abort" in error.lower() or error == "Task cancelled" or _CUT_OFF in output[-200:]


def _call(part: Json, directory: str) -> ToolCall:
    state = part["state"]
    arguments, metadata = state.get("input") or {}, state.get("metadata") or {}
    if isinstance(command := arguments.get("command"), str):
        arguments = arguments | {"command": unmarked(command)}
    call = Toolbox(TOOLS, directory).call(part["callID"], part["tool"], arguments)
    if started := (state.get("time") or {}).get("start"):
        call = call.but(started_at=started / 1000)
    output = tidy_output(metadata.get("output", state.get("output")) or "")
    output = output.removeprefix("(no output)")
    if state["status"] == "error":
        if "rejected permission" in state["error"] or "specified a rule" in state["error"]:
            return call.but(status="denied")
        if is_aborted(state):
            return call.but(status="cancelled")
        return call.but(status="failed", output=tidy_output(state["error"]))
    if state["status"] != "completed":
        return call.but(output=output)
    if is_aborted(state):
        return call.but(status="cancelled", output=output)
    if metadata.get("exit"):  # OpenCode calls a failed command completed too.
        return call.but(status="failed", result=f"exit {metadata['exit']}", output=output)
    if call.action != "edit":
        return call.but(status="done", output=output)
    diffs = diffs_of(metadata, directory) or (
        diff_texts(call.text, "", arguments.get("content", "")),
    )
    return call.but(status="done", diffs=diffs, text=call.text or ", ".join(d.path for d in diffs))


def _item(part: Json, role: str, directory: str) -> Item | None:
    match part:
        case {"type": "text", "text": str(text)} if text.strip() and not part.get("synthetic"):
            return Message(kind="user" if role == "user" else "assistant", text=text)
        case {"type": "reasoning", "text": str(text)} if text.strip():
            return Message(kind="thinking", text=text)
        case {"type": "compaction"}:
            return Notice(kind="compaction", text="Context compacted")
        case {"tool": "todowrite", "state": {"status": "completed", "input": {"todos": todos}}}:
            kept = (todo for todo in todos if todo["status"] != "cancelled")
            entries = (
                Todo(text=todo["content"], status=_TODO_STATES.get(todo["status"], "pending"))
                for todo in kept
            )
            return TodoList(entries=tuple(entries))
        case {"type": "tool", "tool": tool} if tool != "todowrite":
            return _call(part, directory)
    return None


def events_of(part: Json, role: str, directory: str, task_id: str | None) -> Iterator[Event]:
    if item := _item(part, role, directory):
        yield within(task_id, ItemReported(item, part["id"]))
    match part, item:
        case {
            "tool": "task",
            "state": {"metadata": {"sessionId": str(child)}} as state,
        }, ToolCall():
            title = state["input"].get("description")
            if state["metadata"].get("background"):  # Its own session tells when it ends.
                yield TaskChanged(child, None, title, task_id, in_background=True)
            else:
                yield TaskChanged(child, _TASK_STATES.get(item.status, "failed"), title, task_id)
