"""Keeping the branch and the changed files of the threads in view up to date."""

import asyncio
import importlib
import logging
import os
from collections.abc import Hashable

from linkcode_tui.git.checkout import Checkout
from linkcode_tui.git.status import folders_to_watch, standing_of
from linkcode_tui.host.thread.store import Observer
from linkcode_tui.host.threads import Manager
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.wire.jobs import BackgroundJobs, Cancellation

log = logging.getLogger(__name__)


class GitStatuses(Observer):
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._viewed: dict[Hashable, str | None] = {}
        self._following: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._tasks = BackgroundJobs()

    def view(self, viewer: Hashable, thread_id: str | None) -> None:
        self._viewed[viewer] = thread_id
        if thread_id is None:
            del self._viewed[viewer]
        self._follow_those_in_view()

    def thread_changed(self, thread_id: str) -> None:
        if thread_id in self._viewed.values():
            self._follow_those_in_view()

    def files_changed(self, thread_id: str) -> None:
        if thread_id in self._viewed.values():  # perhaps in a folder that is not watched
            self._tasks.start(self.refresh(thread_id))

    async def refresh(self, thread_id: str, checkout: Checkout | None = None) -> None:
        threads = self._manager.records.threads
        try:
            thread = self._manager.thread(thread_id)
            checkout = checkout or await self._manager.checkouts.require(thread.directory)
            base = thread.worktree.base if thread.worktree else None
            branch, standing = await asyncio.to_thread(standing_of, checkout, base)
            if self._manager.thread(thread_id).directory == thread.directory:
                self._manager.change(thread_id, branch=branch, standing=standing)
        except LinkCodeError:
            if thread_id in threads:
                self._manager.change(thread_id, standing=None)

    def _follow_those_in_view(self) -> None:
        threads = (self._manager.records.threads.get(it or "") for it in self._viewed.values())
        wanted = {
            (thread.id, thread.directory) for thread in threads if thread and not thread.is_draft
        }
        for place in self._following.keys() - wanted:
            self._following.pop(place).cancel()
        for place in wanted - self._following.keys():
            self._following[place] = self._tasks.start(self._follow(*place))

    async def _follow(self, thread_id: str, directory: str) -> None:
        watchfiles = await asyncio.to_thread(importlib.import_module, "watchfiles")
        while checkout := await self._manager.checkouts.find(directory):
            folders = await asyncio.to_thread(folders_to_watch, checkout)
            # It runs once the watch below is in place, so that nothing falls between them.
            self._tasks.start(self.refresh(thread_id, checkout))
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
            except ExceptionGroup:  # as when a name is not UTF-8, after which a new watch works
                await asyncio.sleep(1)
            except (OSError, RuntimeError) as error:
                log.warning("Cannot watch %s: %s", directory, error)
                return
