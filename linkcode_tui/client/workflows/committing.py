"""Committing the files that the user was shown, as they were when shown.

1. Call `plan_commit`. Its callback is asked only about files that may hold someone else's work,
   and returns True to commit them, False to leave them out, or None to give up.
2. Show the plan's `files` and `told_left_behind(plan)`, and offer its `message`.
3. Call `commit`. After a failure, plan again, since a hook may have changed the files.
"""

from collections.abc import Awaitable, Callable, Sequence

from linkcode_tui.client.environment import Environment
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import ChangedFile, CommitPlan, told_left_out
from linkcode_tui.model.text import joined_lines

AsksAboutUnsure = Callable[[Sequence[ChangedFile]], Awaitable[bool | None]]


async def plan_commit(
    environment: Environment, thread_id: str, *, everything: bool, includes: AsksAboutUnsure
) -> CommitPlan | None:
    """A plan with at least one file and no `unsure` ones, or None if the user gave up."""
    plan = await environment.plan_commit(thread_id, everything)
    if not plan.unsure:
        return plan
    is_included = await includes(plan.unsure)
    if is_included is None:
        return None
    if is_included:
        return plan.but(files=plan.files + plan.unsure, unsure=())
    if not plan.files:
        raise LinkCodeError("Without those files there is nothing to commit.")
    return plan.but(others=plan.others + len(plan.unsure), unsure=())


def told_left_behind(plan: CommitPlan) -> str:
    """What stays uncommitted, in words, or nothing."""
    return joined_lines(plan.told_others, told_left_out(plan.left_out))


async def commit(environment: Environment, thread_id: str, plan: CommitPlan, message: str) -> str:
    """Return the commit's short id. Refused if one of the files has changed since the plan."""
    paths = [file.path for file in plan.files]
    if plan.versions:
        return await environment.commit(thread_id, paths, message, plan.versions)
    # An older host gives no versions, and takes none.
    return await environment.commit(thread_id, paths, message)
