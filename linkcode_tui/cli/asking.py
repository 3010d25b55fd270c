"""Putting an agent's request to the person at the terminal."""

import asyncio
import contextlib
import math
import os
import sys
import termios
from collections.abc import Sequence

import click

from linkcode_tui.cli.program import tell
from linkcode_tui.client import job_control
from linkcode_tui.model.approvals.requests import Answer, Choice, Question, Request
from linkcode_tui.model.approvals.rules import check_pattern
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import exact, exact_path, plural


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def describe(request: Request) -> str:
    parts = [
        exact_path(request.title),
        request.asker and f"Asked by: {exact_path(request.asker)}",
        # Each real line has a prompt before it, so that it cannot pass for a part of ours.
        request.command and "$ " + exact(request.command).replace("\n", "\n> "),
        exact(request.detail),
    ]
    parts += [f"{exact_path(diff.path)}\n{exact(diff.hunks)}" for diff in request.diffs]
    parts.append(request.summary if request.questions else exact(request.reason))
    return "\n".join(filter(None, parts))


def decisions(request: Request) -> list[str]:
    """The words that `linkcode answer` takes for it."""
    return list(dict.fromkeys(choice.decision for choice in request.choices))


def how_to_answer(request: Request) -> str:
    words = "ANSWER..." if request.questions else "|".join(decisions(request))
    return f"Answer with: linkcode answer {request.id} {words}"


def reply_to(question: Question, typed: str) -> str:
    """Option numbers become their labels; anything else is the user's own words."""
    labels = {str(number): option.label for number, option in enumerate(question.options, 1)}
    numbers = typed.replace(",", " ").split()
    if numbers and set(numbers) <= set(labels) and (question.multiple or len(numbers) == 1):
        return ", ".join(labels[number] for number in numbers)
    return typed


async def _until_typed() -> bool:
    """False if the job lost the terminal first, after which the typing is the shell's."""
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        while not typed.is_set() and not job_control.in_background():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(job_control.POLL_SECONDS):
                    await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return not job_control.in_background()


class _LostTerminal(Exception):
    """The job was suspended at a prompt, which the shell's output may since have pushed away."""


async def _read_line(prompt: str) -> str:
    """Cancellable, for when the request is answered elsewhere."""
    try:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed ahead decides nothing.
    except termios.error as error:
        raise (_LostTerminal if job_control.in_background() else EOFError) from error
    click.echo(prompt, nl=False, err=True)
    if not await _until_typed():
        raise _LostTerminal
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def _numbered(labels: Sequence[str]) -> str:
    return "\n".join(f"  {number}  {exact_path(label)}" for number, label in enumerate(labels, 1))


def _rows_scrolled_away(text: str, rows_below: int) -> int:
    """At most. Terminals disagree on widths, so all but ASCII counts as two cells."""
    columns, rows = os.get_terminal_size(sys.stderr.fileno())
    needed = 0
    for line in text.expandtabs().split("\n"):
        width = sum(1 if character.isascii() else 2 for character in line)
        # A wide character that does not fit leaves the last cell of its row empty.
        room = (columns or 80) - (0 if line.isascii() else 1)
        needed += max(1, math.ceil(width / max(1, room)))
    return max(0, needed + rows_below - (rows or 24))


async def _read_pattern(request: Request, choice: Choice) -> str | None:
    """None if the user would rather choose again."""
    tell(f"On offer: {exact_path(choice.pattern or '')}\nA last * stands for any arguments.")
    while pattern := await _read_line("Rule, or nothing to go back: "):
        try:
            check_pattern(pattern, request.command)
        except LinkCodeError as error:
            tell(str(error))
        else:
            return pattern
    return None


async def ask(request: Request) -> Answer:
    """Raises `EOFError` if the user leaves it for later. A background job asks after `fg`."""
    if job_control.in_background():
        tell(f"\n{describe(request)}\n{how_to_answer(request)}\nOr bring this job back with fg.")
    while True:
        await job_control.wait_while(job_control.in_background)
        with contextlib.suppress(_LostTerminal):
            return await _ask(request)


async def _ask(request: Request) -> Answer:
    if request.questions:
        replies = []
        for question in request.questions:
            tell(f"\n{question.text}")
            tell(_numbered([option.label for option in question.options]))
            while not (typed := await _read_line("A number, or your own answer: ")):
                pass
            replies.append(reply_to(question, typed))
        return Answer(decision="allow", replies=tuple(replies))
    offered = [*request.choices, *request.rule_choices]
    description, labels = describe(request), _numbered([choice.label for choice in offered])
    tell(f"\n{description}")
    if hidden := _rows_scrolled_away(f"{description}\n{labels}", rows_below=2):
        tell(f"Up to {plural(hidden, 'more line')} above: scroll up to read all of it.")
    tell(labels)
    choices = {str(number): choice for number, choice in enumerate(offered, 1)}
    while True:
        if (choice := choices.get(await _read_line(f"Choose 1-{len(choices)}: "))) is None:
            continue
        if not choice.edits_pattern:
            message = await _read_line("Why? ") if choice.takes_message else ""
            return Answer(decision=choice.decision, message=message, pattern=choice.pattern)
        if pattern := await _read_pattern(request, choice):
            return Answer(decision=choice.decision, pattern=pattern)
