"""What the commands that start a turn share."""

import os
import sys
from typing import get_args

import click

from linkcode_tui.cli.program import tell
from linkcode_tui.client.environment import Environment
from linkcode_tui.model.errors import LinkCodeError, Untrusted
from linkcode_tui.model.text import exact, exact_path, unix_newlines
from linkcode_tui.model.thread.selection import Selection, Setting
from linkcode_tui.model.thread.summary import MESSAGE_LIMIT, Thread


def read_prompt(_context: click.Context, _parameter: click.Parameter, prompt: str) -> str:
    data = sys.stdin.buffer.read(4 * MESSAGE_LIMIT + 4) if prompt == "-" else os.fsencode(prompt)
    try:
        prompt = unix_newlines(data.decode("utf-8-sig")).strip("\n")
    except UnicodeDecodeError:
        raise click.BadParameter("it is not UTF-8 text. Save it as UTF-8.") from None
    if not prompt.strip():
        raise click.BadParameter("it is empty. Say what the agent should do.")
    return prompt


async def start_agent(
    environment: Environment, thread: Thread, selection: Selection, *, trust: bool
) -> None:
    """So that what the agent would refuse is told before anything is sent."""
    while trust and (report := await environment.untrusted(thread.id)):
        await environment.trust(thread.id, report.digest)
    try:
        await environment.start(thread.id)
    except Untrusted as refusal:
        if report := await environment.untrusted(thread.id):
            tell(
                "\n".join(
                    f"{exact_path(found.file)}\n{exact(found.text)}\n" for found in report.findings
                )
            )
        raise Untrusted(refusal.message, "If you trust the above, add --trust.") from refusal
    for setting in get_args(Setting):
        if value := getattr(selection, setting):
            await environment.select(thread.id, setting, value)


async def until_placed(environment: Environment, thread_id: str) -> None:
    """Wait until the worktree that the thread asked for is there."""
    while (thread := await environment.thread(thread_id)).wants_worktree:
        if thread.status != "starting":
            raise LinkCodeError(thread.error or "The thread was stopped.")
        await environment.changes()
