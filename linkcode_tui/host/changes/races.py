"""Threads that were given the same task, each in a worktree of its own."""

import asyncio

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.changes.managed_worktrees import ManagedWorktrees
from linkcode_tui.host.changes.review import Reviews
from linkcode_tui.host.organise.settling import Settling
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.thread.store import Observer, ThreadStore
from linkcode_tui.host.thread.trust import Trust
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.worktrees import RaceResult
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.wire.jobs import BackgroundJobs


class Races(Observer):
    """Runs the workspace's check command after each of an entrant's turns."""

    def __init__(
        self,
        store: ThreadStore,
        sessions: Sessions,
        trust: Trust,
        worktrees: ManagedWorktrees,
        reviews: Reviews,
        settling: Settling,
    ) -> None:
        self._store = store
        self._sessions = sessions
        self._trust = trust
        self._worktrees = worktrees
        self._reviews = reviews
        self._settling = settling
        self._jobs = BackgroundJobs()

    def enter(self, thread_id: str, race_id: str) -> None:
        self._store.change(thread_id, self._store.record(thread_id).place.in_race(race_id))

    def entrants(self, thread_id: str) -> list[Thread]:
        if (race_id := self._store.thread(thread_id).race_id) is None:
            raise LinkCodeError("That thread is not in a race.")
        threads = (it for it in self._store.threads.values() if it.race_id == race_id)
        return sorted(threads, key=lambda thread: thread.created_at)

    async def results(self, thread_id: str) -> list[RaceResult]:
        return await asyncio.gather(*map(self._result, self.entrants(thread_id)))

    async def keep(self, thread_id: str) -> None:
        """The others are stopped and settled, and their worktrees stay."""
        others = [thread for thread in self.entrants(thread_id) if thread.id != thread_id]
        await asyncio.gather(*(self._sessions[other.id].stop() for other in others))
        for other in others:
            self._settling.settle(other.id)
        if self._store.thread(thread_id).settled:
            self._settling.unsettle(thread_id)

    def turn_completed(self, thread_id: str) -> None:
        session = self._sessions[thread_id]
        if session.thread.race_id and sum(not it.settled for it in self.entrants(thread_id)) > 1:
            session.state.show_checking(True)
            self._jobs.start(self._check(session, session.lifecycle.variables))

    async def _check(self, session: Session, variables: Variables) -> None:
        state, status = session.state, None
        try:
            # What the check writes must not count as the turn's work.
            await session.checkpoints.taken()
            command = (await self._trust.setup_of(state.thread.workspace)).check
            if command and session.lifecycle.agent and not session.lifecycle.in_turn:
                run = self._worktrees.run
                status = await run("Check", command, state.thread, session.shells, variables)
        except LinkCodeError as error:
            state.add_notice("The check did not run.", error.message)
        finally:
            is_current = state.live.is_checking  # A new turn makes it stale.
            if is_current and status is not None and status >= 0:
                state.change(state.record.turns.checked(status == 0))
            state.show_checking(False)

    async def _result(self, thread: Thread) -> RaceResult:
        seconds = self._sessions[thread.id].state.running_seconds
        result = RaceResult(thread_id=thread.id, seconds=seconds)
        try:
            if not thread.worktree:
                return result
            review = await self._reviews.of(thread.id)
            return result.but(files=(await review.changeset("thread")).files)
        except LinkCodeError:  # Its worktree has been removed.
            return result
