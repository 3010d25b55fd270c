"""Bringing the checkpoints of format 1 over, behind everything else that the host does."""

import asyncio
import logging
import os
import time

from linkcode_tui.git import old_checkpoints
from linkcode_tui.git.files import Files
from linkcode_tui.git.old_checkpoints import OldStep
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import FileChange
from linkcode_tui.store.rows import readable

log = logging.getLogger(__name__)


class OldCheckpoints:
    """A thread whose repository is out of reach is tried again by the next host."""

    def __init__(self, store: ThreadStore, checkouts: Checkouts) -> None:
        self._store = store
        self._database = store.database
        self._checkouts = checkouts
        self._waiting = self._database.threads_with_old_steps()
        self._moves: dict[str, asyncio.Task[set[str]]] = {}
        self.is_moving = bool(self._waiting)

    async def moved(self, thread_id: str) -> set[str]:
        """Move this thread's now, if they are waiting. Returns the repositories that had them."""
        if thread_id not in self._waiting:
            return set()
        if thread_id not in self._moves:
            self._moves[thread_id] = asyncio.create_task(self._move(thread_id))
        return await asyncio.shield(self._moves[thread_id])

    async def move_all(self) -> None:
        try:
            emptied = {it: found for it in self._waiting if (found := await self.moved(it))}
            if emptied:
                closed = {thread.id for thread in self._database.threads(closed=True)}
                for repository in set[str]().union(*emptied.values()):
                    await self._clear(repository, emptied, closed)
                for thread_id in emptied:
                    self._database.forget_old_steps(thread_id)
        finally:
            self.is_moving = False
        if self._waiting:
            self._store.work_ended()

    async def _clear(self, repository: str, emptied: dict[str, set[str]], closed: set[str]) -> None:
        try:
            await asyncio.to_thread(old_checkpoints.remove_from, repository, {*emptied, *closed})
        except (LinkCodeError, OSError) as error:
            log.warning("Old checkpoints stay in %s: %s", repository, error)
            for thread_id in [it for it in emptied if repository in emptied[it]]:
                del emptied[thread_id]

    async def _move(self, thread_id: str) -> set[str]:
        rows = self._database.old_steps(thread_id)
        steps = {step.number: step for step in self._database.steps(thread_id)}
        is_whole, found = True, dict[str, Files | None]()
        for old in readable(OldStep.model_validate_json, rows):
            if (step := steps.get(old.number)) is None:
                continue
            if old.checkout not in found:
                found[old.checkout] = await self._files_for(thread_id, old.checkout)
            changes = list(step.files) or old.by_name_only()
            if files := found[old.checkout]:
                try:
                    if not any(change.is_known for change in step.files):
                        changes = await asyncio.to_thread(self._copy, thread_id, old, files)
                except (LinkCodeError, OSError) as error:
                    log.warning("Could not move a checkpoint of %s: %s", old.checkout, error)
                    # Only trees that are gone will not be there for the next host either.
                    is_whole = is_whole and "bad object" in str(error)
            moved = step.but(files=tuple(changes), ended_at=step.ended_at or time.time())
            if moved != step:
                self._database.save_step(thread_id, moved)
        repositories = {files.checkout.location.repository for files in found.values() if files}
        thread = self._store.threads.get(thread_id)
        if thread and thread.repository and not any(map(os.path.lexists, found)):
            # Its worktree is gone, and the refs are still in the repository.
            repositories |= set(filter(os.path.isdir, [thread.repository]))
        return repositories if is_whole else set()

    async def _files_for(self, thread_id: str, top: str) -> Files | None:
        thread = self._store.threads.get(thread_id)
        try:
            files = await self._checkouts.files_in(thread.directory if thread else top)
            return files if files.checkout.top == top else await self._checkouts.files_in(top)
        except LinkCodeError:
            return None

    def _copy(self, thread_id: str, old: OldStep, files: Files) -> list[FileChange]:
        with files.checkout.lock:
            changes = old_checkpoints.changes_of(old, files)
            self._checkouts.archive.add(thread_id, files, changes)
        return changes
