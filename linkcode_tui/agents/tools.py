"""Tool calls as items and as permission requests, for agents whose tools take named arguments."""

import json
import os
import re
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from linkcode_tui.model.approvals.requests import (
    ALLOW_ONCE,
    DENY,
    DENY_AND_EXPLAIN,
    Access,
    Question,
    Request,
)
from linkcode_tui.model.approvals.shell import unwrap
from linkcode_tui.model.conversation.diffs import diff_texts
from linkcode_tui.model.conversation.items import FileDiff, ToolAction, ToolCall
from linkcode_tui.model.text import joined_lines, one_line, path_within, shorten
from linkcode_tui.wire.lines import Json

PREVIEW_LIMIT = 16 << 20
_CHOICES = (ALLOW_ONCE, DENY, DENY_AND_EXPLAIN)
# Parsers disagree on the host of a less plain address, such as `https://a.example\@b.example`.
_SITE = re.compile(r"(?:https://|(?=http://))((?:http://)?[a-z0-9.-]+(?::[0-9]+)?)(?:[/?#]|\Z)")


class Tool(NamedTuple):
    """How the calls of one of an agent's tools are shown and judged."""

    label: str
    action: ToolAction = "other"
    target: str = ""
    """The argument that says what it acts on."""


def as_text(arguments: object) -> str:
    return json.dumps(arguments, indent=2, ensure_ascii=False) if arguments else ""


def command_request(command: str, tool: str = "Run") -> Request:
    access = Access(tool=tool, subject=command, is_command=True)
    title = "Run this command?"
    return Request(title=title, summary=command, command=command, choices=_CHOICES, access=access)


def run_in(place: str, request: Request, directory: str) -> Request:
    """A command means something else in another folder, so a rule for it names that folder."""
    real = os.path.normpath(os.path.join(directory, place))
    if real == directory:
        return request
    access = request.access
    return request.but(
        directory=real,
        reason=joined_lines(request.reason, f"It would run in {place}."),
        access=access and access.but(tool=f"{access.tool} in {place}"),
    )


def edit_request(paths: Iterable[str], diffs: Iterable[FileDiff]) -> Request:
    named = ", ".join(paths)
    return Request(
        title="Make this edit?",
        summary=f"Edit {named}",
        diffs=tuple(diffs),
        choices=_CHOICES,
        access=Access(tool="edits to", subject=named),
    )


def edited_path(path: str, directory: str) -> str:
    """With the file that would really change, if a link leads to another."""
    spelled = os.path.join(directory, path)
    shown, real = path_within(path, directory), os.path.realpath(spelled)
    if real == os.path.normpath(spelled):
        return shown
    return f"{shown} (a link to {path_within(real, directory)})"


def other_request(label: str, subject: str, detail: str) -> Request:
    # A subject that is missing, or that only introduces the arguments, does not say what the call
    # acts on. One tool may both read a table and drop it, so its rule then names the arguments.
    arguments = detail.removeprefix(subject).strip() if detail.startswith(subject) else None
    return Request(
        title=f"Allow {label}?",
        summary=f"{label} {subject or detail}".strip(),
        detail=detail or subject,
        choices=_CHOICES,
        access=Access(tool=label, subject=subject, arguments=arguments),
    )


def question_request(questions: Iterable[Question]) -> Request:
    asked = tuple(questions)
    summary = "\n".join(
        f"{question.text} ({' / '.join(option.label for option in question.options)})"
        for question in asked
    )
    return Request(kind="question", title="Question", summary=summary, questions=asked)


class Toolbox:
    """One agent's tools, as used in one directory."""

    def __init__(self, tools: Mapping[str, Tool], directory: str) -> None:
        self._tools = tools
        self._directory = directory

    def __getitem__(self, name: str) -> Tool:
        return self._tools.get(name) or Tool(name.removeprefix("mcp__").replace("__", " "))

    def target(self, name: str, arguments: Json) -> str:
        return str(arguments.get(self[name].target, ""))

    def call(self, call_id: str, name: str, arguments: Json) -> ToolCall:
        tool, target = self[name], self.target(name, arguments)
        text, detail = target, as_text(arguments)
        match tool.action, arguments:
            case "run", _:
                text, detail = unwrap(target, self._directory), target
            case (("read" | "edit"), _):
                text, detail = path_within(target, self._directory), ""
            case "delegate", {"prompt": str(prompt)}:
                detail = prompt
            case _, {"questions": [{"question": str(question)}, *_]}:
                text, detail = question, ""
            case _, {"plan": _}:
                detail = ""
            case _ if name not in self._tools and arguments:
                text = json.dumps(arguments, ensure_ascii=False)
        return ToolCall(
            call_id=call_id,
            name=tool.label,
            action=tool.action,
            text=one_line(text),
            detail=shorten(detail),
            started_at=time.time(),
        )

    def request(self, name: str, arguments: Json) -> Request:
        """Blocks, since an edit is previewed against the file."""
        tool, target = self[name], self.target(name, arguments)
        request = other_request(tool.label, target, as_text(arguments))
        match tool.action:
            case "run" if target:
                return command_request(target)
            case "edit":
                diff = self.preview(target, arguments)
                paths = [edited_path(target, self._directory)]
                edit = edit_request(paths, [diff] if diff else [])
                return edit if diff else edit.but(detail=request.detail)
            case "fetch" if site := _SITE.match(target.lower()):
                return request.but(access=Access(tool="fetching from", subject=site[1]))
            case "search" if folder := arguments.get("path"):
                # A pattern for file names can lead out of the folder.
                leads_out = ".." in target or target.startswith(("/", "~"))
                subject = f"{folder} for {target}" if leads_out and target != folder else folder
                return request.but(access=Access(tool="searching in", subject=subject))
        return request

    def preview(self, path: str, arguments: Json) -> FileDiff | None:
        """The change that an edit would make, or None if a diff cannot show it. Blocks."""
        file = Path(self._directory, path)
        try:
            if file.exists() and (not file.is_file() or file.stat().st_size > PREVIEW_LIMIT):
                return None
            new = old = file.read_text("utf-8", "replace") if file.exists() else ""
        except OSError:
            return None
        for edit in arguments.get("edits") or [arguments]:
            match edit:
                case {"content": str(new)}:
                    pass
                case {"old_string": str(was), "new_string": str(now)} | {
                    "oldText": str(was),
                    "newText": str(now),
                } if was in new:
                    new = new.replace(was, now, -1 if edit.get("replace_all") else 1)
                case _:
                    return None
        return diff_texts(edited_path(str(file), self._directory), old, new)
