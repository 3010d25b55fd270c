"""Worktrees, and races between them."""

import asyncio

from linkcode_tui.host.api.caller import Caller, open_to_agents, refusal_of
from linkcode_tui.host.changes.git_jobs import GitJobs
from linkcode_tui.host.changes.managed_worktrees import ManagedWorktrees
from linkcode_tui.host.changes.races import Races
from linkcode_tui.host.new_tasks import NewTasks
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.files.worktrees import Leftover, RaceResult


class WorktreeOperations:
    def __init__(
        self,
        store: ThreadStore,
        new_tasks: NewTasks,
        worktrees: ManagedWorktrees,
        races: Races,
        git_jobs: GitJobs,
        caller: Caller,
    ) -> None:
        self._store = store
        self._new_tasks = new_tasks
        self._worktrees = worktrees
        self._races = races
        self._git_jobs = git_jobs
        self._caller = caller

    @open_to_agents
    async def choose_mode(self, thread_id: str, new_worktree: bool, base: str | None) -> None:
        self._new_tasks.choose_mode(thread_id, new_worktree, base)

    @open_to_agents
    async def branches(self, thread_id: str) -> list[str]:
        return await self._worktrees.bases_for(self._store.thread(thread_id))

    @open_to_agents
    async def worktrees(self) -> list[Leftover]:
        return await asyncio.gather(*map(self._worktrees.inspect, self._worktrees.known()))

    @open_to_agents
    async def left_by_closing(self, thread_id: str) -> Leftover | None:
        worktree = self._store.thread(thread_id).worktree
        return await self._worktrees.inspect(worktree, thread_id) if worktree else None

    @open_to_agents
    async def remove_worktree(
        self, path: str, accepted_losses: list[str], inspected_at: float = 0
    ) -> str:
        if accepted_losses and self._caller.is_agent:
            raise refusal_of("remove a worktree that holds work")
        removing = self._worktrees.remove(path, accepted_losses, inspected_at)
        return await self._git_jobs.run(path, removing)

    @open_to_agents
    async def enter_race(self, thread_id: str, race_id: str, base: str | None) -> None:
        self._new_tasks.choose_mode(thread_id, True, base)
        self._races.enter(thread_id, race_id)

    @open_to_agents
    async def race_results(self, thread_id: str) -> list[RaceResult]:
        return await self._races.results(thread_id)

    @open_to_agents
    async def keep_winner(self, thread_id: str) -> None:
        await self._races.keep(thread_id)
