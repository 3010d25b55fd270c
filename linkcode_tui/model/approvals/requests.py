"""What an agent can ask of the user, and the answers."""

import time
import uuid
from typing import Literal

from pydantic import Field

from linkcode_tui.model.base import Value
from linkcode_tui.model.conversation.items import FileDiff
from linkcode_tui.model.errors import LinkCodeError

Decision = Literal["allow", "always", "accept-edits", "deny"]


class Access(Value):
    """What a permission is for, in the terms that always-allow rules match."""

    tool: str
    subject: str = ""
    is_command: bool = False
    arguments: str | None = None
    """All of them, for a tool of which LinkCode cannot tell what it acts on."""


class Choice(Value):
    decision: Decision
    label: str
    takes_message: bool = False
    pattern: str | None = None
    """The rule to save, if it is not simply the one on offer."""
    edits_pattern: bool = False


class Option(Value):
    label: str
    description: str = ""


class Question(Value):
    text: str
    options: tuple[Option, ...]
    multiple: bool = False


class Request(Value):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    kind: Literal["permission", "question", "plan"] = "permission"
    title: str
    summary: str
    """Exactly what an answer approves, such as the whole command."""
    call_id: str = ""
    task_id: str | None = None
    asker: str = ""
    """The subagent that asks, if it is not the agent itself."""
    command: str = ""
    directory: str | None = None
    """Where the command would run, if that is not the thread's directory."""
    detail: str = ""
    """The tool's input, or the plan as Markdown."""
    reason: str = ""
    diffs: tuple[FileDiff, ...] = ()
    questions: tuple[Question, ...] = ()
    choices: tuple[Choice, ...] = ()
    rule_choices: tuple[Choice, ...] = ()
    """Those with a pattern. They are kept apart, since an older client would not send it."""
    access: Access | None = None
    """None if no always-allow rule may answer this."""
    asked_at: float = Field(default_factory=time.time)


class Answer(Value):
    decision: Decision
    message: str = ""
    replies: tuple[str, ...] = ()
    """One for each question."""
    pattern: str | None = None
    """With `always`, the rule to save in place of the one on offer."""


ROUTINE_EDITS = Access(tool="edits to project files")
ALLOW_ONCE = Choice(decision="allow", label="Allow once")
DENY = Choice(decision="deny", label="Deny")
DENY_AND_EXPLAIN = Choice(decision="deny", label="Deny and say why", takes_message=True)


def check_answer(request: Request, answer: Answer) -> None:
    """Refuse an answer that the request did not offer. Denying is always possible."""
    if answer.pattern is not None and answer.decision != "always":
        raise LinkCodeError("A pattern is for a rule.", "Answer with always, or leave it out.")
    if answer.decision == "deny":
        return
    if request.questions:
        if len(answer.replies) != len(request.questions) or not all(answer.replies):
            raise LinkCodeError(
                f"This request has {len(request.questions)} question(s).",
                "Give one answer for each, in order.",
            )
    elif answer.decision not in (offered := [choice.decision for choice in request.choices]):
        raise LinkCodeError(
            f"This request does not offer {answer.decision}.",
            f"Answer with one of: {', '.join(dict.fromkeys(offered))}.",
        )
