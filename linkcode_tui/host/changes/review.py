"""What a thread has changed."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from linkcode_tui.git.checkout import Snapshot
from linkcode_tui.git.diffing import Change, changed_files, diff_files, files_between, fork_point
from linkcode_tui.git.files import ALL_READ, Files
from linkcode_tui.git.objects import Objects
from linkcode_tui.git.program import GitFailed, commit_of
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.conversation.items import FileDiff
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import (
    UNKNOWN,
    Entry,
    FileChange,
    Step,
    changes_by_path,
    name_of,
)
from linkcode_tui.model.files.review import ChangedFile, Changeset, Scope, Turn
from linkcode_tui.model.text import one_line

MOST_LEFT_OUT = 100

T = TypeVar("T")


def _counts(change: FileChange) -> bool:
    """Caches and logs that commands touch in passing are named only by a rewind."""
    return change.is_known or change.authorship != "unsure"


def _history(steps: list[Step]) -> dict[bytes, list[FileChange]]:
    history = changes_by_path(steps)
    return {path: changes for path, changes in history.items() if any(map(_counts, changes))}


class Review:
    """One thread's view of its checkout."""

    def __init__(self, session: Session, files: Files, objects: Objects) -> None:
        self.session = session
        self.files = files
        self.checkout = files.checkout
        self.objects = objects

    async def steps(self) -> list[Step]:
        return await self.session.checkpoints.steps_so_far(self.checkout.top)

    async def holding(self, work: Callable[[], T]) -> T:
        """Do blocking work beside the loop, while none of the checkout's objects is let go."""

        def held() -> T:
            with self.checkout.lock:
                return work()

        return await asyncio.to_thread(held)

    async def changeset(self, scope: Scope) -> Changeset:
        """In a checkout that others use too, only the files that the thread may have written."""
        worktree = self.session.thread.worktree
        if scope == "uncommitted":
            return await self.holding(lambda: self._since(None, []))
        steps = await self.steps()
        if scope != "thread":
            if not (turn := [step for step in steps if step.is_turn_at(scope)]):
                hint = "Review the whole thread instead."
                raise LinkCodeError("That turn has no checkpoint.", hint)
            return await self.holding(lambda: self._of_turn(turn))
        base = worktree.base if worktree else None
        if base and (start := await asyncio.to_thread(fork_point, self.checkout.top, base)):
            return await self.holding(lambda: self._since(start, steps))
        return await self.holding(lambda: self._of_thread(steps))

    async def diffs(self, files: list[ChangedFile]) -> list[FileDiff | None]:
        try:
            return await self.holding(lambda: diff_files(self.objects, files))
        except GitFailed:  # The stored copies may have been deleted since they were listed.
            await self.changeset("uncommitted")
            await self.changeset("thread")
            return await self.holding(lambda: diff_files(self.objects, files))

    def uncommitted(self) -> tuple[Snapshot, list[tuple[Change, ChangedFile]]]:
        """Blocks."""
        now = self.checkout.snapshot()
        return now, changed_files(self.objects, now.head or self.objects.empty_tree, now.tree)

    def _since(self, commit: str | None, steps: list[Step]) -> Changeset:
        now = self.checkout.snapshot()
        start = commit or now.head or self.objects.empty_tree
        files = tuple(file for _, file in changed_files(self.objects, start, now.tree))
        unseen = {it.name for step in steps for it in step.files if not it.is_known and _counts(it)}
        left_out = *now.left_out, *sorted(unseen - {*now.left_out, *(it.path for it in files)})
        return Changeset(files=files, left_out=left_out[:MOST_LEFT_OUT])

    def _of_turn(self, steps: list[Step]) -> Changeset:
        history = _history(steps)
        old = {path: changes[0].old for path, changes in history.items()}
        new = {path: changes[-1].new for path, changes in history.items()}
        return self._between(old, new)

    def _of_thread(self, steps: list[Step]) -> Changeset:
        """Each file from before the thread first wrote it, or as committed if that is let go."""
        old = {path: changes[0].old for path, changes in _history(steps).items()}
        if lost := self._lost(old):
            committed = self.objects.entries_in(commit_of(self.checkout.top, "HEAD"), lost)
            old |= {path: committed.get(path) for path in lost}
        known = [path for path, entry in old.items() if entry != UNKNOWN]
        return self._between(
            old, dict.fromkeys(old, UNKNOWN) | self.files.read(known, 2 * ALL_READ)
        )

    def _lost(self, entries: dict[bytes, Entry | None]) -> set[bytes]:
        blobs = {path: it.blob for path, it in entries.items() if it and it.has_content}
        stored = self.objects.sizes(blobs.values())
        return {path for path, blob in blobs.items() if blob not in stored}

    def _between(self, old: dict[bytes, Entry | None], new: dict[bytes, Entry | None]) -> Changeset:
        unknown = {path for path in old if UNKNOWN in (old[path], new[path])}
        unknown |= self._lost(old) | self._lost(new)
        known = [path for path in old if path not in unknown and old[path] != new[path]]
        files = files_between(self.objects, *({p: it[p] for p in known} for it in (old, new)))
        left_out = tuple(map(name_of, sorted(unknown)[:MOST_LEFT_OUT]))
        return Changeset(files=tuple(files), left_out=left_out)


class Reviews:
    def __init__(self, store: ThreadStore, sessions: Sessions, checkouts: Checkouts) -> None:
        self._store = store
        self._sessions = sessions
        self._checkouts = checkouts

    async def of(self, thread_id: str) -> Review:
        session = self._sessions[thread_id]
        await session.checkpoints.taken()
        files = await self._checkouts.files_in(session.thread.directory)
        return Review(session, files, self._checkouts.archive.objects(thread_id, files))

    async def turns(self, thread_id: str) -> list[Turn]:
        checkpoints = self._sessions[thread_id].checkpoints
        await checkpoints.taken()
        self._store.try_to_save()
        changed: dict[int, set[str]] = {}
        for step in checkpoints.steps:
            if step.is_turn_at(step.position):
                changed.setdefault(step.position, set()).update(
                    it.quoted_path for it in step.files if _counts(it)
                )
        return [
            Turn(
                index=index,
                text=one_line(text, 200),
                files=len(changed[index]) if index in changed else None,
            )
            for index, text in self._store.database.prompts(thread_id)
        ]
