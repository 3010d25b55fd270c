"""Closing threads and removing worktrees, losing nothing that the user was not shown.

To close a thread, show what `left_by_closing` returns. If `may_be_lost` says so, offer to remove
the worktree anyway, and on a yes pass it to `close_thread` as `losing`.

To clean up, show one of `environment.worktrees()`, then call `remove_worktree`. It is refused while
a thread uses the worktree. `close_users_and_remove` is for a user who agreed to close those.

Each returns a sentence for the user about what became of the worktree.
"""

from linkcode_tui.client.environment import Environment
from linkcode_tui.model.files.worktrees import Leftover
from linkcode_tui.model.thread.summary import Thread


async def left_by_closing(environment: Environment, thread: Thread) -> Leftover | None:
    """Its worktree, if it has one, with the work and the other threads that are in it."""
    return await environment.left_by_closing(thread.id) if thread.worktree else None


def may_be_lost(leftover: Leftover) -> bool:
    """Whether closing keeps the worktree only because of the work that it holds."""
    return bool(leftover.losses) and not leftover.threads


async def close_thread(
    environment: Environment, thread_id: str, losing: Leftover | None = None
) -> str | None:
    """Its worktree goes too if that loses nothing, or only what `losing` lists."""
    told = await environment.close(thread_id)
    if losing and losing.losses:
        return await remove_worktree(environment, losing)
    return told


async def remove_worktree(environment: Environment, seen: Leftover) -> str:
    """Refused if the worktree holds anything more, or newer, than was seen."""
    path, losses = seen.worktree.path, list(seen.losses)
    if seen.inspected_at:
        return await environment.remove_worktree(path, losses, seen.inspected_at)
    # An older host gives no time, and takes none.
    return await environment.remove_worktree(path, losses)


async def close_users_and_remove(environment: Environment, seen: Leftover) -> str:
    if not seen.threads:
        return await remove_worktree(environment, seen)
    *others, last = seen.threads
    for thread_id in others:
        await close_thread(environment, thread_id)
    return await close_thread(environment, last, losing=seen) or ""
