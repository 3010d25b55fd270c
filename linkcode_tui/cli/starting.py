"""What the commands that start a turn share."""

import contextlib
import os
import sys
from collections.abc import Iterator

import click

from linkcode_tui.cli.program import tell
from linkcode_tui.model.agents import TrustReport
from linkcode_tui.model.errors import Untrusted
from linkcode_tui.model.text import exact, exact_path, unix_newlines
from linkcode_tui.model.thread.summary import MESSAGE_LIMIT


def read_prompt(_context: click.Context, _parameter: click.Parameter, prompt: str) -> str:
    data = sys.stdin.buffer.read(4 * MESSAGE_LIMIT + 4) if prompt == "-" else os.fsencode(prompt)
    try:
        prompt = unix_newlines(data.decode("utf-8-sig")).strip("\n")
    except UnicodeDecodeError:
        raise click.BadParameter("it is not UTF-8 text. Save it as UTF-8.") from None
    if not prompt.strip():
        raise click.BadParameter("it is empty. Say what the agent should do.")
    return prompt


async def trusts(flag: bool, report: TrustReport) -> bool:
    """`--trust` answers for the user. Without it, they are shown what it would accept."""
    if not flag:
        for found in report.findings:
            tell(f"{exact_path(found.file)}\n{exact(found.text)}\n")
    return flag


@contextlib.contextmanager
def suggesting_trust() -> Iterator[None]:
    try:
        yield
    except Untrusted as refusal:
        raise Untrusted(refusal.message, "If you trust the above, add --trust.") from refusal
