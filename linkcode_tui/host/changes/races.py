"""Threads that were given the same task, each in a worktree of its own."""

import asyncio

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.changes.review import Review
from linkcode_tui.host.drafting import choose_mode
from linkcode_tui.host.organise.settling import Settling
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.thread.store import Observer
from linkcode_tui.host.threads import Manager
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.worktrees import RaceResult
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.wire.jobs import BackgroundJobs


class Races(Observer):
    """Runs the workspace's check command after each of an entrant's turns."""

    def __init__(self, manager: Manager, settling: Settling) -> None:
        self._manager = manager
        self._settling = settling
        self._tasks = BackgroundJobs()

    def enter(self, session: Session, race_id: str, base: str | None) -> None:
        choose_mode(session, True, base)
        session.state.update(race_id=race_id)

    def entrants(self, thread_id: str) -> list[Thread]:
        if (race_id := self._manager.thread(thread_id).race_id) is None:
            raise LinkCodeError("That thread is not in a race.")
        threads = (it for it in self._manager.records.threads.values() if it.race_id == race_id)
        return sorted(threads, key=lambda thread: thread.created_at)

    async def results(self, thread_id: str) -> list[RaceResult]:
        return await asyncio.gather(*map(self._result, self.entrants(thread_id)))

    async def keep(self, thread_id: str) -> None:
        """The others are stopped and settled, and their worktrees stay."""
        others = [thread for thread in self.entrants(thread_id) if thread.id != thread_id]
        await asyncio.gather(*(self._manager.session(other.id).stop() for other in others))
        for other in others:
            self._settling.settle(other.id)
        if self._manager.thread(thread_id).settled:
            self._settling.unsettle(thread_id)

    def turn_completed(self, thread_id: str) -> None:
        session = self._manager.session(thread_id)
        if session.thread.race_id and sum(not it.settled for it in self.entrants(thread_id)) > 1:
            session.state.update(check="running")
            self._tasks.start(self._check(session, session.lifecycle.variables))

    async def _check(self, session: Session, variables: Variables) -> None:
        state, status = session.state, None
        try:
            await state.checkpoints.taken()  # what the check writes is not the turn's work
            command = (await self._manager.launcher.trust.setup_of(state.thread.workspace)).check
            if command and session.lifecycle.agent and not state.in_turn:
                run = self._manager.worktrees.run
                status = await run("Check", command, state.thread, session.shells, variables)
        except LinkCodeError as error:
            state.add_notice("The check did not run.", error.message)
        finally:
            if state.thread.check == "running":  # a new turn makes it stale
                has_verdict = status is not None and status >= 0
                state.update(check=("failed" if status else "passed") if has_verdict else None)

    async def _result(self, thread: Thread) -> RaceResult:
        seconds = self._manager.session(thread.id).state.running_seconds
        result = RaceResult(thread_id=thread.id, seconds=seconds)
        try:
            if not thread.worktree:
                return result
            review = await Review.of(self._manager, thread.id)
            return result.but(files=(await review.changeset("thread")).files)
        except LinkCodeError:  # its worktree is gone
            return result
