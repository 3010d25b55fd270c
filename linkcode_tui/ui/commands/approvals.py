"""Requests, always-allow rules and trust."""

import time
from functools import partial
from weakref import WeakSet

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.approvals.requests import Request
from linkcode_tui.model.approvals.rules import Rule
from linkcode_tui.model.text import duration, exact, exact_path
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import command, thread_command
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.picker import Entry
from linkcode_tui.ui.dialogs.preview import PreviewPicker
from linkcode_tui.ui.dialogs.request import ask, request_blocks
from linkcode_tui.ui.widgets.transcript.blocks import Block, Divider, Plain
from linkcode_tui.ui.widgets.transcript.items import verbatim

_answering: WeakSet[Context] = WeakSet()


async def answer_requests(context: Context, ref: ThreadRef, *, unasked: bool = False) -> None:
    """Go through the thread's requests until none is left or the user puts one off."""
    view, composer, dialogs = context.view, context.panes.composer, context.dialogs
    is_busy = dialogs.is_open or composer.text
    if context in _answering or (unasked and is_busy) or view.current is not ref:
        return
    _answering.add(context)
    try:
        while view.current is ref and ref.mirror.online and ref.thread.requests:
            request = ref.thread.requests[0]
            if answer := await ask(dialogs, ref, request):
                await ref.environment.answer(request.id, answer)
                await ref.mirror.catch_up()
            elif request in ref.thread.requests:
                return
            if dialogs.is_open or (unasked and composer.text):
                return
    finally:
        _answering.discard(context)


def _waiting(context: Context) -> list[ThreadRef]:
    """Longest wait first."""
    refs = [
        ref for ref in context.mirrors.threads(lambda thread: thread.requests) if ref.mirror.online
    ]
    return sorted(refs, key=lambda ref: ref.thread.requests[0].asked_at)


def _none_waiting(context: Context) -> str | None:
    return None if _waiting(context) else "No thread is waiting."


async def _answer(context: Context, ref: ThreadRef) -> None:
    context.panes.focus_composer()
    if context.view.current is None or context.view.current.id != ref.id:
        await context.view.open(ref)
    if context.view.current:
        await answer_requests(context, context.view.current)


@command(
    "request.next", "Answer the thread that has waited longest", "ctrl+g", unavailable=_none_waiting
)
async def next_waiting(context: Context) -> None:
    """The open thread comes first, since its bar names this key."""
    waiting = _waiting(context)
    here = [ref for ref in waiting if context.view.current and ref.id == context.view.current.id]
    if waiting:
        await _answer(context, (here or waiting)[0])


@command("request.inbox", "Inbox: every pending request", "f8", unavailable=_none_waiting)
async def inbox(context: Context) -> None:
    pending = [(ref, request) for ref in _waiting(context) for request in ref.thread.requests]
    entries = [
        Entry(
            (ref, request),
            ref.thread.title,
            f"{ref.mirror.name}  {exact(request.summary[:1_000])}",
            duration(time.time() - request.asked_at),
        )
        for ref, request in sorted(pending, key=lambda pair: pair[1].asked_at)
    ]

    async def whole(pending: tuple[ThreadRef, Request]) -> list[Block]:
        ref, request = pending
        blocks = verbatim(request.summary) if request.questions else request_blocks(ref, request)
        return [Divider(exact_path(request.title)), *blocks]

    if chosen := await PreviewPicker(context.dialogs, "Inbox", entries, whole).show():
        await _answer(context, chosen[0])


@thread_command("rules.list", "Always-allow rules", needs="rules")
async def list_rules(context: Context, ref: ThreadRef) -> None:
    if not (rules := await ref.environment.rules(ref.id)):
        context.feedback.say(
            "Nothing is always allowed here. A permission prompt offers to add a rule."
        )
    while rules:
        entries = [Entry(rule, exact_path(rule.label), note=_scope(rule)) for rule in rules]
        picker = PreviewPicker(context.dialogs, "Always allowed", entries, _whole_rule)
        if (rule := await picker.show()) is None:
            return
        await choose_action(
            context.dialogs, exact_path(rule.label), _rule_actions(context, ref, rule)
        )
        rules = await ref.environment.rules(ref.id)


def _scope(rule: Rule) -> str:
    scope = "this thread" if rule.thread_id else "whole workspace"
    return f"asks once more, {scope}" if rule.is_dormant else scope


async def _whole_rule(rule: Rule) -> list[Block]:
    blocks = [Divider("Rule"), *verbatim(exact(rule.label))]
    if rule.is_dormant:
        note = "This is broader than LinkCode now offers. It covers nothing until you confirm it."
    elif rule.confirmed:
        note = "The * stands for any arguments at all."
    elif rule.prefix:
        note = "The * stands for paths in the project, and for options known to be harmless."
    else:
        return blocks
    return [*blocks, Plain(note, "muted")]


async def _confirm_rule(context: Context, ref: ThreadRef, rule: Rule) -> None:
    blocks = verbatim(exact(rule.label), "strong")
    if await confirm(context.dialogs, "Allow this with any arguments?", blocks, "Allow it"):
        await ref.environment.confirm_rule(ref.id, rule.id)


def _rule_actions(context: Context, ref: ThreadRef, rule: Rule) -> list[Action]:
    actions: list[Action] = [
        Entry(partial(ref.environment.revoke_rule, rule.id), "Revoke"),
        Entry(
            partial(ref.environment.widen_rule, ref.id, rule.id),
            "Widen to the workspace",
            f"For every {ref.agent_label} thread in {ref.workspace_name}",
            unavailable=None if rule.thread_id else "It already is.",
        ),
    ]
    if rule.is_dormant:
        detail = "Let it cover any arguments again"
        actions.append(Entry(partial(_confirm_rule, context, ref, rule), "Confirm", detail))
    return actions
