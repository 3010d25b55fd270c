"""Committing a thread's changes, and opening a pull request for them."""

import asyncio
from collections.abc import Collection

from linkcode_tui.agents.base import Variables
from linkcode_tui.git import github, shipping
from linkcode_tui.git.repository import remote_project
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.review import CommitPlan, Turn
from linkcode_tui.model.text import one_line, plural
from linkcode_tui.model.threads import Thread
from linkcode_tui.sessions.review import Review

SUBJECT_LENGTH = 72


async def plan_commit(review: Review, turns: list[Turn], *, everything: bool) -> CommitPlan:
    thread = review.session.thread
    files = uncommitted = [file for _, file in await review.changes("uncommitted")]
    if not everything and not thread.worktree:
        own = {path for _, it in await review.changes("thread") for path in (it.path, it.old_path)}
        files = [file for file in uncommitted if file.path in own]
    if not uncommitted:
        raise LinkCodeError("There is nothing to commit.")
    if not files:
        others = plural(len(uncommitted), "other file")
        hint = f"To commit the {others}, review Uncommitted changes, or add --all."
        raise LinkCodeError("This thread has no uncommitted changes.", hint)
    # The title tells of the first piece of work, and later ones are told by their prompts.
    subjects = [thread.title, *(turn.text for turn in turns[1:] if turn.files)]
    is_used = thread.title in await asyncio.to_thread(shipping.subjects, review.checkout.top, None)
    return CommitPlan(
        message=one_line(subjects[-1 if is_used else 0], SUBJECT_LENGTH),
        files=tuple(files),
        others=len(uncommitted) - len(files),
    )


async def commit(review: Review, paths: Collection[str], message: str, user: Variables) -> str:
    if not message.strip():
        raise LinkCodeError("The commit message is empty.", "Say what changed.")
    wanted = set(paths)
    changes = [
        change for change, file in await review.changes("uncommitted") if file.path in wanted
    ]
    if not changes:
        raise LinkCodeError("There is nothing to commit.")
    untracked = set((await asyncio.to_thread(review.checkout.status)).untracked)
    named = sorted({path for change in changes for path in (change.old_path, change.path)})
    new = [path for path in named if path in untracked]
    return await asyncio.to_thread(shipping.commit, review.checkout.top, named, new, message, user)


async def open_pull_request(thread: Thread, title: str, user: Variables) -> str:
    """Pushes first. Returns its address."""
    if not title.strip():
        raise LinkCodeError("The title is empty.", "Say what changed.")
    directory, base = thread.directory, thread.worktree.base if thread.worktree else None
    if (project := await remote_project(directory)) is None:
        raise LinkCodeError("The repository has no remote on GitHub.", "Add one with git remote.")
    await github.require_sign_in(project.partition("/")[0], user)
    target, subjects = await asyncio.to_thread(shipping.proposal, directory, base)
    _, branch = await asyncio.to_thread(shipping.push, directory, user)
    body = "\n".join(f"- {subject}" for subject in subjects)
    return await github.create_pull_request(directory, branch, target, title, body, user)
