"""Starting, stopping and losing one thread's agent process."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable
from typing import Any

from linkcode_tui.agents.base import Listener, NeedsRestart, Variables
from linkcode_tui.agents.events import TurnEnded
from linkcode_tui.host.thread.launcher import Launcher, RunningAgent
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.model.errors import Disconnected, HistoryMissing, LinkCodeError, Rejected
from linkcode_tui.model.thread.selection import Setting
from linkcode_tui.model.thread.summary import LostHistory
from linkcode_tui.wire.jobs import BackgroundJobs

RESUME_HINT = "Send a message to resume."
INTERRUPT_SECONDS = 10
# A prompt, the start of its reply, and the notice of its end.
FIRST_ITEMS = 5
_SETTINGS: tuple[Setting, ...] = ("model", "effort", "policy")


class Lifecycle:
    def __init__(
        self,
        state: ThreadState,
        launcher: Launcher,
        listener: Listener,
        prepare: Callable[[Variables], Awaitable[None]],
        started: Callable[[LinkCodeError | None], None],
    ) -> None:
        """`started` is told how each start ended, before any client can see the new status."""
        self._state = state
        self._launcher = launcher
        self._listener = listener
        self._prepare = prepare
        self._started = started
        self._tasks = BackgroundJobs()
        self._starting: asyncio.Task[RunningAgent | LinkCodeError] | None = None
        self._stopping: asyncio.Task[None] | None = None
        self._silence: asyncio.TimerHandle | None = None
        self.variables: Variables = {}
        """Those of the latest start."""
        self.agent: RunningAgent | None = None
        """None from the moment that it begins to stop."""

    def begin_start(self, variables: Variables) -> asyncio.Task[RunningAgent | LinkCodeError]:
        if self._starting is None or self._starting.done():
            if self._state.process == "absent":
                self._state.set_process("starting")
            self.variables = variables
            self._starting = self._tasks.start(self._start(variables, self._stopping))
        return self._starting

    async def start(self, variables: Variables) -> RunningAgent:
        """The running agent, started or resumed if need be."""
        if self.agent:
            return self.agent
        await asyncio.wait([starting := self.begin_start(variables)])
        if starting.cancelled():
            raise LinkCodeError("The thread was stopped before its agent started.")
        if isinstance(outcome := starting.result(), LinkCodeError):
            raise outcome
        return outcome

    def stop(self, ending: TurnEnded | None = None) -> Awaitable[None]:
        """Begins at once; await the result to know that every process is gone."""
        agent, starting, self.agent, self._starting = self.agent, self._starting, None, None
        if starting:
            starting.cancel()
        ending = ending or TurnEnded("interrupted", "Stopped.", RESUME_HINT)
        earlier = [task for task in (starting, self._stopping) if task]
        self._stopping = self._tasks.start(self._stop(agent, ending, earlier))
        return asyncio.shield(self._stopping)

    def stop_for(self, fault: str) -> None:
        """Stop an agent that misbehaves, and say so even between turns."""
        if agent := self.agent:
            self.agent = None
            self._stopping = self._tasks.start(self._lose(agent, LinkCodeError(fault)))

    async def interrupt(self, agent: RunningAgent) -> None:
        """An agent that hangs is stopped instead."""

        def give_up() -> None:
            self._silence = None
            if self.agent is agent:
                self.stop_for(f"It did not answer an interrupt in {INTERRUPT_SECONDS} s.")

        loop = asyncio.get_running_loop()
        self._silence = self._silence or loop.call_later(INTERRUPT_SECONDS, give_up)
        with contextlib.suppress(Disconnected):  # which ends the turn too
            await agent.connection.interrupt()

    def heard_from_agent(self) -> None:
        if self._silence:
            self._silence.cancel()
            self._silence = None

    async def _start(
        self, variables: Variables, stopping: asyncio.Task[None] | None
    ) -> RunningAgent | LinkCodeError:
        if stopping:
            await asyncio.wait([stopping])
        self._state.set_process("starting")
        agent = None
        try:
            if self._state.thread.needs_setup and not self._state.thread.is_draft:
                await self._prepare(variables)
            agent = await self._launch(variables)
            await self._restore_selection(agent)
        except BaseException as error:
            if agent:
                await agent.end()
            self._state.stop_tasks(lambda task: not task.is_users)  # Resuming may bring some back.
            self._state.set_process("absent")
            if not isinstance(error, LinkCodeError):
                raise
            self._started(error)
            return error
        self.agent = agent
        self._state.update(error=None, history_missing=False)
        self._state.set_process("ready")
        self._tasks.start(self._watch(agent))
        self._started(None)
        return agent

    async def _launch(self, variables: Variables) -> RunningAgent:
        thread = self._state.thread
        try:
            return await self._launcher.start(thread, variables, self._listener)
        except Rejected as refusal:  # of the policy in the agent's own settings
            self._state.add_notice(refusal.message, "It asks for permission instead.")
            thread = thread.but(chosen=thread.chosen.but(policy="ask"))
        except HistoryMissing as loss:
            if not thread.history_missing and not self._was_cut_off_at_its_start():
                self._state.update(history_missing=True)
                hint = (
                    f"Restore its history, or set {' or '.join(names)} to where it is."
                    if (names := self._launcher.history_place(thread.agent, variables))
                    else "Restore its history if you can."
                )
                hint += " Otherwise the next try goes on without its earlier context."
                raise HistoryMissing(loss.message, hint) from loss
            await self._set_history_aside(loss)
            thread = self._state.thread
        return await self._launcher.start(thread, variables, self._listener)

    async def _set_history_aside(self, loss: HistoryMissing) -> None:
        thread = self._state.thread
        lost = LostHistory(
            history_id=thread.history_id,
            forked_from=thread.forked_from,
            forked_at=thread.forked_at,
            place=thread.history_place,
            items=self._state.conversation.count,
        )
        hint = f"It goes on without the context above. The thread remembers {lost.source}."
        self._state.add_notice(loss.message, hint)
        # The login is in the same place, so the thread stays there unless all of it is gone.
        folders = [folder for folder in lost.place.values() if folder]
        is_there = await asyncio.to_thread(all, map(os.path.exists, folders))
        self._state.update(
            lost_histories=(*thread.lost_histories, lost),
            history_place=lost.place if is_there else {},
            history_id=None,
            forked_from=None,
            forked_at=None,
        )

    def _was_cut_off_at_its_start(self) -> bool:
        """An agent names its history a moment before it writes any."""
        thread = self._state.thread
        is_young = thread.turn_first_item == 0 and self._state.conversation.count <= FIRST_ITEMS
        return is_young and bool(thread.error or thread.interrupted)

    async def _restore_selection(self, agent: RunningAgent) -> None:
        """A stored or carried value that no longer holds must not lock the user out."""
        for setting in _SETTINGS:
            value = getattr(self._state.thread.chosen, setting)
            if value is None or setting in agent.adapter.set_by_command:
                continue
            try:
                await agent.connection.select(setting, value)
            except (Rejected, NeedsRestart) as refusal:
                self._state.add_notice(str(refusal) or f"The agent did not take {value} {setting}.")
                # An unset policy could mean a looser one at the next start.
                fallback = self._state.thread.in_force.policy if setting == "policy" else None
                self._state.update(chosen=self._state.thread.chosen.but(**{setting: fallback}))

    async def _stop(
        self, agent: RunningAgent | None, ending: TurnEnded, earlier: list[asyncio.Task[Any]]
    ) -> None:
        if earlier:
            await asyncio.wait(earlier)
        if agent:
            await agent.end()
        self._finish(ending if self._state.in_turn else None)
        await self._state.checkpoints.taken()

    def _finish(self, ending: TurnEnded | None) -> None:
        self._state.requests.expire()
        self._state.stop_tasks(lambda task: not task.is_users)
        is_wanted_again = self._starting is not None and not self._starting.done()
        self._state.process = "starting" if is_wanted_again else "absent"
        if ending:
            self._state.end_turn(ending)
        self._state.set_process(self._state.process)

    async def _watch(self, agent: RunningAgent) -> None:
        """Notice an agent that dies, or whose output ends or cannot be read."""
        exited = asyncio.create_task(agent.process.exited.wait())
        finished = asyncio.create_task(agent.connection.finished())
        await asyncio.wait([exited, finished], return_when=asyncio.FIRST_COMPLETED)
        exited.cancel()
        fault = None
        if finished.done() and not finished.cancelled():
            fault = finished.exception()
        finished.cancel()
        if self.agent is agent:
            self.agent = None
            self._stopping = self._tasks.start(self._lose(agent, fault))

    async def _lose(self, agent: RunningAgent, fault: BaseException | None) -> None:
        unreadable = fault is not None and not isinstance(fault, Disconnected)
        if not unreadable:
            with contextlib.suppress(TimeoutError):  # its own status says more than our signal
                await asyncio.wait_for(agent.process.exited.wait(), 1)
        await agent.end()
        how = f"was stopped. {fault}" if unreadable else agent.process.describe_exit()
        self._finish(TurnEnded("failed", f"{agent.adapter.info.label} {how}", RESUME_HINT))
