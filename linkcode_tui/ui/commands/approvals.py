"""Requests, always-allow rules and trust."""

import time
from functools import partial

from linkcode_tui.model.approvals.requests import Request
from linkcode_tui.model.approvals.rules import Rule
from linkcode_tui.model.text import duration, exact, exact_path
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.picker import Entry
from linkcode_tui.ui.dialogs.preview import PreviewPicker
from linkcode_tui.ui.dialogs.request import answer_requests, request_blocks
from linkcode_tui.ui.keymap import command, thread_command
from linkcode_tui.ui.mirror import ThreadRef
from linkcode_tui.ui.widgets.transcript.blocks import Block, Divider, Plain
from linkcode_tui.ui.widgets.transcript.items import verbatim
from linkcode_tui.ui.window import Window


def _waiting(window: Window) -> list[ThreadRef]:
    """Longest wait first."""
    refs = [ref for ref in window.threads(lambda thread: thread.requests) if ref.link.online]
    return sorted(refs, key=lambda ref: ref.thread.requests[0].asked_at)


def _none_waiting(window: Window) -> str | None:
    return None if _waiting(window) else "No thread is waiting."


async def _answer(window: Window, ref: ThreadRef) -> None:
    window.screen.focus_composer()
    if window.current is None or window.current.id != ref.id:
        await window.open(ref)
    if window.current:
        await answer_requests(window, window.current)


@command(
    "request.next", "Answer the thread that has waited longest", "ctrl+g", unavailable=_none_waiting
)
async def next_waiting(window: Window) -> None:
    """The open thread comes first, since its bar names this key."""
    waiting = _waiting(window)
    here = [ref for ref in waiting if window.current and ref.id == window.current.id]
    if waiting:
        await _answer(window, (here or waiting)[0])


@command("request.inbox", "Inbox: every pending request", "f8", unavailable=_none_waiting)
async def inbox(window: Window) -> None:
    pending = [(ref, request) for ref in _waiting(window) for request in ref.thread.requests]
    entries = [
        Entry(
            (ref, request),
            ref.thread.title,
            f"{ref.link.name}  {exact(request.summary[:1_000])}",
            duration(time.time() - request.asked_at),
        )
        for ref, request in sorted(pending, key=lambda pair: pair[1].asked_at)
    ]

    async def whole(pending: tuple[ThreadRef, Request]) -> list[Block]:
        ref, request = pending
        blocks = verbatim(request.summary) if request.questions else request_blocks(ref, request)
        return [Divider(exact_path(request.title)), *blocks]

    if chosen := await PreviewPicker(window, "Inbox", entries, whole).show():
        await _answer(window, chosen[0])


@thread_command("rules.list", "Always-allow rules", needs="rules")
async def list_rules(window: Window, ref: ThreadRef) -> None:
    if not (rules := await ref.environment.rules(ref.id)):
        window.say("Nothing is always allowed here. A permission prompt offers to add a rule.")
    while rules:
        entries = [Entry(rule, exact_path(rule.label), note=_scope(rule)) for rule in rules]
        picker = PreviewPicker(window, "Always allowed", entries, _whole_rule)
        if (rule := await picker.show()) is None:
            return
        await choose_action(window, exact_path(rule.label), _rule_actions(window, ref, rule))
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


async def _confirm_rule(window: Window, ref: ThreadRef, rule: Rule) -> None:
    blocks = verbatim(exact(rule.label), "strong")
    if await confirm(window, "Allow this with any arguments?", blocks, "Allow it"):
        await ref.environment.confirm_rule(ref.id, rule.id)


def _rule_actions(window: Window, ref: ThreadRef, rule: Rule) -> list[Action]:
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
        actions.append(Entry(partial(_confirm_rule, window, ref, rule), "Confirm", detail))
    return actions
