"""Committing a thread's changes, and opening a pull request for them."""

import asyncio
import hashlib
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from linkcode_tui.agents.base import Variables
from linkcode_tui.git import github, shipping
from linkcode_tui.git.checkout import Snapshot, require_no_operation
from linkcode_tui.git.committing import Commit, HeadMoved
from linkcode_tui.git.diffing import Change
from linkcode_tui.git.files import ALL_READ
from linkcode_tui.git.repository import remote_project
from linkcode_tui.git.user import User, as_user
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.changes.managed_worktrees import ManagedWorktrees
from linkcode_tui.host.changes.review import MOST_LEFT_OUT, Review, Reviews
from linkcode_tui.host.organise.pull_requests import PullRequests
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.authorship import (
    accounts_for_all,
    is_partly_own,
    is_wholly_own,
    written_by_thread,
)
from linkcode_tui.model.files.checkpoints import Entry, FileChange, Step, changes_by_path
from linkcode_tui.model.files.review import ChangedFile, CommitPlan, Turn, told_left_out
from linkcode_tui.model.text import exact_path, one_line, plural

SUBJECT_LENGTH = 72
# How often a commit is built again when someone else's has come first.
TRIES = 4


class Shipping:
    def __init__(
        self,
        store: ThreadStore,
        reviews: Reviews,
        checkouts: Checkouts,
        worktrees: ManagedWorktrees,
        pull_requests: PullRequests,
    ) -> None:
        self._store = store
        self._reviews = reviews
        self._checkouts = checkouts
        self._worktrees = worktrees
        self._pull_requests = pull_requests

    async def plan_commit(self, thread_id: str, *, everything: bool) -> CommitPlan:
        review, turns = await self._reviews.of(thread_id), await self._reviews.turns(thread_id)
        is_alone = self._worktrees.is_alone(review.session.thread)
        return await _plan_commit(review, turns, everything=everything, is_alone=is_alone)

    async def commit(
        self,
        thread_id: str,
        paths: Collection[str],
        message: str,
        versions: Mapping[str, str] | None,
        variables: Variables,
    ) -> str:
        review = await self._reviews.of(thread_id)
        return await _commit(review, self._checkouts, paths, message, versions, variables)

    async def push(self, thread_id: str, variables: Variables) -> tuple[str, str]:
        checkout = await self._checkouts.require(self._store.thread(thread_id).directory)
        return await as_user(variables, partial(shipping.push, checkout.top))

    async def open_pull_request(self, thread_id: str, title: str, variables: Variables) -> str:
        """Pushes first, and links it to the thread. Returns its address."""
        if not title.strip():
            raise LinkCodeError("The title is empty.", "Say what changed.")
        thread = self._store.thread(thread_id)
        directory, base = thread.directory, thread.worktree.base if thread.worktree else None
        await self._checkouts.require(directory)
        if (project := await remote_project(directory)) is None:
            raise LinkCodeError(
                "The repository has no remote on GitHub.", "Add one with git remote."
            )
        await github.require_sign_in(project.partition("/")[0], variables)
        target, subjects = await asyncio.to_thread(shipping.proposal, directory, base)
        _, branch = await self.push(thread_id, variables)
        body = "\n".join(f"- {subject}" for subject in subjects)
        url = await github.create_pull_request(directory, branch, target, title, body, variables)
        await self._pull_requests.link(thread_id, url)
        return url


async def _plan_commit(
    review: Review, turns: list[Turn], *, everything: bool, is_alone: bool
) -> CommitPlan:
    """A thread that `is_alone` in its worktree owns all that is there."""
    thread = review.session.thread
    copied = thread.worktree.copied if thread.worktree else ()
    steps = None if everything or is_alone else await review.steps()

    def plan() -> CommitPlan:
        require_no_operation(review.checkout.location)
        now, uncommitted = review.uncommitted()
        left_out = now.left_out[:MOST_LEFT_OUT]
        if not uncommitted:
            raise LinkCodeError("There is nothing to commit.", told_left_out(left_out))
        changes = {change: file for change, file in uncommitted if not _is_copy(file, copied)}
        own, unsure = (list(changes), []) if steps is None else _divided(review, steps, changes)
        if not own and not unsure:
            others = plural(len(uncommitted), "other file")
            hint = f"To commit the {others}, review Uncommitted changes, or add --all."
            raise LinkCodeError("This thread has no uncommitted changes.", "" if copied else hint)
        # The title tells of the first piece of work, and later ones are told by their prompts.
        subjects = [thread.title, *(turn.text for turn in turns[1:] if turn.files)]
        is_used = thread.title in shipping.subjects(review.checkout.top, None)
        return CommitPlan(
            message=one_line(subjects[-1 if is_used else 0], SUBJECT_LENGTH),
            files=tuple(changes[change] for change in own),
            unsure=tuple(changes[change] for change in unsure),
            others=len(uncommitted) - len(own) - len(unsure),
            left_out=left_out,
            versions={change.name: _version(now, change) for change in (*own, *unsure)},
        )

    return await review.holding(plan)


