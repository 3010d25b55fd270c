"""The prompts for an agent's permission requests, questions and plans."""

import re
from collections.abc import Sequence

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.approvals.requests import Answer, Question, Request
from linkcode_tui.model.text import exact, exact_path, one_line, shorten
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.choices import GuardedDialog
from linkcode_tui.ui.dialogs.pattern import PatternPrompt
from linkcode_tui.ui.dialogs.picker import TextPrompt
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain
from linkcode_tui.ui.widgets.transcript.items import (
    MarkdownBlocks,
    command_blocks,
    diff_blocks,
    verbatim,
)

OWN_ANSWER = "Something else…"
# An agent may quote all of a long command in its reason.
LONGEST_REASON = 600

_LINE_END = re.compile("\r$", re.MULTILINE)


class RequestDialog(GuardedDialog):
    """The prompt for one request, or for one of its questions."""

    def __init__(
        self,
        stack: DialogStack,
        ref: ThreadRef,
        request: Request,
        title: str,
        blocks: Sequence[Block],
        labels: Sequence[str],
        *,
        multiple: bool = False,
    ) -> None:
        super().__init__(stack, title, blocks, labels, multiple=multiple)
        self._ref = ref
        self._request = request
        self._question = title

    def follow(self) -> None:
        """Keep the count right, and close if it was answered elsewhere or has expired."""
        thread = self._ref.thread
        pending = [request.id for request in thread.requests]
        if self._request.id not in pending or not self._ref.mirror.online:
            self.close(None)
            return
        heading = f"! {exact_path(self._question)} · {one_line(thread.title, 32)}"
        if len(pending) > 1:
            heading += f", {pending.index(self._request.id) + 1} of {len(pending)}"
        if heading != self.title:
            self.title = heading
            self.set_heading(heading)


def _asker(request: Request) -> list[Block]:
    asker = exact_path(request.asker)
    return [Plain(f"Asked by the subagent: {asker}", "accent")] if asker else []


def request_blocks(ref: ThreadRef, request: Request) -> list[Block]:
    if request.kind == "plan":
        return MarkdownBlocks().of(request.detail)
    blocks = [*_asker(request), *command_blocks(exact(request.command))]
    blocks += verbatim(exact(request.detail))
    for diff in request.diffs:
        blocks += [
            *verbatim(f"{exact_path(diff.path)}  +{diff.added} -{diff.removed}", "strong"),
            *diff_blocks(diff.but(hunks=exact(_LINE_END.sub("", diff.hunks)))),
        ]
    machine = f" on {ref.mirror.name}" if ref.mirror.name else ""
    place = exact_path(ref.mirror.short(request.directory or ref.thread.directory))
    blocks.append(Plain(f"in {place}{machine}", "muted"))
    reason = exact(shorten(request.reason, LONGEST_REASON))
    return [*blocks, *verbatim(reason, "warning", at_words=True)]


async def _reply(
    stack: DialogStack, ref: ThreadRef, request: Request, title: str, question: Question
) -> str | None:
    blocks = [*_asker(request), *verbatim(question.text, "strong", at_words=True)]
    for option in question.options:
        if option.description not in ("", option.label):
            blocks.append(Plain(f"{option.label}: {option.description}", "muted", "• "))
    labels = [*(option.label for option in question.options), OWN_ANSWER]
    dialog = RequestDialog(stack, ref, request, title, blocks, labels, multiple=question.multiple)
    if (chosen := await dialog.show()) is None:
        return None
    replies = [labels[position] for position in chosen]
    if chosen[-1] == len(labels) - 1:
        if not (typed := await TextPrompt(stack, "Your answer", note=question.text).show()):
            return None
        replies[-1] = typed
    return ", ".join(replies)


async def ask(stack: DialogStack, ref: ThreadRef, request: Request) -> Answer | None:
    if questions := request.questions:
        replies = []
        for number, question in enumerate(questions, 1):
            title = f"Question {number} of {len(questions)}" if len(questions) > 1 else "Question"
            if (reply := await _reply(stack, ref, request, title, question)) is None:
                return None
            replies.append(reply)
        return Answer(decision="allow", replies=tuple(replies))
    choices = [*request.choices, *request.rule_choices]
    labels, blocks = [exact_path(choice.label) for choice in choices], request_blocks(ref, request)
    while chosen := await RequestDialog(stack, ref, request, request.title, blocks, labels).show():
        choice = choices[chosen[0]]
        if choice.takes_message:
            message = await TextPrompt(stack, "Tell the agent why").show()
            return None if message is None else Answer(decision=choice.decision, message=message)
        if not choice.edits_pattern:
            return Answer(decision=choice.decision, pattern=choice.pattern)
        if pattern := await PatternPrompt(stack, request.command, choice.pattern or "").show():
            return Answer(decision=choice.decision, pattern=pattern)
    return None
