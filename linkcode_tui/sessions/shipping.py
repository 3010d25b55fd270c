"""Committing a thread's changes, and opening a pull request for them."""

import asyncio
from collections.abc import Collection

from linkcode_tui.agents.base import Variables
from linkcode_tui.git import github, shipping
from linkcode_tui.git.repository import remote_project
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.review import ChangedFile, CommitPlan, Turn, told_left_out
from linkcode_tui.model.text import one_line, plural
from linkcode_tui.model.threads import Thread
from linkcode_tui.sessions.review import MOST_LEFT_OUT, Review

SUBJECT_LENGTH = 72


async def plan_commit(review: Review, turns: list[Turn], *, everything: bool) -> CommitPlan:
    thread, left_out = review.session.thread, review.now.left_out[:MOST_LEFT_OUT]
    uncommitted = [file for _, file in await review.changes("uncommitted")]
    copied = thread.worktree.copied if thread.worktree else ()
    files = [file for file in uncommitted if not _is_copy(file, copied)]
    unsure: list[ChangedFile] = []
    if not everything and not thread.worktree:
        steps = await review.session.state.checkpoints.steps_so_far(review.checkout, review.now)
        own = {path for step in steps if step.kind == "turn" for path in step.own}
        maybe = {path for step in steps for path in step.unsure} - own
        unsure = [file for file in files if file.path in maybe]
        files = [file for file in files if file.path in own]
    if not uncommitted:
        raise LinkCodeError("There is nothing to commit.", told_left_out(left_out))
    if not files and not unsure:
        others = plural(len(uncommitted), "other file")
        hint = f"To commit the {others}, review Uncommitted changes, or add --all."
        raise LinkCodeError("This thread has no uncommitted changes.", "" if copied else hint)
    # The title tells of the first piece of work, and later ones are told by their prompts.
    subjects = [thread.title, *(turn.text for turn in turns[1:] if turn.files)]
    is_used = thread.title in await asyncio.to_thread(shipping.subjects, review.checkout.top, None)
    return CommitPlan(
        message=one_line(subjects[-1 if is_used else 0], SUBJECT_LENGTH),
        files=tuple(files),
        unsure=tuple(unsure),
        others=len(uncommitted) - len(files) - len(unsure),
        left_out=left_out,
    )


def _is_copy(file: ChangedFile, copied: Collection[str]) -> bool:
    """Setup copies in what is not meant for the repository, whether or not the base ignores it."""
    return file.status == "added" and any(f"{file.path}/".startswith(f"{it}/") for it in copied)


async def commit(review: Review, paths: Collection[str], message: str, user: Variables) -> str:
    if not message.strip():
        raise LinkCodeError("The commit message is empty.", "Say what changed.")
    wanted, uncommitted = set(paths), await review.changes("uncommitted")
    if not (changes := [change for change, file in uncommitted if file.path in wanted]):
        raise LinkCodeError("There is nothing to commit.")
    if len(changes) < len(uncommitted) and shipping.is_merging(review.checkout):
        hint = "Commit all uncommitted changes, or use git."
        raise LinkCodeError("A merge is in progress, which cannot be committed in part.", hint)
    return await asyncio.to_thread(shipping.commit, review.checkout, changes, message, user)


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
