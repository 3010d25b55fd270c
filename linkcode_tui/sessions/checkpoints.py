"""Snapshots around one thread's turns, and which of the changes between them are its own."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from linkcode_tui.git.checkout import Checkout, Snapshot, drop_snapshots
from linkcode_tui.git.diffing import SUBMODULE, Change, changes_between, diff_files
from linkcode_tui.git.program import GitTooSlow
from linkcode_tui.model.authorship import Claims, attribute, claims_of
from linkcode_tui.model.checkpoints import Step
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.items import ToolCall
from linkcode_tui.model.review import ChangedFile
from linkcode_tui.sessions.checkouts import Checkouts
from linkcode_tui.sessions.overlaps import note_changed_files
from linkcode_tui.sessions.records import Records
from linkcode_tui.wire.tasks import Tasks

if TYPE_CHECKING:
    from linkcode_tui.sessions.state import ThreadState

# Another thread's turns that can have ended during one of ours.
NEIGHBOURING_STEPS = 50

log = logging.getLogger(__name__)


class Checkpoints:
    def __init__(self, state: ThreadState, records: Records, checkouts: Checkouts) -> None:
        self._state = state
        self._records = records
        self._checkouts = checkouts
        self._tasks = Tasks()
        self._last_job: asyncio.Task[None] | None = None
        self._has_warned = False

    @property
    def steps(self) -> list[Step]:
        return self._records.database.steps(self._state.thread.id)

    def turn_began(self) -> None:
        self._checkouts.writers.add(self)
        self._queue(partial(self._begin, self._state.thread.turn_first_item))

    def turn_ended(self) -> None:
        self._queue(partial(self._end, self._calls()))

    async def inherit(self, steps: Sequence[Step]) -> None:
        """From the thread that this one is a fork of."""
        if steps and (checkout := await self._checkouts.find(self._state.thread.directory)):
            steps = [step for step in steps if step.checkout == checkout.top]
            await self._save(checkout, *steps)

    async def taken(self) -> None:
        """Wait for the snapshots that are due."""
        while self._last_job and not self._last_job.done():
            await asyncio.wait([self._last_job])

    async def steps_so_far(self, checkout: Checkout, now: Snapshot) -> list[Step]:
        """With a running turn's as it stands."""
        steps = [step for step in self.steps if step.checkout == checkout.top]
        if steps and steps[-1].after is None and self._state.in_turn:
            steps[-1] = await self._finished(checkout, steps[-1], self._calls(), now)
        return steps

    async def record_rewind(self, checkout: Checkout, before: Snapshot, after: str) -> int:
        """Before any file is touched, so that even a rewind that fails halfway can be undone."""
        changes = await asyncio.to_thread(changes_between, checkout.top, before.tree, after)
        own = tuple(change.name for change in changes)
        step = self._new_step(checkout, before).but(
            kind="rewind", after=after, own=own, left_out=()
        )
        await self._save(checkout, step.but(ended_at=step.started_at))
        return step.number

    def mark_rewound(self, numbers: Collection[int], *, is_rewound: bool) -> None:
        for step in self.steps:
            if step.number in numbers:
                changed = step.but(is_rewound=is_rewound)
                self._records.database.save_step(self._state.thread.id, changed)

    async def drop(self) -> None:
        thread = self._state.thread
        for place in {thread.repository, *(step.checkout for step in self.steps)}:
            with contextlib.suppress(LinkCodeError):  # it may be gone
                if place:
                    await asyncio.to_thread(drop_snapshots, place, thread.id)

    def _queue(self, job: Callable[[], Awaitable[None]]) -> None:
        async def in_order(earlier: asyncio.Task[None] | None) -> None:
            if earlier:
                await asyncio.wait([earlier])
            try:
                await job()
            except (LinkCodeError, OSError) as error:
                log.warning("No checkpoint in %s: %s", self._state.thread.directory, error)
                if isinstance(error, GitTooSlow):
                    self._checkouts.too_slow.add(self._state.thread.directory)
                if not self._has_warned and not self._records.storage_error:  # which is told
                    self._has_warned = True
                    self._state.add_notice("This turn has no checkpoint.", str(error))

        self._last_job = self._tasks.start(in_order(self._last_job))

    def _latest(self) -> Step | None:
        return next(iter(self._records.database.steps(self._state.thread.id, 1)), None)

    def _new_step(self, checkout: Checkout, before: Snapshot) -> Step:
        return Step(
            number=latest.number + 1 if (latest := self._latest()) else 0,
            started_at=time.time(),
            checkout=checkout.top,
            before=before.tree,
            left_out=before.left_out,
            private=before.private,
        )

    async def _begin(self, position: int) -> None:
        directory = self._state.thread.directory
        if directory in self._checkouts.too_slow:
            return
        if checkout := await self._checkouts.find(directory):
            now = await asyncio.to_thread(checkout.snapshot)
            await self._save(checkout, self._new_step(checkout, now).but(position=position))

    async def _end(self, calls: list[ToolCall]) -> None:
        if (step := self._latest()) is None or step.after is not None:
            return
        if checkout := await self._checkouts.find(step.checkout):
            now = await asyncio.to_thread(checkout.snapshot)
            step = await self._finished(checkout, step, calls, now)
            # After a crash this snapshot is late, perhaps by days of the user's own work.
            is_late = self not in self._checkouts.writers
            await self._save(checkout, step.but(mixed=step.own) if is_late else step)

    async def _save(self, checkout: Checkout, *steps: Step) -> None:
        thread, latest = self._state.thread, self._latest()
        trees = {tree for step in steps for tree in (step.before, step.after) if tree}
        trees -= {latest.before, latest.after} if latest else set()
        await asyncio.to_thread(checkout.keep, thread.id, trees)
        for step in steps:
            self._records.database.save_step(thread.id, step)
        self._state.update(repository=checkout.repository)
        if any(step.touched for step in steps):
            await note_changed_files(self._records, thread, self.steps)

    def _calls(self) -> list[ToolCall]:
        """The latest turn's, with those of its subagents."""
        state, since = self._state, self._state.thread.turn_started_at or 0
        conversations = [(state.conversation, state.thread.turn_first_item)] + [
            (state.recorder.conversation(task.id), 0)
            for task in state.recorder.tasks.values()
            if (task.ended_at or since) >= since
        ]
        items = (it for found, at in conversations for it in found.items(at, found.count).values())
        return [item for item in items if isinstance(item, ToolCall)]

    def _claimed_since(self, top: str, moment: float) -> Iterator[str]:
        thread = self._state.thread
        if thread.active_at < moment and not thread.in_turn:
            return
        for step in self._records.database.steps(thread.id, NEIGHBOURING_STEPS):
            if step.checkout == top and step.ended_at is None:
                yield from claims_of(self._calls(), thread.directory, top).paths
            elif step.checkout == top and (step.ended_at or 0) >= moment:
                yield from step.own

    async def _finished(
        self, checkout: Checkout, step: Step, calls: list[ToolCall], now: Snapshot
    ) -> Step:
        top = checkout.top
        changes = await asyncio.to_thread(changes_between, top, step.before, now.tree)
        claims = claims_of(calls, self._state.thread.directory, top)
        neighbours = [other for other in self._checkouts.writers if other is not self and changes]
        others = {path for it in neighbours for path in it._claimed_since(top, step.started_at)}
        own, unsure = attribute((change.name for change in changes), claims, others)
        pure = await asyncio.to_thread(_accounted_for, top, changes, claims) if own else set()
        changed = {*own, *unsure}
        return step.but(
            after=now.tree,
            ended_at=time.time(),
            own=tuple(own),
            unsure=tuple(unsure),
            mixed=tuple(path for path in own if path in others or path not in pure),
            left_out=tuple(changed.intersection([*step.left_out, *now.left_out])),
            private=tuple(changed.intersection(step.private)),
        )


def _accounted_for(top: str, changes: list[Change], claims: Claims) -> set[str]:
    """Files in which taking the change back can lose nobody else's lines."""
    claimed = claims.paths
    removed = {it.name: it.old for it in changes if it.new is None and it.name in claimed}
    moved = {it.name for it in changes if it.old is None and it.new in removed.values()}
    edited = [
        ChangedFile(
            path=it.name,
            status="modified",
            old_blob=it.old.blob if it.old else None,
            new_blob=it.new.blob,
        )
        for it in changes
        if it.name in claims.edited and it.new and SUBMODULE not in (*(it.old or ()), *it.new)
    ]
    diffs = diff_files(top, edited) if edited else ()
    return {*removed, *moved, *(it.path for it in diffs if it and claims.account_for(it))}
