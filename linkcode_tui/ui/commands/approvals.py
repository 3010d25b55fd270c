"""Requests, always-allow rules and trust."""

import time
from functools import partial

from linkcode_tui.model.requests import Request
from linkcode_tui.model.rules import Rule
from linkcode_tui.model.text import duration
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.dialogs.preview import PreviewPicker
from linkcode_tui.ui.dialogs.request import answer_requests
from linkcode_tui.ui.keymap import command, thread_command
from linkcode_tui.ui.link import ThreadRef
from linkcode_tui.ui.transcript.blocks import Block, Divider
from linkcode_tui.ui.transcript.items import verbatim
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
            f"{ref.link.name}  {request.summary}",
            duration(time.time() - request.asked_at),
        )
        for ref, request in sorted(pending, key=lambda pair: pair[1].asked_at)
    ]

    async def whole(pending: tuple[ThreadRef, Request]) -> list[Block]:
        return [Divider(pending[1].title), *verbatim(pending[1].summary)]

    if chosen := await PreviewPicker(window, "Inbox", entries, whole).show():
        await _answer(window, chosen[0])


@thread_command("rules.list", "Always-allow rules", needs="rules")
async def list_rules(window: Window, ref: ThreadRef) -> None:
    if not (rules := await ref.environment.rules(ref.id)):
        window.say("Nothing is always allowed here. A permission prompt offers to add a rule.")
    while rules:
        entries = [
            Entry(rule, rule.label, note="this thread" if rule.thread_id else "whole workspace")
            for rule in rules
        ]
        if (rule := await Picker(window, "Always allowed", entries).show()) is None:
            return
        await choose_action(window, rule.label, _rule_actions(ref, rule))
        rules = await ref.environment.rules(ref.id)


def _rule_actions(ref: ThreadRef, rule: Rule) -> list[Action]:
    return [
        Entry(partial(ref.environment.revoke_rule, rule.id), "Revoke"),
        Entry(
            partial(ref.environment.widen_rule, ref.id, rule.id),
            "Widen to the workspace",
            f"For every {ref.agent_label} thread in {ref.workspace_name}",
            unavailable=None if rule.thread_id else "It already is.",
        ),
    ]