def _divided(
    review: Review, steps: list[Step], changes: Collection[Change]
) -> tuple[list[Change], list[Change]]:
    """The uncommitted changes that are the thread's alone, and those that may be its in part."""
    heads: dict[bytes, Entry | None] = {change.path: None for change in changes}
    heads |= {change.old_path: change.old for change in changes}
    by_turns = changes_by_path([step for step in steps if step.kind != "rewind"])
    present = review.files.read(heads.keys() & by_turns.keys(), 2 * ALL_READ)
    latest = {path: found[-1].new for path, found in changes_by_path(steps).items()}
    written = written_by_thread(it for step in steps if step.kind == "turn" for it in step.files)
    whole = {
        path
        for path, now in present.items()
        if now == latest[path] and is_wholly_own(by_turns[path], heads[path], now, written)
    }
    doubtful = present.keys() - whole
    versions = [it for path in doubtful for it in (heads[path], present[path])]
    blobs = [entry.blob for entry in versions if entry and entry.has_content]
    blobs += [blob for path in doubtful for change in by_turns[path] for blob in change.blobs]
    contents = review.objects.contents(blobs, ALL_READ)
    whole |= {
        path
        for path in doubtful
        if present[path] == latest[path] == by_turns[path][-1].new
        and accounts_for_all(by_turns[path][-1], heads[path], contents)
    }
    # Removing a file from the index alone leaves its bytes, which say nothing of who did it.
    whole -= {change.path for change in changes if change.new is None and present.get(change.path)}
    doubtful = present.keys() - whole
    part = {it for it in doubtful if is_partly_own(by_turns[it], heads[it], present[it], contents)}
    own = [change for change in changes if {change.old_path, change.path} <= whole]
    touched = whole | part
    unsure = [
        change
        for change in changes
        if (paths := {change.old_path, change.path}) & touched and not paths <= whole
    ]
    return own, unsure


def _is_copy(file: ChangedFile, copied: Collection[str]) -> bool:
    """Setup copies in what is not meant for the repository, whether or not the base ignores it."""
    return file.status == "added" and any(f"{file.path}/".startswith(f"{it}/") for it in copied)


def _version(now: Snapshot, change: Change) -> str:
    """It stays the same when others commit other files."""
    return hashlib.sha256(repr((now.branch, *change[1:])).encode()).hexdigest()[:16]


async def _commit(
    review: Review,
    checkouts: Checkouts,
    paths: Collection[str],
    message: str,
    versions: Mapping[str, str] | None,
    variables: Variables,
) -> str:
    """`versions` are the plan's. Returns the commit's short id."""
    if not message.strip():
        raise LinkCodeError("The commit message is empty.", "Say what changed.")
    if "\0" in message:
        raise LinkCodeError("The commit message has a null character.", "Remove it.")

    wanted = set(paths)

    def make(user: User) -> str:
        planned = versions
        for _ in range(TRIES):
            with review.objects.spare_file() as index:
                with review.checkout.lock:
                    now, uncommitted = review.uncommitted()
                    found = {change.name: change for change, _ in uncommitted}
                    planned = planned or {it: _version(now, found[it]) for it in found}
                    attempt = Commit(review.checkout, now, index)
                    attempt.prepare(_as_planned(now, found, paths, planned), found.values())
                try:
                    return attempt.make(message, user)
                except HeadMoved:
                    continue
        raise HeadMoved

    async with checkouts.changing(review.checkout.location):
        own = {it.path for step in await review.steps() for it in step.files if it.name in wanted}
        before = await review.holding(partial(review.files.read, own))
        try:
            return await as_user(variables, make)
        except LinkCodeError:
            await _note_reformatting(review, checkouts, before)
            raise


async def _note_reformatting(
    review: Review, checkouts: Checkouts, before: Mapping[bytes, Entry | None]
) -> None:
    """Hooks often rewrite a file and then refuse. The thread's work must not lose its author."""
    thread = review.session.thread

    def changed() -> list[FileChange]:
        after = review.files.read(before)
        found = (FileChange.of(path, old, after[path]) for path, old in before.items())
        changes = [it.but(authorship="shared") for it in found if it.old != it.new and it.is_known]
        checkouts.archive.add(thread.id, review.files, changes)
        return changes

    if not thread.at_work and (changes := await review.holding(changed)):
        await review.session.checkpoints.record("hook", review.files, changes)


def _as_planned(
    now: Snapshot, found: Mapping[str, Change], paths: Collection[str], planned: Mapping[str, str]
) -> Sequence[Change]:
    if not found.keys() & set(paths):
        raise LinkCodeError("There is nothing to commit.")
    for path in paths:
        if path not in found or planned.get(path) != _version(now, found[path]):
            cause = f"{exact_path(path)} or the branch has changed since, so nothing was committed."
            raise LinkCodeError(cause, "Look at it, and commit again.")
    return [found[path] for path in dict.fromkeys(paths)]
