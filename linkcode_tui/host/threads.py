"""The session manager: it owns the threads and hands out their sessions."""

import asyncio
import contextlib
import os
from pathlib import Path
from typing import Any

from linkcode_tui.agents.events import TurnEnded
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.changes.git_jobs import GitJobs
from linkcode_tui.host.changes.managed_worktrees import Worktrees
from linkcode_tui.host.changes.old_checkpoints import OldCheckpoints
from linkcode_tui.host.changes.overlaps import Overlaps
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.launcher import Launcher
from linkcode_tui.host.thread.lifecycle import RESUME_HINT
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.workspaces import Workspaces
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.feed import Overview
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.store.database import Database
from linkcode_tui.store.paths import Paths
from linkcode_tui.store.uploads import Uploads


class Manager:
    def __init__(self, paths: Paths, tag: str, tools_address: str) -> None:
        """`tag` marks the processes that this manager starts."""
        self.database = Database(paths.database)
        self.records = ThreadStore(self.database)
        self.configuration = Configuration(paths, self.records)
        self.workspaces = Workspaces(self.records)
        self.launcher = Launcher(self.configuration, self.database, tag, tools_address)
        self.checkouts = Checkouts(paths)
        self.old_checkpoints = OldCheckpoints(self.records, self.checkouts)
        self.checkouts.moved_over = self.old_checkpoints.moved
        self.worktrees = Worktrees(self.records, self.configuration, self.launcher, self.checkouts)
        self.records.observers.add(Overlaps(self.records, self.change))
        self.git_jobs = GitJobs(self.records.overview_changed)
        self.is_closed = False
        self._announcement: str | None = None
        self._sessions: dict[str, Session] = {}
        for thread in list(self.records.threads.values()):
            if thread.status != "stopped" or thread.at_work or thread.is_titling:
                self._recover(thread)
        self.uploads = Uploads(paths.uploads)
        queued = (message for thread in self.records.threads.values() for message in thread.queue)
        self.uploads.keep_only({name for message in queued for name in message.images})

    def _recover(self, thread: Thread) -> None:
        """The last host was killed while this thread's agent was alive."""
        state = self.session(thread.id).state
        if thread.in_turn or (thread.status == "starting" and thread.queue):
            state.in_turn = thread.in_turn
            state.end_turn(TurnEnded("interrupted", "Interrupted: LinkCode ended.", RESUME_HINT))
        state.stop_tasks(lambda task: True)
        state.conversation.cancel_open_calls(thread.turn_first_item)
        state.update(is_titling=False, check=None if thread.check == "running" else thread.check)

    @property
    def live_sessions(self) -> list[Session]:
        sessions = self._sessions.values()
        return [s for s in sessions if s.thread.status != "stopped" or s.thread.at_work]

    def overview(self) -> Overview:
        configuration = self.configuration
        return Overview(
            workspaces=self.workspaces.by_recent_use(),
            agents=configuration.agents(),
            settings=configuration.settings,
            config_file=str(configuration.paths.config_file),
            config_error=str(configuration.error) if configuration.error else None,
            storage_error=self.records.storage_error,
            announcement=self._announcement,
        )

    def announce_once(self, text: str) -> None:
        if text != self._announcement and not self.database.note("announced", text):
            self._announcement = text
            self.records.overview_changed()

    def announced(self, text: str) -> None:
        self.database.save_note("announced", text, "yes")
        self._announcement = None
        self.records.overview_changed()

    def thread(self, thread_id: str) -> Thread:
        if (thread := self.records.threads.get(thread_id)) is None:
            raise LinkCodeError("That thread has been closed.")
        return thread

    def change(self, thread_id: str, **changes: Any) -> None:
        """Without making a session for it, since this may be done to thousands."""
        thread = self.thread(thread_id)
        if session := self._sessions.get(thread_id):
            session.state.update(**changes)
        elif (changed := thread.but(**changes)) != thread:
            self.records.put_thread(changed)

    def session(self, thread_id: str) -> Session:
        if thread_id not in self._sessions:
            thread = self.thread(thread_id)
            self._sessions[thread_id] = Session(
                thread,
                self.records,
                self.configuration,
                self.launcher,
                self.checkouts,
                self.worktrees,
            )
        return self._sessions[thread_id]

    def add(self, thread: Thread) -> Session:
        self.records.put_thread(thread)
        return self.session(thread.id)

    def session_asking(self, request_id: str) -> Session:
        for session in self.live_sessions:
            if any(request.id == request_id for request in session.thread.requests):
                return session
        raise LinkCodeError("That request was already answered, or has expired.")

    def remember_viewed(self, thread_id: str) -> None:
        if thread := self.records.threads.get(thread_id):
            with contextlib.suppress(LinkCodeError):  # a full disk must not prevent reading
                self.database.save_note("viewed", thread.workspace, thread_id)

    def thread_to_reopen(self, directory: str) -> str | None:
        directory = os.path.realpath(directory)
        listed = [thread for thread in self.records.threads.values() if not thread.is_draft]
        nearby = [thread for thread in listed if directory in (thread.workspace, thread.directory)]
        viewed = self.database.note("viewed", directory)
        if any(thread.id == viewed for thread in nearby):
            return viewed
        if self.database.note("draft", directory):
            return None
        if not nearby and Path(directory) == Path.home().resolve():  # where SSH logins land
            nearby = listed
        latest = max(nearby, key=lambda thread: (thread.at_work, thread.active_at), default=None)
        return latest.id if latest else None

    async def close_thread(self, thread_id: str) -> None:
        session = self.session(thread_id)
        await session.stop()
        if session.thread.wants_worktree and not session.thread.is_draft:
            await self.worktrees.made(thread_id)
        await session.state.checkpoints.drop()
        while session.thread.status != "stopped":  # another client resumed it meanwhile
            await session.stop()
        if thread_id in self._sessions:
            self.records.remove_thread(thread_id)
            del self._sessions[thread_id]

    async def shut_down(self) -> None:
        await self.git_jobs.cancel()
        await asyncio.gather(*(session.stop() for session in self.live_sessions))
        await self.worktrees.made()
        await asyncio.gather(*(it.state.checkpoints.taken() for it in self._sessions.values()))
        self.records.try_to_save()
        self.is_closed = True
        await asyncio.to_thread(self.checkouts.clear_scratch)
        self.launcher.close()
        self.database.close()
