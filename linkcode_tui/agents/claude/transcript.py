"""Claude Code's messages as conversation items, whether they are live or stored."""

import contextlib
import itertools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from linkcode_tui.agents.claude.todos import TODO_TOOLS, Todos
from linkcode_tui.agents.claude.tools import TOOLS, finish, with_diff
from linkcode_tui.agents.events import Event, ItemReported, TaskChanged, TextDelta, within
from linkcode_tui.agents.tools import Toolbox
from linkcode_tui.model.conversation.items import Item, Message, Notice, Todo, ToolCall
from linkcode_tui.model.conversation.tasks import TaskStatus
from linkcode_tui.model.text import OUTPUT_LIMIT, one_line, tidy_output
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.redaction import redacted

_INTERRUPTED = "The user doesn't want to proceed with this tool use"
_TASK_ENDS: dict[str, TaskStatus] = {"completed": "done", "failed": "failed"}


class Transcript:
    """Turns Claude Code's messages into events. A task has the id of the call that began it."""

    def __init__(
        self, directory: str, report: Callable[[Event], None], todos: Iterable[Todo] = ()
    ) -> None:
        self.tools = Toolbox(TOOLS, directory)
        self._report = report
        self._todos = Todos(todos)
        self._keys = (f"item-{number}" for number in itertools.count())
        self._streamed_key: str | None = None
        self._todos_key: str | None = None
        self._calls: dict[str, ToolCall] = {}
        self._subagents_edits: dict[str, Json] = {}
        self._todo_calls: dict[str, Json] = {}
        self._in_background: dict[str, ToolCall | None] = {}
        self._ended_tasks: set[str] = set()
        self._stopped_calls: set[str] = set()
        self.task_calls: dict[str, str] = {}
        """From Claude Code's own id for a task to ours."""
        self.denied: set[str] = set()
        """Calls that were refused, which Claude Code reports like any failure."""

    def streamed(self, event: Json) -> None:
        match event:
            case {"delta": {"type": "text_delta", "text": text}} if self._streamed_key:
                self._report(TextDelta(self._streamed_key, "assistant", text))
            case {"delta": {"type": "thinking_delta", "thinking": text}} if self._streamed_key:
                self._report(TextDelta(self._streamed_key, "thinking", text))
            case {"content_block": {"type": "text" | "thinking"}}:
                self._streamed_key = next(self._keys)
            case {"content_block": {"type": "tool_use", "id": call_id, "name": tool}}:
                # A long input takes a while to arrive, so show the call at once.
                if tool not in (*TODO_TOOLS, "ExitPlanMode"):
                    self._called(call_id, tool, {}, None)
            case {"type": "content_block_stop"}:
                self._streamed_key = None

    def assistant(self, blocks: Iterable[Json], task_id: str | None) -> None:
        key = None if task_id else self._streamed_key
        for block in blocks:
            match block:
                case {"id": str(call_id), "name": str(tool), "input": dict(arguments)}:
                    self._called(call_id, tool, arguments, task_id)
                case {"text": str(text)} if text.strip():
                    self.show(Message(kind="assistant", text=text), task_id, key)
                case {"thinking": str(text)} if text.strip():
                    self.show(Message(kind="thinking", text=text), task_id, key)

    def results(self, blocks: Iterable[Json], extra: Any, task_id: str | None) -> None:
        for block in blocks:
            if call_id := block.get("tool_use_id"):
                self._returned(call_id, block, extra, task_id)

    def show(self, item: Item, task_id: str | None, key: str | None = None) -> None:
        if not task_id:
            self._todos_key = None
        self._report(within(task_id, ItemReported(item, key)))

    def task_began(self, call_id: str, title: str, in_background: bool) -> None:
        if call_id not in self._ended_tasks:
            if in_background:
                self._in_background.setdefault(call_id, self._calls.get(call_id))
            self._report(
                TaskChanged(call_id, "running", one_line(title), in_background=in_background)
            )

    def task_ended(
        self, call_id: str, status: str, summary: str, output: str | None = None
    ) -> None:
        if call_id not in self._in_background:
            if status == "stopped" and call_id in self._calls:
                self._stopped_calls.add(call_id)
            return
        self._ended_tasks.add(call_id)
        ending = _TASK_ENDS.get(status, "stopped")
        if (call := self._in_background.pop(call_id)) and call.action == "run":
            outcome = "cancelled" if ending == "stopped" else ending
            self.show(call.but(status=outcome, output=_tail(output), by_user=True), call_id)
        self._report(TaskChanged(call_id, ending))
        self.show(Notice(text=f"Background task {status}.", hint=one_line(summary)), None)

    def _called(self, call_id: str, tool: str, arguments: Json, task_id: str | None) -> None:
        if tool in TODO_TOOLS:
            if not task_id:
                self._todo_calls[call_id] = arguments
            return
        if tool == "ExitPlanMode" and (plan := arguments.get("plan")):
            self.show(Message(kind="plan", text=plan), task_id)
        call = self._calls[call_id] = self.tools.call(call_id, tool, arguments)
        self.show(call, task_id, call_id)
        if task_id and call.action == "edit":
            self._subagents_edits[call_id] = arguments
        if call.action == "delegate" and arguments:
            self._report(TaskChanged(call_id, "running", call.text, task_id))
            self.show(Message(kind="user", text=call.detail), call_id)

    def _returned(self, call_id: str, block: Json, extra: Any, task_id: str | None) -> None:
        failed = bool(block.get("is_error"))
        if (arguments := self._todo_calls.pop(call_id, None)) is not None and not failed:
            # Changes in a row update one list instead of each adding their own.
            self._todos_key = self._todos_key or next(self._keys)
            self._report(ItemReported(self._todos.after(arguments, extra), self._todos_key))
        elif call_id in self._calls:
            call = finish(self._calls[call_id], block.get("content"), failed, extra)
            if (edit := self._subagents_edits.pop(call_id, None)) and not failed and not call.diffs:
                call = with_diff(call, edit)
            if call_id in self.denied:
                call = call.but(status="denied")
            elif failed and call.output.startswith(_INTERRUPTED):
                call = call.but(status="cancelled", output="")
            self._report(within(task_id, ItemReported(call, call_id)))
            if call.result == "in background":
                self.task_began(call_id, call.text, in_background=True)
            elif call.action == "delegate" and call_id not in self._in_background:
                ending: TaskStatus = "failed" if failed else "done"
                was_stopped = call_id in self._stopped_calls
                self._report(TaskChanged(call_id, "stopped" if was_stopped else ending))
            del self._calls[call_id]
        self.denied.discard(call_id)


def _tail(file: str | None) -> str:
    with contextlib.suppress(OSError), Path(file or "").open("rb") as output:
        output.seek(max(0, output.seek(0, 2) - OUTPUT_LIMIT))
        return tidy_output(redacted(output.read().decode(errors="replace")))
    return ""
