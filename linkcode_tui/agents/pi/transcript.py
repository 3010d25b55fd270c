"""Pi's messages, which have one shape live and in its session files."""

import re
from collections.abc import Callable

from linkcode_tui.agents.events import Event, ItemReported, TextDelta
from linkcode_tui.agents.tools import Tool, Toolbox
from linkcode_tui.model.conversation.diffs import diff_from_patch, diff_texts
from linkcode_tui.model.conversation.items import FileDiff, Message, ToolCall
from linkcode_tui.model.text import tidy_output
from linkcode_tui.wire.lines import Json

_TOOLS = {
    "bash": Tool("Run", "run", "command"),
    "read": Tool("Read", "read", "path"),
    "write": Tool("Write", "edit", "path"),
    "edit": Tool("Edit", "edit", "path"),
    "grep": Tool("Search", "search", "pattern"),
    "find": Tool("Find", "search", "pattern"),
    "ls": Tool("List", "search", "path"),
}
_EXIT = re.compile(r"\s*Command exited with code (\d+)$")


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or f"[{part['type']}]" for part in content)


class Transcript:
    """Turns Pi's messages into events, whether they are live or stored."""

    def __init__(self, directory: str, report: Callable[[Event], None]) -> None:
        self.tools = Toolbox(_TOOLS, directory)
        self._report = report
        self._messages = 0
        self._calls: dict[str, ToolCall] = {}
        self.writes: dict[str, FileDiff] = {}
        """Pi gives no diff for a write, so each one's is kept from before it happens."""
        self.denied: set[str] = set()

    def streamed(self, event: Json) -> None:
        if event["type"] in ("text_delta", "thinking_delta"):
            key = f"{self._messages}-{event['contentIndex']}"
            is_text = event["type"] == "text_delta"
            self._report(TextDelta(key, "assistant" if is_text else "thinking", event["delta"]))

    def progressed(self, call_id: str, partial: Json) -> None:
        if call := self._calls.get(call_id):
            self._report(
                ItemReported(call.but(output=tidy_output(text_of(partial["content"]))), call_id)
            )

    def message(self, message: Json) -> None:
        if message["role"] == "toolResult":
            self._returned(message)
        elif message["role"] == "assistant":
            for index, block in enumerate(message["content"]):
                self._block(block, f"{self._messages}-{index}")
            self._messages += 1

    def _block(self, block: Json, key: str) -> None:
        match block:
            case {"type": "text", "text": str(text)} if text.strip():
                self._report(ItemReported(Message(kind="assistant", text=text), key))
            case {"type": "thinking", "thinking": str(text)} if text.strip():
                self._report(ItemReported(Message(kind="thinking", text=text), key))
            case {"type": "toolCall", "id": call_id, "name": name, "arguments": arguments}:
                call = self._calls[call_id] = self.tools.call(call_id, name, arguments)
                if name == "write":
                    self.writes[call_id] = diff_texts(call.text, "", arguments.get("content", ""))
                self._report(ItemReported(call, call_id))

    def _returned(self, result: Json) -> None:
        call_id = result["toolCallId"]
        if (call := self._calls.pop(call_id, None)) is None:
            return
        output, diff = tidy_output(text_of(result["content"])), self.writes.pop(call_id, None)
        if patch := (result.get("details") or {}).get("patch"):
            diff = diff_from_patch(call.text, patch)
        if call_id in self.denied:
            call = call.but(status="denied", output=output)
        elif not result.get("isError"):
            shown = {"diffs": (diff,)} if diff else {"output": output.removeprefix("(no output)")}
            call = call.but(status="done", **shown)
        elif exit_code := _EXIT.search(output):
            call = call.but(
                status="failed", result=f"exit {exit_code[1]}", output=output[: exit_code.start()]
            )
        else:
            call = call.but(
                status="cancelled" if output.endswith("aborted") else "failed", output=output
            )
        self._report(ItemReported(call, call_id))
