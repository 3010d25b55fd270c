"""New tasks, and the choices that they start with."""

import asyncio
import time
import uuid

from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.changes.managed_worktrees import ManagedWorktrees
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.workspaces import Workspaces, resolve_directory
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.record import Agent, Filing, Place, ThreadRecord
from linkcode_tui.model.thread.selection import Pick, Selection, carry_over
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.store.rows import readable


class NewTasks:
    """Makes threads that have not begun, which the wire calls drafts."""

    def __init__(
        self,
        store: ThreadStore,
        sessions: Sessions,
        configuration: Configuration,
        workspaces: Workspaces,
        worktrees: ManagedWorktrees,
        checkouts: Checkouts,
    ) -> None:
        self._store = store
        self._sessions = sessions
        self._configuration = configuration
        self._workspaces = workspaces
        self._worktrees = worktrees
        self._checkouts = checkouts

    async def create(
        self, typed: str, agent: str | None, like: str | None, flags: Selection | None
    ) -> Thread:
        """`flags` are those of a command, and None in a window."""
        configuration, earlier = self._configuration, self._store.threads.get(like or "")
        configuration.reload()
        agent = agent or configuration.settings.default_agent
        if flags is not None or configuration.error is None:  # A window shows the error by itself.
            configuration.adapter(agent)
        directory = await asyncio.to_thread(resolve_directory, typed)
        worktree = self._worktrees.containing(directory)
        workspace = worktree.workspace if worktree else directory
        if worktree is None:
            await self._workspaces.use(workspace)
        chosen = carry_over(
            self._previous_pick(agent, earlier),
            agent=agent,
            directory=workspace,
            workspace_model=self._workspaces.default_model(workspace, agent),
            from_cli=flags is not None,
        ).overridden_by(flags or Selection())
        place = await self._with_mode(Place(directory, worktree=worktree), workspace, earlier)
        now, thread_id = time.time(), str(uuid.uuid4())
        record = ThreadRecord(thread_id, Agent(agent, chosen, chosen), place, Filing(now, now))
        session = self._sessions.add(record.listed(False))
        await session.turns.refresh_branch()
        return session.thread

    def choose_mode(self, thread_id: str, new_worktree: bool, base: str | None) -> None:
        thread = self._store.thread(thread_id)
        if not thread.is_draft and not (thread.wants_worktree and thread.status == "stopped"):
            raise LinkCodeError(
                "This thread has begun, and stays where it is.", "Start a new task."
            )
        self._store.change(
            thread_id, self._store.record(thread_id).place.wanting(new_worktree, base)
        )

    def remember_pick(self, thread_id: str) -> None:
        """For new tasks that are not made from an open thread."""
        thread = self._store.thread(thread_id)
        self._store.database.save_note("pick", thread.agent, _pick_of(thread).model_dump_json())

    async def _with_mode(self, place: Place, workspace: str, earlier: Thread | None) -> Place:
        if earlier and earlier.is_draft and earlier.directory == place.directory:
            return place.wanting(earlier.wants_worktree, earlier.base_branch)
        own = self._configuration.workspace_settings(workspace)
        if (is_wanted := own.new_worktree) is None:
            everywhere = self._configuration.settings.new_worktree
            is_wanted = everywhere and await self._checkouts.find(place.directory) is not None
        return place.wanting(is_wanted and not place.worktree, own.base_branch)

    def _previous_pick(self, agent: str, earlier: Thread | None) -> Pick | None:
        remembered = self._store.database.note("pick", agent)
        if remembered and (earlier is None or earlier.agent != agent):
            return next(iter(readable(Pick.model_validate_json, [remembered])), None)
        return _pick_of(earlier) if earlier else None


def _pick_of(thread: Thread) -> Pick:
    return Pick(selection=thread.chosen, agent=thread.agent, directory=thread.workspace)
