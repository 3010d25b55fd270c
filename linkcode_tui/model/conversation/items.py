"""What a conversation is made of. Items are numbered from 0 within their thread."""

from typing import Annotated, Literal

from pydantic import Field

from linkcode_tui.model.base import Value

ToolAction = Literal["read", "edit", "run", "search", "fetch", "delegate", "other"]
ToolStatus = Literal["running", "done", "failed", "denied", "cancelled"]
TodoStatus = Literal["pending", "in_progress", "completed"]


class Message(Value):
    """Prose. Everything but the user's own words is Markdown."""

    kind: Literal["user", "assistant", "thinking", "plan"]
    text: str


class FileDiff(Value):
    path: str
    hunks: str
    """Unified diff text from the first `@@` on."""
    added: int
    removed: int


class ToolCall(Value):
    kind: Literal["tool"] = "tool"
    call_id: str
    name: str
    action: ToolAction = "other"
    text: str = ""
    """What it acts on, in one line."""
    detail: str = ""
    """The whole command or input."""
    status: ToolStatus = "running"
    result: str = ""
    """The outcome in a word or two, such as `exit 1`."""
    output: str = ""
    diffs: tuple[FileDiff, ...] = ()
    by_user: bool = False
    """A `!` command, whose output is what the user came for."""
    started_at: float = 0


class Todo(Value):
    id: str = ""
    text: str
    status: TodoStatus = "pending"


class TodoList(Value):
    kind: Literal["todos"] = "todos"
    text: str = "To do"
    entries: tuple[Todo, ...]


class Notice(Value):
    """Something that happened to the conversation, told by LinkCode."""

    kind: Literal["notice", "error", "compaction"] = "notice"
    text: str
    hint: str = ""


Item = Annotated[Message | ToolCall | TodoList | Notice, Field(discriminator="kind")]
