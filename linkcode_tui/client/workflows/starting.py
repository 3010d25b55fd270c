"""Getting a thread's agent going: trust, the user's choices, and the wait for a worktree.

Wrap any call that may start an agent (`start`, `check`, `send`, `retitle`) in `with_trust`, and
give it a callback that shows the report and returns whether the user accepts it. If they do not,
`Untrusted` is raised, which a caller that has just asked need not report again.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar, get_args

from linkcode_tui.client.environment import Environment
from linkcode_tui.model.agents import TrustReport
from linkcode_tui.model.errors import LinkCodeError, Untrusted
from linkcode_tui.model.thread.selection import Selection, Setting

Result = TypeVar("Result")
AsksForTrust = Callable[[TrustReport], Awaitable[bool]]
NextChange = Callable[[], Awaitable[object]]

POLL_SECONDS = 0.05


async def with_trust(
    environment: Environment,
    thread_id: str,
    attempt: Callable[[], Awaitable[Result]],
    accepts: AsksForTrust,
) -> Result:
    """Try again once the folder is trusted, and ask again if it changed while it was shown."""
    while True:
        try:
            return await attempt()
        except Untrusted:
            report = await environment.untrusted(thread_id)
            if report is None:  # another client has just trusted it
                return await attempt()
            if not await accepts(report):
                raise
            await environment.trust(thread_id, report.digest)


async def start_as_chosen(environment: Environment, thread_id: str, selection: Selection) -> None:
    """Start the agent and put each choice to it, so that a refusal comes before any message."""
    await environment.start(thread_id)
    for setting in get_args(Setting):
        if value := getattr(selection, setting):
            await environment.select(thread_id, setting, value)


async def until_placed(
    environment: Environment, thread_id: str, next_change: NextChange | None = None
) -> None:
    """Wait until the worktree that the thread asked for is there, or raise why it is not.

    A connection has one reader of `changes`. A command passes it as `next_change`. In the app the
    mirror reads it, so the app passes nothing and the thread is polled.
    """
    while (thread := await environment.thread(thread_id)).wants_worktree:
        if thread.status != "starting":
            raise LinkCodeError(thread.error or "The thread was stopped.")
        await (next_change() if next_change else asyncio.sleep(POLL_SECONDS))
