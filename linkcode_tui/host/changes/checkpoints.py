"""Checkpoints around one thread's turns, and which of the changes between them are its own."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Literal
from weakref import WeakSet

from linkcode_tui.git.baseline import Baseline
from linkcode_tui.git.checkout import path_from
from linkcode_tui.git.files import ALL_READ, Files
from linkcode_tui.git.location import NoRepository
from linkcode_tui.git.program import GitTooSlow
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.changes.old_checkpoints import OldCheckpoints
from linkcode_tui.host.changes.overlaps import note_changed_files
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.conversation.items import ToolCall
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.authorship import attribute
from linkcode_tui.model.files.checkpoints import FileChange, Step, changes_by_path
from linkcode_tui.model.files.claims import Claims, claims_of
from linkcode_tui.wire.jobs import BackgroundJobs

# Another thread's turns that can have ended during one of ours.
NEIGHBOURING_STEPS = 50
NO_CHECKPOINT = "no checkpoint holds it"

log = logging.getLogger(__name__)


class Checkpoints:
    """A step is open from the start of a turn to its end, and while background work follows it."""

    def __init__(
        self,
        state: ThreadState,
        store: ThreadStore,
        checkouts: Checkouts,
        old: OldCheckpoints,
        writers: Writers,
    ) -> None:
        self._state = state
        self._thread_id = state.thread.id
        self._store = store
        self._checkouts = checkouts
        self._old = old
        self._writers = writers
        self._archive = checkouts.archive
        self._jobs = BackgroundJobs()
        self._last_job: asyncio.Task[None] | None = None
        self._baseline: Baseline | None = None
        self._last_warning = ""
        self._saved_at = 0.0
        self._created: set[str] = set()
        """Files that this turn has made where there is no checkpoint, as outside a repository."""
        self._is_in_background = False
        self._background_since = 0.0

    @property
    def steps(self) -> list[Step]:
        return self._store.database.steps(self._thread_id)

    def turn_began(self) -> None:
        self._writers.add(self)
        self._created.clear()
        self._end_background_step()
        self._queue(partial(self._begin, self._state.thread.turn_first_item))

    def turn_ended(self) -> None:
        self._queue(partial(self._end, self._calls()))
        if any(not task.is_users for task in self._state.log.running):
            self._is_in_background, self._background_since = True, time.time()
            self._queue(partial(self._begin, self._state.thread.turn_first_item))

    def recover_background_step(self) -> None:
        """The last host was killed with that step open."""
        self._is_in_background, self._background_since = True, self._state.thread.active_at
        self._end_background_step()

    async def inherit(self, steps: Sequence[Step], thread_id: str) -> None:
        """From the thread that this one is a fork of."""
        if steps and (checkout := await self._checkouts.find(self._state.thread.directory)):
            await asyncio.to_thread(self._archive.share, thread_id, self._thread_id)
            ended = (step for step in steps if step.checkout == checkout.top and step.ended_at)
            await self._save(await self._checkouts.files_in(self._state.thread.directory), *ended)

    async def taken(self) -> None:
        """Wait for the checkpoints that are due."""
        if not self._state.thread.background_tasks:
            self._end_background_step()
        await self._old.moved(self._thread_id)
        while self._last_job and not self._last_job.done():
            await asyncio.wait([self._last_job])

    async def hold(self, file: str) -> str | None:
        """Get ready for an edit to this file. Returns why rewind could not undo it, if so."""
        await self.taken()
        if (baseline := self._baseline) is None:
            if not os.path.lexists(file):
                self._created.add(file)
            return None if file in self._created else NO_CHECKPOINT
        return await asyncio.to_thread(baseline.hold, path_from(baseline.files.checkout.top, file))

    async def steps_so_far(self, top: str) -> list[Step]:
        """With an open one as it stands."""
        await self.taken()
        steps = [step for step in self.steps if step.checkout == top]
        if steps and steps[-1].ended_at is None and (baseline := self._baseline):
            try:
                changes = await self._changes(baseline, steps[-1], self._calls())
            except (LinkCodeError, OSError):
                if self._baseline is baseline:
                    raise
            if self._baseline is not baseline:  # The turn has ended meanwhile.
                return await self.steps_so_far(top)
            steps[-1] = steps[-1].but(files=tuple(changes))
        return steps

    async def record(
        self, kind: Literal["rewind", "hook"], files: Files, changes: Sequence[FileChange]
    ) -> int:
        """Changes made between turns. Returns the step's number."""
        self._writers.add(self)
        step = self._new_step(files).but(kind=kind, files=tuple(changes), ended_at=time.time())
        await self._save(files, step)
        return step.number

    def mark_rewound(self, numbers: Collection[int], *, is_rewound: bool) -> None:
        for step in self.steps:
            if step.number in numbers:
                self._store.database.save_step(self._thread_id, step.but(is_rewound=is_rewound))

    async def drop(self) -> None:
        await self.taken()
        await asyncio.to_thread(self._archive.drop, self._thread_id)
        await self._checkouts.forget_files({step.checkout for step in self.steps})

    def _end_background_step(self) -> None:
        if self._is_in_background:
            self._queue(partial(self._end, self._calls()))
            self._is_in_background = False

    def _queue(self, job: Callable[[], Awaitable[None]]) -> None:
        async def in_order(earlier: asyncio.Task[None] | None) -> None:
            if earlier:
                await asyncio.wait([earlier])
            try:
                await self._old.moved(self._thread_id)
                await job()
            except NoRepository:
                pass
            except (LinkCodeError, OSError) as error:
                log.warning("No checkpoint in %s: %s", self._state.thread.directory, error)
                if isinstance(error, GitTooSlow):
                    self._checkouts.slow_statuses[self._state.thread.directory] += 1
                if str(error) != self._last_warning and not self._store.storage_error:
                    self._last_warning = str(error)
                    self._state.add_notice("This turn has no checkpoint.", str(error))

        self._last_job = self._jobs.start(in_order(self._last_job))

    def _latest(self) -> Step | None:
        return next(iter(self._store.database.steps(self._thread_id, 1)), None)

    def _new_step(self, files: Files) -> Step:
        return Step(
            number=latest.number + 1 if (latest := self._latest()) else 0,
            started_at=time.time(),
            checkout=files.checkout.top,
        )

    async def _begin(self, position: int) -> None:
        directory = self._state.thread.directory
        # git has been too slow here twice, so the turn does not wait for it.
        if self._checkouts.slow_statuses[directory] > 1:
            self._jobs.start(self._checkouts.time_again(directory))
            raise GitTooSlow(f"git status is too slow in {directory}.")
        files = await self._checkouts.files_in(directory)
        step = self._new_step(files).but(position=position)
        below_top = path_from(files.checkout.top, directory)
        own = changes_by_path(self.steps) if below_top else {}
        folder = self._archive.baseline_folder(self._thread_id)
        take = partial(Baseline.take, files, self._thread_id, folder, below_top, own)
        self._baseline = await asyncio.to_thread(take)
        del self._checkouts.slow_statuses[directory]
        await self._save(files, step)

    async def _end(self, calls: list[ToolCall]) -> None:
        baseline, self._baseline = self._baseline, None
        try:
            if (step := self._latest()) is None or step.ended_at is not None:
                return
            # After a crash this is late, perhaps by days of the user's own work.
            is_late = baseline is None
            if baseline := baseline or await self._load_baseline():
                changes = await self._changes(baseline, step, calls)
                if is_late:
                    changes = [_doubted(change) for change in changes]
                await asyncio.to_thread(self._archive.add, self._thread_id, baseline.files, changes)
                await self._save(
                    baseline.files, step.but(files=tuple(changes), ended_at=time.time())
                )
        finally:
            if baseline:
                await asyncio.to_thread(baseline.release)

    async def _load_baseline(self) -> Baseline | None:
        files = await self._checkouts.files_in(self._state.thread.directory)
        folder = self._archive.baseline_folder(self._thread_id)
        return await asyncio.to_thread(Baseline.load, files, self._thread_id, folder)

    async def _save(self, files: Files, *steps: Step) -> None:
        for step in steps:
            self._store.database.save_step(self._thread_id, step)
        self._saved_at = time.time()
        self._state.change(
            self._state.record.place.in_repository(files.checkout.location.repository)
        )
        if any(step.files for step in steps):
            await note_changed_files(self._store, self._state.thread, self.steps, files.objects)

    def _calls(self) -> list[ToolCall]:
        """Those of the open step, with its subagents'."""
        state, since = self._state, self._state.thread.turn_started_at or 0
        conversations = [(state.conversation, state.thread.turn_first_item)]
        if self._is_in_background:
            conversations, since = [], self._background_since
        conversations += [
            (state.log.conversation(task.id), 0)
            for task in state.log.tasks.values()
            if (task.ended_at or since) >= since
        ]
        items = (it for found, at in conversations for it in found.items(at, found.count).values())
        return [item for item in items if isinstance(item, ToolCall)]

    def _claims(self, calls: list[ToolCall], top: str) -> Claims:
        return claims_of(
            calls, self._state.thread.directory, top, os.path.realpath, os.path.lexists
        )

    def _claimed_since(self, top: str, moment: float) -> Iterator[str]:
        for step in self._store.database.steps(self._thread_id, NEIGHBOURING_STEPS):
            if step.checkout == top and step.ended_at is None:
                yield from self._claims(self._calls(), top).paths
            elif step.checkout == top and (step.ended_at or 0) >= moment:
                yield from (it.name for it in step.files if it.authorship != "unsure")

    async def _changes(
        self, baseline: Baseline, step: Step, calls: list[ToolCall]
    ) -> list[FileChange]:
        top = step.checkout
        claims = self._claims(calls, top)
        edited, named = (_in_checkout(paths) for paths in (claims.edited, claims.named))
        if not (changes := await asyncio.to_thread(baseline.changes, edited, named)):
            return []
        neighbours = [it for it in self._writers if it._may_have_written(step, self)]
        others = {path for it in neighbours for path in it._claimed_since(top, step.started_at)}

        def attributed() -> list[FileChange]:
            written = (it for it in changes if it.new and claims.name_for(it.name))
            blobs = [blob for change in written for blob in change.blobs]
            return attribute(
                changes, claims, others, baseline.files.objects.contents(blobs, ALL_READ)
            )

        return await asyncio.to_thread(attributed)

    def _may_have_written(self, during: Step, asker: Checkpoints) -> bool:
        is_recent = self._baseline is not None or self._saved_at >= during.started_at
        return self is not asker and (
            is_recent or bool(self._last_job and not self._last_job.done())
        )


class Writers(WeakSet[Checkpoints]):
    """The threads that have changed files lately, whose changes are not their neighbours'."""


def _in_checkout(paths: Collection[str]) -> set[bytes]:
    inside = (it for it in paths if not {".", "..", ".git"} & set(it.split("/")) and "\0" not in it)
    return set(map(os.fsencode, inside))


def _doubted(change: FileChange) -> FileChange:
    return change if change.authorship == "unsure" else change.but(authorship="shared")
