"""Claude Code's messages as conversation items."""

import itertools
from collections.abc import Callable
from typing import Any

from claude_agent_sdk import (
    AssistantMessage,
    StreamEvent,
    TextBlock,
    ThinkingBlock,
    ToolResultBlock,
    ToolUseBlock,
    UserMessage,
)

from linkcode_tui.agents.base import Launch
from linkcode_tui.agents.claude import tools
from linkcode_tui.agents.claude.todos import TODO_TOOLS, Todos
from linkcode_tui.agents.events import Event, ItemReported, TextDelta
from linkcode_tui.model.items import Item, Message, ToolCall
from linkcode_tui.wire.lines import Json

_INTERRUPTED = "The user doesn't want to proceed with this tool use"


class Transcript:
    def __init__(self, launch: Launch, report: Callable[[Event], None]) -> None:
        self._directory = launch.directory
        self._report = report
        self._todos = Todos(launch.todos)
        self._keys = (f"item-{number}" for number in itertools.count())
        self._streamed_key: str | None = None
        self._todos_key: str | None = None
        self._calls: dict[str, ToolCall] = {}
        self._todo_calls: dict[str, Json] = {}
        self.denied: set[str] = set()
        """Calls that were refused, which Claude Code reports like any failure."""

    def streamed(self, message: StreamEvent) -> None:
        if message.parent_tool_use_id:
            return
        match message.event:
            case {"delta": {"type": "text_delta", "text": text}} if self._streamed_key:
                self._report(TextDelta(self._streamed_key, "assistant", text))
            case {"delta": {"type": "thinking_delta", "thinking": text}} if self._streamed_key:
                self._report(TextDelta(self._streamed_key, "thinking", text))
            case {"content_block": {"type": "text" | "thinking"}}:
                self._streamed_key = next(self._keys)
            case {"content_block": {"type": "tool_use", "id": call_id, "name": tool}}:
                # A long input takes a while to arrive, so show the call at once.
                if tool not in (*TODO_TOOLS, "ExitPlanMode"):
                    self._called(ToolUseBlock(call_id, tool, {}), None)
            case {"type": "content_block_stop"}:
                self._streamed_key = None

    def assistant(self, message: AssistantMessage) -> None:
        parent_id = message.parent_tool_use_id
        for block in message.content:
            match block:
                case ToolUseBlock():
                    self._called(block, parent_id)
                case TextBlock(text=text) if text.strip() and not parent_id:
                    self._show(Message(kind="assistant", text=text), self._streamed_key)
                case ThinkingBlock(thinking=text) if text.strip() and not parent_id:
                    self._show(Message(kind="thinking", text=text), self._streamed_key)

    def user(self, message: UserMessage) -> None:
        for block in message.content if isinstance(message.content, list) else ():
            if isinstance(block, ToolResultBlock):
                self._returned(block, message.tool_use_result)

    def _show(self, item: Item, key: str | None) -> None:
        self._todos_key = None
        self._report(ItemReported(item, key))

    def _called(self, block: ToolUseBlock, parent_id: str | None) -> None:
        if block.name in TODO_TOOLS:
            if not parent_id:
                self._todo_calls[block.id] = block.input
            return
        if block.name == "ExitPlanMode" and (plan := block.input.get("plan")):
            self._show(Message(kind="plan", text=plan), None)
        call = tools.tool_call(block.id, block.name, block.input, self._directory, parent_id)
        self._calls[block.id] = call
        self._show(call, block.id)

    def _returned(self, block: ToolResultBlock, extra: Any) -> None:
        call_id = block.tool_use_id
        if (arguments := self._todo_calls.pop(call_id, None)) is not None and not block.is_error:
            # Changes in a row update one list instead of each adding their own.
            self._todos_key = self._todos_key or next(self._keys)
            self._report(ItemReported(self._todos.after(arguments, extra), self._todos_key))
        elif call := self._calls.pop(call_id, None):
            call = tools.finish(call, block.content, bool(block.is_error), extra)
            if call_id in self.denied:
                call = call.but(status="denied")
            elif call.status == "failed" and call.output.startswith(_INTERRUPTED):
                call = call.but(status="cancelled", output="")
            self._report(ItemReported(call, call_id))
        self.denied.discard(call_id)
