"""Builds each of the host's services once, and hands each what it needs."""

import asyncio
from functools import partial

from linkcode_tui.host.api.approvals import Approvals
from linkcode_tui.host.api.caller import Caller
from linkcode_tui.host.api.following import Following
from linkcode_tui.host.api.histories import HistoryOperations
from linkcode_tui.host.api.machine import Machine
from linkcode_tui.host.api.organising import Organising
from linkcode_tui.host.api.reviewing import Reviewing
from linkcode_tui.host.api.threads import Threads
from linkcode_tui.host.api.worktrees import WorktreeOperations
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.changes.checkpoints import Checkpoints, Writers
from linkcode_tui.host.changes.git_jobs import GitJobs
from linkcode_tui.host.changes.git_status import GitStatuses
from linkcode_tui.host.changes.managed_worktrees import ManagedWorktrees
from linkcode_tui.host.changes.old_checkpoints import OldCheckpoints
from linkcode_tui.host.changes.overlaps import Overlaps
from linkcode_tui.host.changes.races import Races
from linkcode_tui.host.changes.review import Reviews
from linkcode_tui.host.changes.rewinding import Rewinder
from linkcode_tui.host.changes.shipping import Shipping
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.doctor import diagnose
from linkcode_tui.host.feed import Feed
from linkcode_tui.host.file_names import FileNames
from linkcode_tui.host.history.fork import Forks
from linkcode_tui.host.history.histories import Histories
from linkcode_tui.host.new_tasks import NewTasks
from linkcode_tui.host.organise.pull_requests import PullRequests
from linkcode_tui.host.organise.searching import Searching
from linkcode_tui.host.organise.settling import Settling
from linkcode_tui.host.organise.snoozing import Snoozing
from linkcode_tui.host.overview import Announcements, overview_of
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.edits import Edits
from linkcode_tui.host.thread.launcher import Launcher
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.viewing import Viewing
from linkcode_tui.host.workspaces import Workspaces
from linkcode_tui.store.database import Database
from linkcode_tui.store.paths import Paths
from linkcode_tui.store.uploads import Uploads
from linkcode_tui.wire.jobs import BackgroundJobs


class Services:
    """Only the server holds this. No service or operation is given it."""

    def __init__(self, paths: Paths, tag: str, tools_address: str) -> None:
        """`tag` marks the processes that this host starts."""
        self.store = store = ThreadStore(Database(paths.database))
        self.configuration = configuration = Configuration(paths, store)
        self.launcher = launcher = Launcher(configuration, store.database, tag, tools_address)
        self._uploads = Uploads(paths.uploads)
        self._workspaces = workspaces = Workspaces(store)
        self._announcements = Announcements(store)
        self._checkouts = checkouts = Checkouts(paths)
        self._old_checkpoints = OldCheckpoints(store, checkouts)
        self._writers = Writers()
        self._worktrees = worktrees = ManagedWorktrees(store, configuration, launcher, checkouts)
        self.sessions = sessions = Sessions(store, worktrees, self._make_session)
        self._new_tasks = NewTasks(store, sessions, configuration, workspaces, worktrees, checkouts)
        self._histories = Histories(store, sessions, configuration, launcher)
        self._forks = Forks(store, sessions, configuration, workspaces)
        self._statuses = GitStatuses(store, checkouts)
        self.viewing = Viewing(store, self._histories, self._statuses)
        self.settling = Settling(store, configuration)
        self._snoozing = Snoozing(store)
        self.pull_requests = PullRequests(store, self.settling, self._announcements)
        self._searching = Searching(store)
        self._file_names = FileNames()
        self._reviews = reviews = Reviews(store, sessions, checkouts)
        self._rewinder = partial(
            Rewinder, store, sessions, configuration, launcher, checkouts, reviews
        )
        self._shipping = Shipping(store, reviews, checkouts, worktrees, self.pull_requests)
        self._git_jobs = GitJobs(store.work_ended)
        self._races = Races(store, sessions, launcher.trust, worktrees, reviews, self.settling)
        self.is_ending = False
        self._jobs = BackgroundJobs()
        store.observers |= {sessions, Overlaps(store), self._statuses, self._races}
        store.observers |= {self.settling, self._snoozing, self.pull_requests}

    def take_over(self) -> None:
        """Finish what the last host left, and catch up on the time since."""
        self.sessions.recover()
        queued = (it for record in self.store.records.values() for it in record.queue.messages)
        self._uploads.keep_only({name for message in queued for name in message.images})
        self._snoozing.wake_those_due()
        self.settling.sweep()
        self._jobs.start(self.store.purge(with_unfinished_forks=True))
        self._jobs.start(self._old_checkpoints.move_all())
        self._jobs.start(self.pull_requests.poll())

    def new_feed(self) -> Feed:
        sources = self.configuration, self._workspaces, self.store, self._announcements
        return Feed(self.store, self.sessions, partial(overview_of, *sources))

    def operations_for(self, caller: Caller) -> tuple[object, ...]:
        """Between them, these have every method of `Environment`."""
        store, sessions, configuration = self.store, self.sessions, self.configuration
        launcher, histories, worktrees = self.launcher, self._histories, self._worktrees
        doctor = partial(diagnose, configuration, store, launcher)
        return (
            Following(caller, store, sessions, self.viewing),
            Threads(
                caller, store, sessions, self._new_tasks, histories, self._workspaces, self._uploads
            ),
            Approvals(caller, store, sessions, launcher),
            Organising(
                caller,
                store,
                sessions,
                self.settling,
                self._snoozing,
                self.pull_requests,
                self._searching,
                self._file_names,
            ),
            HistoryOperations(caller, histories, self._forks),
            Reviewing(
                caller, self._reviews, self._shipping, self._rewinder, histories, self._git_jobs
            ),
            WorktreeOperations(
                store, self._new_tasks, worktrees, self._races, self._git_jobs, caller
            ),
            Machine(
                caller,
                store,
                sessions,
                configuration,
                self._workspaces,
                self._announcements,
                doctor,
            ),
        )

    @property
    def has_work(self) -> bool:
        """Whether the host is needed even with no client."""
        threads = (session.thread for session in self.sessions.live)
        return (
            any(thread.at_work or thread.is_titling for thread in threads)
            or self.store.waits_for_room
            or self._git_jobs.are_running
            or self._old_checkpoints.is_moving
            or self.pull_requests.is_looking
        )

    async def shut_down(self) -> None:
        self.is_ending = True
        self._jobs.cancel()
        await self._git_jobs.cancel()
        await self.sessions.stop_all()
        await asyncio.to_thread(self._checkouts.clear_scratch)
        await self.store.close()
        self.launcher.close()

    def _make_session(self, thread_id: str) -> Session:
        store, checkouts = self.store, self._checkouts
        state = ThreadState(thread_id, store)
        checkpoints = Checkpoints(state, store, checkouts, self._old_checkpoints, self._writers)
        edits = Edits(state, checkpoints, checkouts)
        return Session(
            state, checkpoints, edits, store, self.configuration, self.launcher, self._worktrees
        )
