"""What a thread has changed."""

import asyncio

from linkcode_tui.git.checkout import Checkout, Snapshot
from linkcode_tui.git.diffing import Change, changed_files, empty_tree, fork_point
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.review import ChangedFile, Changeset, Scope, Turn
from linkcode_tui.model.text import one_line
from linkcode_tui.sessions.manager import Manager
from linkcode_tui.sessions.session import Session

MOST_LEFT_OUT = 100


class Review:
    """A thread's checkout at one moment."""

    def __init__(self, session: Session, checkout: Checkout, now: Snapshot) -> None:
        self.session = session
        self.checkout = checkout
        self.now = now

    @classmethod
    async def of(cls, manager: Manager, thread_id: str) -> "Review":
        session = manager.session(thread_id)
        await session.state.checkpoints.taken()
        checkout = await manager.checkouts.require(session.thread.directory)
        return cls(session, checkout, await asyncio.to_thread(checkout.snapshot))

    async def changeset(self, scope: Scope) -> Changeset:
        files = tuple(file for _, file in await self.changes(scope))
        return Changeset(files=files, left_out=self.now.left_out[:MOST_LEFT_OUT])

    async def changes(self, scope: Scope) -> list[tuple[Change, ChangedFile]]:
        """In a checkout that others use too, only the files that the thread may have written."""
        top, now, worktree = self.checkout.top, self.now, self.session.thread.worktree
        if scope == "uncommitted":
            return await self._between(now.head or await asyncio.to_thread(empty_tree, top))
        base = worktree.base if worktree and scope == "thread" else None
        if base and (start := await asyncio.to_thread(fork_point, top, base)):
            return await self._between(start)
        steps = await self.session.state.checkpoints.steps_so_far(self.checkout, now)
        if scope != "thread":
            steps = [step for step in steps if step.is_turn_at(scope)][-1:]
            if not steps:
                hint = "Review the whole thread instead."
                raise LinkCodeError("That turn has no checkpoint.", hint)
        if not steps:
            return []
        touched = {path for step in steps for path in step.touched}
        found = await self._between(steps[0].before, None if scope == "thread" else steps[0].after)
        return [pair for pair in found if touched & {pair[1].path, pair[1].old_path}]

    async def _between(self, old: str, new: str | None = None) -> list[tuple[Change, ChangedFile]]:
        return await asyncio.to_thread(changed_files, self.checkout.top, old, new or self.now.tree)


async def turns(manager: Manager, thread_id: str) -> list[Turn]:
    checkpoints = manager.session(thread_id).state.checkpoints
    await checkpoints.taken()
    manager.records.try_to_save()
    sizes = {s.position: len(s.touched) for s in checkpoints.steps if s.is_turn_at(s.position)}
    return [
        Turn(index=index, text=one_line(text, 200), files=sizes.get(index))
        for index, text in manager.database.prompts(thread_id)
    ]
