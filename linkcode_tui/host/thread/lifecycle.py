"""The one owner of an agent's life: its start, its turns, its deadlines and its end."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from typing import NoReturn, Protocol, TypeVar

from linkcode_tui.agents.base import NeedsRestart, Prompt, Variables
from linkcode_tui.agents.events import TurnEnded
from linkcode_tui.host.thread.launcher import DOCTOR_HINT, RunningAgent, reinstalled
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.thread.life import Happening, Life
from linkcode_tui.wire.jobs import BackgroundJobs

# For the whole of a start, and for each call after it.
ANSWER_SECONDS = 60
INTERRUPT_SECONDS = 10
RESUME_HINT = "Send a message to resume."

_STOPPED = TurnEnded("interrupted", "Stopped.", RESUME_HINT)

T = TypeVar("T")

log = logging.getLogger(__name__)


class Starter(Protocol):
    """The steps of a start. Each may raise anything."""

    @property
    def label(self) -> str:
        """The agent's name, for messages."""

    async def prepare(self, variables: Variables) -> None:
        """What has no deadline, such as a worktree's setup command."""

    async def launch(self, variables: Variables) -> RunningAgent: ...

    async def configure(self, agent: RunningAgent) -> None: ...


class Owner(Protocol):
    """The thread. Each call comes before any client can see the status that goes with it."""

    @property
    def has_background_work(self) -> bool:
        """Anything outside a turn that would end with the agent, such as a pending request."""

    @property
    def idle_seconds(self) -> float:
        """How long an unused agent is kept. 0 is for ever."""

    def life_changed(self, life: Life) -> None: ...

    def agent_started(self) -> None: ...

    def start_failed(self, error: LinkCodeError, *, is_awaited: bool) -> None: ...

    def turn_began(self) -> None: ...

    def turn_ended(self, ending: TurnEnded) -> None: ...

    def ready_for_more(self, ending: TurnEnded) -> None:
        """The turn has ended, and the agent is there or on its way back."""

    def agent_gone(self, ending: TurnEnded | None) -> None:
        """With how its turn ended or why it failed, if there is anything to tell."""


