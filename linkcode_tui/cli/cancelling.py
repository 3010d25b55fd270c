"""Passing a command's Ctrl+C on to the git that the host runs for it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from linkcode_tui.cli.program import tell
from linkcode_tui.client.environment import Environment
from linkcode_tui.model.errors import LinkCodeError

CANCEL_SECONDS = 30


@contextlib.asynccontextmanager
async def cancelling_git(environment: Environment, subject: str) -> AsyncIterator[None]:
    """`subject` is the thread's id, or the path of the worktree that is being removed."""
    try:
        yield
    except asyncio.CancelledError:
        with contextlib.suppress(LinkCodeError, TimeoutError):
            tell(await asyncio.wait_for(environment.cancel_git(subject), CANCEL_SECONDS))
        raise
