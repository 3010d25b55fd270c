"""What follows from a window showing a thread, and where the next window picks up."""

import asyncio
import contextlib
import os
from pathlib import Path

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.changes.git_status import GitStatuses
from linkcode_tui.host.history.histories import Histories
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.wire.jobs import BackgroundJobs


class Viewing:
    """A thread in view is kept in step with its checkout, and with the agent's own app."""

    def __init__(self, store: ThreadStore, histories: Histories, statuses: GitStatuses) -> None:
        self._store = store
        self._histories = histories
        self._statuses = statuses
        self._jobs = BackgroundJobs()
        self._following: dict[object, asyncio.Task[None]] = {}

    def view(self, window: object, thread_id: str | None, variables: Variables) -> None:
        if following := self._following.pop(window, None):
            following.cancel()
        self._statuses.view(window, thread_id)
        if thread := self._store.threads.get(thread_id or ""):
            self._following[window] = self._jobs.start(self._histories.follow(thread.id, variables))
            with contextlib.suppress(LinkCodeError):  # A full disk must not prevent reading.
                self._store.database.save_note("viewed", thread.workspace, thread.id)

    def thread_to_reopen(self, directory: str) -> str | None:
        directory, database = os.path.realpath(directory), self._store.database
        listed = [thread for thread in self._store.threads.values() if not thread.is_draft]
        nearby = [thread for thread in listed if directory in (thread.workspace, thread.directory)]
        viewed = database.note("viewed", directory)
        if any(thread.id == viewed for thread in nearby):
            return viewed
        if database.note("draft", directory):
            return None
        # An SSH login starts in the home folder, whatever its user was working on.
        if not nearby and Path(directory) == Path.home().resolve():
            nearby = listed
        latest = max(nearby, key=lambda thread: (thread.at_work, thread.active_at), default=None)
        return latest.id if latest else None
