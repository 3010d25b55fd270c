"""Worktrees, and races between them."""

import asyncio

from linkcode_tui.host.api.base import Operations
from linkcode_tui.model.files.worktrees import Leftover, RaceResult


class Worktrees(Operations):
    async def choose_mode(self, thread_id: str, new_worktree: bool, base: str | None) -> None:
        """Where a draft will run. None leaves its base branch as it is."""
        from linkcode_tui.host.drafting import choose_mode

        choose_mode(self._manager.session(thread_id), new_worktree, base)

    async def branches(self, thread_id: str) -> list[str]:
        from linkcode_tui.git.worktrees import branches, usable_base

        directory = self._manager.thread(thread_id).workspace
        await asyncio.to_thread(usable_base, directory, None)
        return await asyncio.to_thread(branches, directory)

    async def worktrees(self) -> list[Leftover]:
        worktrees = self._manager.worktrees
        return await asyncio.gather(*map(worktrees.inspect, worktrees.known()))

    async def left_by_closing(self, thread_id: str) -> Leftover | None:
        worktree = self._manager.thread(thread_id).worktree
        return await self._manager.worktrees.inspect(worktree, thread_id) if worktree else None

    async def remove_worktree(
        self, path: str, accepted_losses: list[str], inspected_at: float = 0
    ) -> str:
        """Refused if anything else, or newer, would be lost. Returns what was done."""
        if accepted_losses:
            self._client.require_user("remove a worktree that holds work")
        removing = self._manager.worktrees.remove(path, accepted_losses, inspected_at)
        return await self._manager.git_jobs.run(path, removing)

    async def enter_race(self, thread_id: str, race_id: str, base: str | None) -> None:
        """For a draft, which then gets a worktree."""
        self._client.races.enter(self._manager.session(thread_id), race_id, base)

    async def race_results(self, thread_id: str) -> list[RaceResult]:
        """Of every thread in its race."""
        return await self._client.races.results(thread_id)

    async def keep_winner(self, thread_id: str) -> None:
        await self._client.races.keep(thread_id)
