"""The prompts for an agent's permission requests, questions and plans."""

from collections.abc import Sequence
from weakref import WeakSet

from linkcode_tui.model.requests import Answer, Question, Request
from linkcode_tui.model.text import exact, exact_path, one_line
from linkcode_tui.ui.dialogs.choices import GuardedDialog
from linkcode_tui.ui.dialogs.picker import TextPrompt
from linkcode_tui.ui.link import ThreadRef
from linkcode_tui.ui.transcript.blocks import Block, Plain
from linkcode_tui.ui.transcript.items import MarkdownBlocks, command_blocks, diff_blocks, verbatim
from linkcode_tui.ui.window import Window

OWN_ANSWER = "Something else…"

_answering: WeakSet[Window] = WeakSet()


class RequestDialog(GuardedDialog):
    def __init__(
        self,
        window: Window,
        ref: ThreadRef,
        request: Request,
        title: str,
        blocks: Sequence[Block],
        labels: Sequence[str],
        *,
        multiple: bool = False,
    ) -> None:
        super().__init__(window, title, blocks, labels, multiple=multiple)
        self._ref = ref
        self._request = request
        self._question = title

    def follow_thread(self) -> None:
        """Keep the count right, and close if it was answered elsewhere or has expired."""
        thread = self._ref.thread
        pending = [request.id for request in thread.requests]
        if self._request.id not in pending or not self._ref.link.online:
            self.close(None)
            return
        heading = f"! {self._question} · {one_line(thread.title, 32)}"
        if len(pending) > 1:
            heading += f", {pending.index(self._request.id) + 1} of {len(pending)}"
        if heading != self.title:
            self.title = heading
            self.set_heading(heading)


def _asker(request: Request) -> list[Block]:
    return [Plain(f"Asked by the subagent: {request.asker}", "accent")] if request.asker else []


def _blocks(ref: ThreadRef, request: Request) -> list[Block]:
    if request.kind == "plan":
        return MarkdownBlocks().of(request.detail)
    blocks = [*_asker(request), *command_blocks(exact(request.command))]
    blocks += verbatim(exact(request.detail))
    for diff in request.diffs:
        blocks += [
            *verbatim(f"{exact_path(diff.path)}  +{diff.added} -{diff.removed}", "strong"),
            *diff_blocks(diff),
        ]
    machine = f" on {ref.link.name}" if ref.link.name else ""
    blocks.append(Plain(f"in {ref.link.short(ref.thread.directory)}{machine}", "muted"))
    return [*blocks, *verbatim(one_line(request.reason), "warning", at_words=True)]


async def _reply(
    window: Window, ref: ThreadRef, request: Request, title: str, question: Question
) -> str | None:
    blocks = [*_asker(request), *verbatim(question.text, "strong", at_words=True)]
    for option in question.options:
        if option.description not in ("", option.label):
            blocks.append(Plain(f"{option.label}: {option.description}", "muted", "• "))
    labels = [*(option.label for option in question.options), OWN_ANSWER]
    dialog = RequestDialog(window, ref, request, title, blocks, labels, multiple=question.multiple)
    if (chosen := await dialog.show()) is None:
        return None
    replies = [labels[position] for position in chosen]
    if chosen[-1] == len(labels) - 1:
        if not (typed := await TextPrompt(window, "Your answer", note=question.text).show()):
            return None
        replies[-1] = typed
    return ", ".join(replies)


async def _ask(window: Window, ref: ThreadRef, request: Request) -> Answer | None:
    if questions := request.questions:
        replies = []
        for number, question in enumerate(questions, 1):
            title = f"Question {number} of {len(questions)}" if len(questions) > 1 else "Question"
            if (reply := await _reply(window, ref, request, title, question)) is None:
                return None
            replies.append(reply)
        return Answer(decision="allow", replies=tuple(replies))
    labels = [choice.label for choice in request.choices]
    dialog = RequestDialog(window, ref, request, request.title, _blocks(ref, request), labels)
    if (chosen := await dialog.show()) is None:
        return None
    choice = request.choices[chosen[0]]
    message = await TextPrompt(window, "Tell the agent why").show() if choice.takes_message else ""
    return None if message is None else Answer(decision=choice.decision, message=message)


async def answer_requests(window: Window, ref: ThreadRef, *, unasked: bool = False) -> None:
    """Go through the thread's requests until none is left or the user puts one off."""
    is_busy = window.has_dialog or window.screen.composer.text
    if window in _answering or (unasked and is_busy) or window.current is not ref:
        return
    _answering.add(window)
    try:
        while window.current is ref and ref.link.online and ref.thread.requests:
            request = ref.thread.requests[0]
            if answer := await _ask(window, ref, request):
                await ref.environment.answer(request.id, answer)
                await ref.link.catch_up()
            elif request in ref.thread.requests:
                return
            if window.has_dialog or (unasked and window.screen.composer.text):
                return
    finally:
        _answering.discard(window)
