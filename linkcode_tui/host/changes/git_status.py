"""Keeping the branch and the changed files of the threads in view up to date."""

import asyncio
import importlib
import logging
import os
from dataclasses import replace

from linkcode_tui.git.checkout import Checkout
from linkcode_tui.git.status import folders_to_watch, standing_of
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.thread.store import Observer, ThreadStore
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import GitStatus
from linkcode_tui.model.thread.record import ThreadRecord
from linkcode_tui.wire.jobs import BackgroundJobs, Cancellation

log = logging.getLogger(__name__)


class GitStatuses(Observer):
    def __init__(self, store: ThreadStore, checkouts: Checkouts) -> None:
        self._store = store
        self._checkouts = checkouts
        self._viewed: dict[object, str | None] = {}
        self._following: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._jobs = BackgroundJobs()

    def view(self, viewer: object, thread_id: str | None) -> None:
        self._viewed[viewer] = thread_id
        if thread_id is None:
            del self._viewed[viewer]
        self._follow_those_in_view()

    def thread_changed(self, thread_id: str) -> None:
        if thread_id in self._viewed.values():
            self._follow_those_in_view()

    def files_changed(self, thread_id: str) -> None:
        if thread_id in self._viewed.values():  # The change may be in a folder that is not watched.
            self._jobs.start(self.refresh(thread_id))

    async def refresh(self, thread_id: str, checkout: Checkout | None = None) -> None:
        threads = self._store.threads
        try:
            thread = self._store.thread(thread_id)
            checkout = checkout or await self._checkouts.require(thread.directory)
            base = thread.worktree.base if thread.worktree else None
            branch, standing = await asyncio.to_thread(standing_of, checkout, base)
            if self._store.thread(thread_id).directory == thread.directory:
                record = self._store.record(thread_id)
                self._show(record.with_parts(record.place.on_branch(branch)), standing)
        except LinkCodeError:
            if thread_id in threads:
                self._show(self._store.record(thread_id), None)

    def _show(self, record: ThreadRecord, status: GitStatus | None) -> None:
        self._store.put(record, replace(self._store.live(record.id), git_status=status))

    def _follow_those_in_view(self) -> None:
        threads = (self._store.threads.get(it or "") for it in self._viewed.values())
        wanted = {
            (thread.id, thread.directory) for thread in threads if thread and not thread.is_draft
        }
        for place in self._following.keys() - wanted:
            self._following.pop(place).cancel()
        for place in wanted - self._following.keys():
            self._following[place] = self._jobs.start(self._follow(*place))

    async def _follow(self, thread_id: str, directory: str) -> None:
        watchfiles = await asyncio.to_thread(importlib.import_module, "watchfiles")
        while checkout := await self._checkouts.find(directory):
            folders = await asyncio.to_thread(folders_to_watch, checkout)
            # It runs once the watch below is in place, so that nothing falls between them.
            self._jobs.start(self.refresh(thread_id, checkout))
            try:
                async for changes in watchfiles.awatch(
                    *folders,
                    watch_filter=None,
                    recursive=False,
                    step=200,
                    debounce=600,
                    stop_event=Cancellation(),
                ):
                    if any(how.name == "added" and os.path.isdir(path) for how, path in changes):
                        break
                    await self.refresh(thread_id, checkout)
            except ExceptionGroup:  # A name that is not UTF-8 ends the watch, and a new one works.
                await asyncio.sleep(1)
            except (OSError, RuntimeError) as error:
                log.warning("Cannot watch %s: %s", directory, error)
                return
