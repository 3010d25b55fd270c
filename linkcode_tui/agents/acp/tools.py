"""ACP tool calls as items and as permission requests."""

import json
import shlex
import time

from linkcode_tui.model.approvals.requests import Access, Choice, Request
from linkcode_tui.model.approvals.shell import unwrap
from linkcode_tui.model.conversation.diffs import diff_texts
from linkcode_tui.model.conversation.items import ToolAction, ToolCall, ToolStatus
from linkcode_tui.model.text import one_line, path_within, shorten, tidy_output
from linkcode_tui.wire.lines import Json

_KINDS: dict[str, tuple[str, ToolAction]] = {
    "read": ("Read", "read"),
    "edit": ("Edit", "edit"),
    "delete": ("Delete", "edit"),
    "move": ("Move", "edit"),
    "search": ("Search", "search"),
    "execute": ("Run", "run"),
    "fetch": ("Fetch", "fetch"),
    "think": ("Think", "other"),
}
_STATUSES: dict[str, ToolStatus] = {"completed": "done", "failed": "failed"}


def text_of(content: Json) -> str:
    match content:
        case {"text": str(text)} | {"resource": {"text": str(text)}} | {"uri": str(text)}:
            return text
    return f"[{content.get('type')}]"


class Call:
    """One tool call, built up from updates that carry only the fields that changed."""

    def __init__(self, call_id: str, directory: str) -> None:
        self._directory = directory
        self._fields: Json = {}
        self.item = ToolCall(call_id=call_id, name="Tool", started_at=time.time())
        self.denied = False

    def update(self, update: Json) -> ToolCall:
        self._fields |= {key: value for key, value in update.items() if value is not None}
        name, action = _KINDS.get(self._fields.get("kind", ""), ("Tool", "other"))
        text = unwrap(self._command, self._directory) or self._title.removeprefix(f"{name} ")
        status = _STATUSES.get(self._fields.get("status", ""), "running")
        self.item = self.item.but(
            name=name,
            action=action,
            text=one_line(text),
            detail=shorten(self._command or self._input),
            status="denied" if self.denied else status,
        )
        if (content := update.get("content")) is not None:
            texts = (text_of(part["content"]) for part in content if part["type"] == "content")
            diffs = tuple(
                diff_texts(
                    path_within(part["path"], self._directory),
                    part.get("oldText") or "",
                    part["newText"],
                )
                for part in content
                if part["type"] == "diff"
            )
            output = tidy_output("\n".join(texts))
            self.item = self.item.but(output=output, diffs=diffs or self.item.diffs)
        return self.item

    def request(self, choices: tuple[Choice, ...]) -> Request:
        item = self.item
        if command := self._command:
            # What else the input holds, such as another directory, is part of what is approved.
            rest = {
                key: value
                for key, value in self._fields["rawInput"].items()
                if key not in ("command", "description", "timeout") and value != self._directory
            }
            detail = json.dumps(rest, indent=2, ensure_ascii=False) if rest else ""
            access = Access(tool=f"Run {detail}".strip(), subject=command, is_command=True)
            title = "Run this command?"
        else:
            detail = "\n".join(filter(None, [self._title, "" if item.diffs else self._input]))
            subject = " ".join(diff.path for diff in item.diffs) or " ".join(detail.split())
            access = Access(tool=item.name, subject=subject)
            title = "Run this command?" if item.action == "run" else "Allow this?"
        return Request(
            title=title,
            summary=command or detail,
            call_id=item.call_id,
            command=command,
            detail=detail,
            diffs=item.diffs,
            choices=choices,
            access=access if access.subject else None,
        )

    @property
    def _title(self) -> str:
        return str(self._fields.get("title", ""))

    @property
    def _input(self) -> str:
        raw = self._fields.get("rawInput")
        return json.dumps(raw, indent=2, ensure_ascii=False) if raw else ""

    @property
    def _command(self) -> str:
        match self._fields:
            case {"kind": "execute", "rawInput": {"command": str(command)}}:
                return command
            case {"kind": "execute", "rawInput": {"command": list(words)}}:
                return shlex.join(map(str, words))
        return ""
