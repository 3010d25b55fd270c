"""Putting an agent's request to the person at the terminal."""

import asyncio
import math
import os
import sys
import termios
from collections.abc import Sequence

import click

from linkcode_tui.cli.program import tell
from linkcode_tui.model.requests import Answer, Question, Request
from linkcode_tui.model.text import exact, exact_path, one_line, plural


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def describe(request: Request) -> str:
    parts = [
        request.title,
        request.asker and f"Asked by: {request.asker}",
        # Each real line has a prompt before it, so that it cannot pass for a part of ours.
        request.command and "$ " + exact(request.command).replace("\n", "\n> "),
        exact(request.detail),
    ]
    parts += [f"{exact_path(diff.path)}\n{diff.hunks}" for diff in request.diffs]
    parts.append(request.summary if request.questions else request.reason)
    return "\n".join(filter(None, parts))


def reply_to(question: Question, typed: str) -> str:
    """Option numbers become their labels; anything else is the user's own words."""
    labels = {str(number): option.label for number, option in enumerate(question.options, 1)}
    numbers = typed.replace(",", " ").split()
    if numbers and set(numbers) <= set(labels) and (question.multiple or len(numbers) == 1):
        return ", ".join(labels[number] for number in numbers)
    return typed


async def _read_line(prompt: str) -> str:
    """Cancellable, for when the request is answered elsewhere."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # what was typed ahead decides nothing
    click.echo(prompt, nl=False, err=True)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def _list(labels: Sequence[str]) -> None:
    tell("\n".join(f"  {number}  {one_line(label)}" for number, label in enumerate(labels, 1)))


def _rows_scrolled_away(text: str, rows_below: int) -> int:
    from rich.cells import cell_len  # needed only at a terminal

    columns, rows = os.get_terminal_size(sys.stderr.fileno())
    widths = (cell_len(line.expandtabs()) for line in text.split("\n"))
    needed = sum(max(1, math.ceil(width / (columns or 80))) for width in widths)
    return max(0, needed + rows_below - (rows or 24))


async def ask(request: Request) -> Answer:
    """Raises `EOFError` if the user leaves it for later."""
    if request.questions:
        replies = []
        for question in request.questions:
            tell(f"\n{question.text}")
            _list([option.label for option in question.options])
            while not (typed := await _read_line("A number, or your own answer: ")):
                pass
            replies.append(reply_to(question, typed))
        return Answer(decision="allow", replies=tuple(replies))
    tell(f"\n{(description := describe(request))}")
    if hidden := _rows_scrolled_away(description, rows_below=len(request.choices) + 2):
        tell(f"{plural(hidden, 'more line')} above: scroll up to read all of it.")
    _list([choice.label for choice in request.choices])
    choices = {str(number): choice for number, choice in enumerate(request.choices, 1)}
    while (typed := await _read_line(f"Choose 1-{len(choices)}: ")) not in choices:
        pass
    message = await _read_line("Why? ") if choices[typed].takes_message else ""
    return Answer(decision=choices[typed].decision, message=message)
