"""Acting on what the user was shown, and on nothing that has changed since.

An older host gives no versions or times, and takes none.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from linkcode_tui.client.environment import Environment
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import CommitPlan
from linkcode_tui.model.files.worktrees import Leftover

CANCEL_SECONDS = 30


@contextlib.asynccontextmanager
async def cancelled_with_caller(
    environment: Environment, subject: str, tell: Callable[[str], None]
) -> AsyncIterator[None]:
    """For a command, whose Ctrl+C must reach the host's git and its hooks."""
    try:
        yield
    except asyncio.CancelledError:
        with contextlib.suppress(LinkCodeError, TimeoutError):
            tell(await asyncio.wait_for(environment.cancel_git(subject), CANCEL_SECONDS))
        raise


async def commit_as_planned(
    environment: Environment, thread_id: str, plan: CommitPlan, paths: list[str], message: str
) -> str:
    if plan.versions:
        return await environment.commit(thread_id, paths, message, plan.versions)
    return await environment.commit(thread_id, paths, message)


async def remove_as_seen(environment: Environment, found: Leftover) -> str:
    path, losses = found.worktree.path, list(found.losses)
    if found.inspected_at:
        return await environment.remove_worktree(path, losses, found.inspected_at)
    return await environment.remove_worktree(path, losses)