class Lifecycle:
    """Runs the state machine in `model/thread/life.py`.

    One task starts the agent and watches it. However that task ends, by a stop, a failure or a
    deadline, `_see_out` ends the process and tells the owner.
    """

    def __init__(self, starter: Starter, owner: Owner) -> None:
        self._starter = starter
        self._owner = owner
        self._jobs = BackgroundJobs()
        self.life = Life()
        self.variables: Variables = {}
        """Those of the latest start."""
        self._agent: RunningAgent | None = None
        self._living: asyncio.Task[NoReturn] | None = None
        self._gone: asyncio.Task[None] | None = None
        self._waiting: list[asyncio.Future[RunningAgent | LinkCodeError]] = []
        self._ending: TurnEnded | None = None
        """Why it is being stopped."""
        self._restart_with: Variables | None = None
        self._is_interrupting = False
        self._turn_ended = asyncio.Event()
        self._silence: asyncio.TimerHandle | None = None
        self._idleness: asyncio.TimerHandle | None = None

    @property
    def agent(self) -> RunningAgent | None:
        """None until it is ready, and from the moment that it begins to stop."""
        return self._agent if self.life.phase == "ready" else None

    @property
    def in_turn(self) -> bool:
        return self.life.in_turn

    @property
    def is_due_for_restart(self) -> bool:
        is_free = not self.in_turn and not self._owner.has_background_work
        return self._restart_with is not None and is_free

    def begin_start(self, variables: Variables) -> None:
        if self.life.allows("start"):
            self.variables, self._restart_with = variables, None
            self._move("start")

    async def start(self, variables: Variables) -> RunningAgent:
        """The running agent, started or resumed if need be."""
        if self.agent:
            return self.agent
        self.begin_start(variables)
        waiting: asyncio.Future[RunningAgent | LinkCodeError] = asyncio.Future()
        self._waiting.append(waiting)
        if isinstance(outcome := await waiting, LinkCodeError):
            raise outcome
        return outcome

    def stop(self, ending: TurnEnded = _STOPPED) -> Awaitable[object]:
        """Begins at once. Await the result to know that every process is gone."""
        if self.life.allows("stop"):
            self._ending = self._ending or ending
            self._move("stop")
            self._tell_waiting(LinkCodeError("The thread was stopped before its agent started."))
        return asyncio.shield(self._gone) if self._gone else asyncio.gather()

    def fail(self, fault: str) -> None:
        """Stop an agent that misbehaves, and say so even between turns."""
        if self.life.phase in ("starting", "ready"):
            message = f"{self._starter.label} was stopped. {fault}"
            self._tell_waiting(LinkCodeError(message, RESUME_HINT))
            self.stop(TurnEnded("failed", message, RESUME_HINT))

    def restart_when_free(self, variables: Variables) -> None:
        """After the turn, and any background work."""
        self._restart_with = variables

    def begin_turn(self) -> None:
        """When a prompt is about to be sent."""
        self._is_interrupting = False
        if not self.in_turn:
            self._set(self.life.with_turn(True))
            self._owner.turn_began()

    def agent_began_turn(self) -> None:
        """Agents lose an interrupt that comes while they prepare a turn, so it is repeated."""
        if not self._is_interrupting:
            self.begin_turn()
        elif agent := self.agent:
            self._jobs.start(self._send_interrupt(agent))

    def end_turn(self, ending: TurnEnded) -> None:
        if self.life.phase not in ("starting", "ready") or not self.in_turn:
            return  # The turn of an agent that is stopping ends when it is gone.
        if ending.outcome == "signed_out":
            self.stop(ending)  # Only a new process reads new credentials.
            return
        self._owner.turn_ended(ending)
        self._set(self.life.with_turn(False))
        if self.is_due_for_restart and (variables := self._restart_with) is not None:
            self.stop()
            self.begin_start(variables)
        self._owner.ready_for_more(ending)

    async def send(self, agent: RunningAgent, prompt: Prompt) -> None:
        """Some agents answer only when the turn is over, so any sign of life meets the deadline."""
        if prompt.text.lstrip().startswith("/"):
            # A command may do all its work in silence. An interrupt still has its deadline.
            await self._attempt(agent, lambda: agent.connection.send(prompt))
            return
        silence = self._expect_word(ANSWER_SECONDS, "a message")
        try:
            await self._attempt(agent, lambda: agent.connection.send(prompt))
        finally:
            if self._silence is silence and not self._is_interrupting:
                self.heard_from_agent()

    async def call(self, agent: RunningAgent, work: Callable[[], Awaitable[T]]) -> T:
        """An agent that hangs or talks nonsense is stopped, since its state is then unknown."""
        self._time_idleness()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return await self._attempt(agent, work)
        except TimeoutError:
            raise self._failed(agent, f"It did not answer in {ANSWER_SECONDS:g} s.") from None

    async def switch(self, agent: RunningAgent, work: Callable[[], Awaitable[None]]) -> None:
        """An agent may read no call until its turn ends. A restart then makes its state known."""
        if not self.in_turn:
            await self.call(agent, work)
            return
        try:
            await asyncio.wait_for(self._attempt(agent, work), ANSWER_SECONDS)
        except TimeoutError:
            raise NeedsRestart from None

    async def interrupt(self) -> None:
        if self.in_turn and (agent := self.agent):
            self._is_interrupting = True
            await self._send_interrupt(agent)

    async def end_turn_now(self) -> None:
        """By an interrupt, or else by stopping the agent."""
        try:
            async with asyncio.timeout(INTERRUPT_SECONDS):
                while self.in_turn:  # A turn that ends by itself may start a queued one.
                    self._turn_ended.clear()
                    await self.interrupt()
                    await self._turn_ended.wait()
        except TimeoutError:
            await self.stop()

    def heard_from_agent(self) -> None:
        if self._silence:
            self._silence.cancel()
            self._silence = None

    def _move(self, happening: Happening) -> None:
        self._set(self.life.after(happening))
        if self.life.phase == "starting":
            self._ending = None
            self._living = asyncio.create_task(self._live(self.variables))
            self._gone = self._jobs.start(self._see_out(self._living))
        elif happening == "stop" and self._living and not self._living.cancelling():
            self._living.cancel()

    def _set(self, life: Life) -> None:
        if self.in_turn and not life.in_turn:
            self._is_interrupting = False
            self._turn_ended.set()
        self.life = life
        if life.phase != "ready" or not life.in_turn:
            self.heard_from_agent()
        self._time_idleness()
        self._owner.life_changed(life)

    async def _live(self, variables: Variables) -> NoReturn:
        """Raises why the agent did not start, or why it is no more."""
        await self._starter.prepare(variables)
        async with asyncio.timeout(ANSWER_SECONDS):
            self._agent = agent = await self._starter.launch(variables)
            await self._starter.configure(agent)
        self._move("started")
        self._tell_waiting(agent)
        self._owner.agent_started()
        await agent.lost()
        raise Disconnected("The agent has exited.")

    async def _see_out(self, living: asyncio.Task[NoReturn]) -> None:
        await asyncio.wait([living])
        fault = None if living.cancelled() else living.exception()
        was_ready, was_stopped = self.life.has_been_ready, self._ending is not None
        if not was_stopped:
            self._move("stop")
        agent, self._agent = self._agent, None
        try:
            if agent:
                await agent.end(patiently=isinstance(fault, Disconnected))
        finally:
            error = self._explain(fault, agent, was_ready=was_ready) if not was_stopped else None
            ending = self._ending
            if error and was_ready:
                ending = TurnEnded("failed", error.message, RESUME_HINT)
            is_news = ending and (self.in_turn or ending.outcome == "failed")
            self._owner.agent_gone(ending if is_news else None)
            if error and not was_ready:
                self._owner.start_failed(error, is_awaited=bool(self._waiting))
                self._tell_waiting(error)
                if self.life.allows("stop"):  # Whoever asked again meanwhile has had their answer.
                    self._move("stop")
            self._move("gone")

    def _explain(
        self, fault: BaseException | None, agent: RunningAgent | None, *, was_ready: bool
    ) -> LinkCodeError:
        label = self._starter.label
        if isinstance(fault, Disconnected) and agent:
            return LinkCodeError(f"{label} {agent.process.describe_exit()}", DOCTOR_HINT)
        if was_ready:
            return LinkCodeError(f"{label} was stopped. {fault}")
        if isinstance(fault, LinkCodeError):
            return fault
        if isinstance(fault, ImportError):
            return reinstalled(fault.name or "a part of it")
        if isinstance(fault, TimeoutError):
            return LinkCodeError(f"{label} did not answer in {ANSWER_SECONDS:g} s.", DOCTOR_HINT)
        log.error("%s did not start", label, exc_info=fault)
        return LinkCodeError(f"{label} did not start: {fault}.", DOCTOR_HINT)

    def _tell_waiting(self, outcome: RunningAgent | LinkCodeError) -> None:
        waiting, self._waiting = self._waiting, []
        for future in waiting:
            if not future.done():
                future.set_result(outcome)

    async def _attempt(self, agent: RunningAgent, work: Callable[[], Awaitable[T]]) -> T:
        try:
            return await work()
        except (LinkCodeError, NeedsRestart):
            raise
        except Exception as error:
            log.exception("A call to %s failed", self._starter.label)
            raise self._failed(
                agent, f"It answered in a way that makes no sense: {error}."
            ) from error

    def _failed(self, agent: RunningAgent, fault: str) -> LinkCodeError:
        if self.agent is agent:
            self.fail(fault)
        return Disconnected(f"{self._starter.label} was stopped. {fault}", RESUME_HINT)

    async def _send_interrupt(self, agent: RunningAgent) -> None:
        if self._is_interrupting:
            self._expect_word(INTERRUPT_SECONDS, "an interrupt")
            with contextlib.suppress(Disconnected):  # Losing the agent ends the turn too.
                await self.call(agent, agent.connection.interrupt)

    def _expect_word(self, seconds: float, about: str) -> asyncio.TimerHandle:
        """The agent is stopped if it stays silent. An earlier deadline stands."""
        loop = asyncio.get_running_loop()
        if self._silence is None or self._silence.when() > loop.time() + seconds:
            self.heard_from_agent()
            fault = f"It did not answer {about} in {seconds:g} s."
            self._silence = loop.call_later(seconds, self.fail, fault)
        return self._silence

    def _time_idleness(self) -> None:
        """An agent that sits unused is stopped, to free its memory."""
        if self._idleness:
            self._idleness.cancel()
        if self.agent and not self.in_turn and (seconds := self._owner.idle_seconds):
            self._idleness = asyncio.get_running_loop().call_later(seconds, self._stop_if_unused)

    def _stop_if_unused(self) -> None:
        if self._owner.has_background_work:
            self._time_idleness()
        else:
            self.stop()
