"""What a user can do to one thread: send, queue, steer, interrupt and switch settings."""

import asyncio
import contextlib
import uuid
from collections.abc import Awaitable, Sequence
from functools import partial

from linkcode_tui.agents import events
from linkcode_tui.agents.base import Image, NeedsRestart, Prompt, Variables
from linkcode_tui.git.repository import current_branch
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.changes.managed_worktrees import Worktrees
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.edits import Edits
from linkcode_tui.host.thread.launcher import Launcher, RunningAgent
from linkcode_tui.host.thread.lifecycle import INTERRUPT_SECONDS, Lifecycle
from linkcode_tui.host.thread.shell import Shells, shell_command
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.thread.titles import Titles
from linkcode_tui.host.thread.turn_limits import TurnLimits
from linkcode_tui.model.approvals.requests import Answer, Request
from linkcode_tui.model.errors import Disconnected, LinkCodeError, NeedsInterrupt, Rejected
from linkcode_tui.model.thread.selection import Setting
from linkcode_tui.model.thread.summary import MESSAGE_LIMIT, QUEUE_LIMIT, QueuedMessage, Thread
from linkcode_tui.store.uploads import Uploads
from linkcode_tui.wire.jobs import BackgroundJobs

REMEMBERED_MESSAGE_IDS = 8
GO_ON = "I interrupted you only to change the {setting}. Go on with your work."


class Session:
    def __init__(
        self,
        thread: Thread,
        records: ThreadStore,
        configuration: Configuration,
        launcher: Launcher,
        checkouts: Checkouts,
        worktrees: Worktrees,
    ) -> None:
        self._records = records
        self._configuration = configuration
        self._launcher = launcher
        self._worktrees = worktrees
        self.state = ThreadState(thread, records, checkouts, self._time_idleness)
        self.shells = Shells(self.state)
        prepare = partial(worktrees.prepare, self.state, self.shells)
        self.lifecycle = Lifecycle(self.state, launcher, self, prepare, self._started)
        self._checkpoint_first = asyncio.Lock()
        # Keeps messages in order, and behind any switch of policy made before them.
        self.in_order = asyncio.Lock()
        self.titles = Titles(self.state)
        self._uploads = Uploads(configuration.paths.uploads)
        self._edits = Edits(self.state, checkouts)
        self._intake = TurnLimits()
        self._tasks = BackgroundJobs()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._restart_with: Variables | None = None
        self._first_when_ready: str | None = None
        """The id of the queued message for which the agent is being started."""

    @property
    def thread(self) -> Thread:
        return self.state.thread

    async def send(self, message: QueuedMessage, variables: Variables) -> None:
        """Once this returns the message is stored; if it raises, nothing was sent."""
        if not message.text.strip():
            raise LinkCodeError("The message is empty.", "Say what the agent should do.")
        if len(message.text) > MESSAGE_LIMIT:
            hint = "Put the text in a file and name that instead."
            raise LinkCodeError(f"The message is over {MESSAGE_LIMIT:,} characters.", hint)
        async with self.in_order:
            if message.id in self.thread.accepted_ids:
                return
            if not self.state.in_turn:  # also for a running agent, which may reload its settings
                await self._launcher.check(self.thread, variables)
            if self.thread.wants_worktree:
                await self._worktrees.require_base(self.thread)
            if self.thread.id not in self._records.threads:
                raise LinkCodeError("That thread has been closed.")
            if len(self.thread.queue) >= QUEUE_LIMIT:
                raise LinkCodeError(f"{QUEUE_LIMIT} messages are queued.", "Withdraw some first.")
            if self._restart_with is not None and not self.thread.at_work:
                await self.lifecycle.stop()  # The background work that held this back has ended.
            before = self.thread
            self._begin(message.text)
            self.state.update(
                accepted_ids=(*self.thread.accepted_ids[1 - REMEMBERED_MESSAGE_IDS :], message.id),
                queue=(*self.thread.queue, message),
            )
            self.state.save_or_go_back_to(before)
            if self.thread.needs_setup and self._first_when_ready is None:
                self.lifecycle.stop()  # an agent started for the draft is in the wrong place
                self.state.set_process("starting")
            # It goes before those on hold, unless one of them is the task that never began.
            first = message if self.thread.running_seconds else self.thread.queue[0]
            if (agent := self.lifecycle.agent) is None:
                self._first_when_ready = self._first_when_ready or first.id
                self.lifecycle.begin_start(variables)
            elif not self.state.in_turn:
                self._deliver(agent, self.take_queued(first.id))
            self._records.try_to_save()

    async def send_now(self, message_id: str, variables: Variables) -> None:
        """Steer the running turn with a queued message, or start a turn with it."""
        async with self.in_order:
            agent = await self.lifecycle.start(variables)
            if self.state.in_turn and not agent.adapter.info.can_steer:
                raise LinkCodeError(
                    f"{agent.adapter.info.label} takes no messages during a turn.",
                    "It stays queued; interrupt the turn to send it sooner.",
                )
            self._deliver(agent, self.take_queued(message_id))

    def take_queued(self, message_id: str) -> QueuedMessage:
        queue = {queued.id: queued for queued in self.thread.queue}
        if (taken := queue.pop(message_id, None)) is None:
            raise LinkCodeError("That message has already been sent.")
        if self._first_when_ready == message_id:
            self._first_when_ready = next(iter(queue), None)
        self.state.update(queue=tuple(queue.values()))
        return taken

    async def run_shell(self, command: str, variables: Variables) -> None:
        if self.thread.wants_worktree:
            hint = "Send the task first, or choose the current checkout."
            raise LinkCodeError("This task's worktree has not been made yet.", hint)
        words = shell_command(variables.get("SHELL", "/bin/sh"), command)
        process = await self._launcher.spawn(words, self.thread.directory, variables)
        self._begin(f"!{command}")
        self.shells.follow(process, command)

    def stop(self) -> Awaitable[object]:
        self._first_when_ready = None
        self.titles.cancel()
        return asyncio.gather(self.lifecycle.stop(), self.shells.stop())

    async def stop_task(self, task_id: str) -> None:
        await self.shells.stop(task_id)
        task = self.state.recorder.tasks.get(task_id)
        if (agent := self.lifecycle.agent) and task and not task.is_users:
            self.state.recorder.dismiss(task_id)
            await agent.connection.stop_task(task_id)

    async def interrupt(self) -> None:
        """The user's own shell commands end only when the agent has nothing to end."""
        async with self._checkpoint_first:  # so that it follows the prompt
            pass
        if self.state.process == "starting":
            await self.stop()
        elif self.state.in_turn and (agent := self.lifecycle.agent):
            await self.lifecycle.interrupt(agent)
        else:
            await self.shells.stop()

    async def select(self, setting: Setting, value: str, variables: Variables) -> None:
        async with self.in_order:
            await self._select(setting, value, variables)

    async def interrupt_and_select(
        self, setting: Setting, value: str, variables: Variables
    ) -> None:
        """The turn is left alone if the agent takes the value without that, or not at all."""
        async with self.in_order:
            with contextlib.suppress(NeedsInterrupt):
                await self._select(setting, value, variables)
                return
            await self._end_turn_now()
            await self._select(setting, value, variables)
            if self.thread.interrupted:
                message = QueuedMessage(id=uuid.uuid4().hex, text=GO_ON.format(setting=setting))
                self._deliver(await self.lifecycle.start(variables), message)

    async def _end_turn_now(self) -> None:
        try:
            async with asyncio.timeout(INTERRUPT_SECONDS):
                while self.state.in_turn:  # A turn that ends by itself may start a queued one.
                    self.state.turn_ended.clear()
                    await self.interrupt()
                    await self.state.turn_ended.wait()
        except TimeoutError:
            await self.lifecycle.stop()

    async def _select(self, setting: Setting, value: str, variables: Variables) -> None:
        agent = await self.lifecycle.start(variables)
        before = self.thread.chosen
        if getattr(before, setting) == value:
            return
        try:
            await agent.connection.select(setting, value)
        except NeedsRestart:
            self.state.update(chosen=before.but(**{setting: value}))
            if self.thread.at_work:
                self._restart_later(setting, variables)
                return
            await self._restart(variables)
            if getattr(self.thread.in_force, setting) != value:
                self.state.update(chosen=before)
                await self._restart(variables)
                raise Rejected(f"The agent did not take {value} {setting}.") from None
        else:
            self.state.update(chosen=self.thread.chosen.but(**{setting: value}))
        self._records.try_to_save()

    async def reload_credentials(self, variables: Variables) -> None:
        """A running agent holds the old ones."""
        if not self.thread.at_work:
            await self.stop()
        elif self.lifecycle.agent:
            self._restart_later("sign-in", variables)

    def _restart_later(self, what: str, variables: Variables) -> None:
        self._restart_with = variables
        has_tasks = self.thread.background_tasks > 0
        when = "once the background work has ended" if has_tasks else "from the next turn"
        self.state.add_notice(f"The new {what} applies {when}.")

    async def retitle(self, variables: Variables) -> None:
        async def ask(conversation: str) -> str:
            return await (await self.lifecycle.start(variables)).connection.title_for(conversation)

        if not (info := self._configuration.adapter(self.thread.agent).info).can_title:
            raise LinkCodeError(f"{info.label} cannot be asked for a title.", "Rename the thread.")
        await asyncio.wait([generating := self.titles.generate(ask)])
        if not generating.cancelled() and (failure := generating.result()):
            raise failure

    async def refresh_branch(self) -> None:
        self.state.update(branch=await current_branch(self.thread.directory))

    def report(self, event: events.Event) -> None:
        self.lifecycle.heard_from_agent()
        if isinstance(event, events.TurnEnded):
            self._turn_ended(event)
            return
        try:
            event = self._intake.admit(event)
        except LinkCodeError as excess:
            self.lifecycle.stop_for(excess.message)
            return
        if (
            isinstance(event, events.TitleSuggested)
            and self._configuration.settings.generate_titles
        ):
            self.titles.suggest(event.title)
        if isinstance(event, events.HistoryNamed):
            variables = self.thread.variables(self.lifecycle.variables)
            place = self._launcher.history_place(self.thread.agent, variables)
            self.state.update(history_place=place)
        self.state.apply(event)
        with contextlib.suppress(LinkCodeError):  # these are only caches
            if isinstance(event, events.Configured):
                self._configuration.remember_catalog(self.thread.agent, event.catalog)
            elif isinstance(event, events.CommandsListed):
                self._configuration.remember_commands(self.thread, event.commands)

    async def ask(self, request: Request) -> Answer:
        try:
            self._intake.admit_request(request, self.state.requests.pending)
        except LinkCodeError as excess:
            self.lifecycle.stop_for(excess.message)
            return Answer(decision="deny")
        task = self.state.recorder.tasks.get(request.task_id or "")
        asker = (task.title if task else "") or ("unnamed" if request.task_id else "")
        return await self.state.requests.ask(request.but(asker=asker))

    async def risk_of_editing(self, paths: Sequence[str]) -> str | None:
        return await self._edits.risk_of(paths)

    def _begin(self, first_words: str) -> None:
        self.titles.begin_with(first_words)
        self.state.update(is_draft=False)
        self.state.note_activity()

    def _deliver(self, agent: RunningAgent, message: QueuedMessage) -> None:
        async def write() -> None:
            async with self._checkpoint_first:
                await self.state.checkpoints.taken()
            if self.lifecycle.agent is not agent:
                return
            try:
                images = tuple(Image(*self._uploads.take(name)) for name in message.images)
                await agent.connection.send(Prompt(message.text, images))
            except Disconnected:
                pass  # The lifecycle reports a lost agent.
            except LinkCodeError as error:
                if is_steering:
                    self.state.add_notice(error.message, error.hint)
                else:
                    self._turn_ended(events.TurnEnded("failed", error.message, error.hint))

        is_steering = self.state.in_turn
        self.state.add_prompt(message.text)
        self._records.try_to_save()
        self._tasks.start(write())
        wants_title = (
            self.thread.title_is_provisional and self._configuration.settings.generate_titles
        )
        is_first = self.thread.history_id is None and not self.thread.is_titling
        if wants_title and is_first and agent.adapter.titles_on_request:
            self.titles.generate(agent.connection.title_for)

    def _turn_ended(self, ending: events.TurnEnded) -> None:
        if self.lifecycle.agent is None or not self.state.in_turn:
            return  # The lifecycle ends the turn of an agent that is stopping.
        if ending.outcome == "signed_out":
            self.lifecycle.stop(ending)  # only a new process reads new credentials
            return
        self._intake = TurnLimits()
        self.state.end_turn(ending)
        self._tasks.start(self.refresh_branch())
        # After an interrupt or a failure the queue waits for the user.
        queue = self.thread.queue if ending.outcome == "completed" else ()
        next_id = queue[0].id if queue else None
        if self._restart_with is not None and not self.thread.background_tasks:
            variables, self._restart_with = self._restart_with, None
            self.stop()
            self.state.set_process("starting")
            self._first_when_ready = next_id
            self.lifecycle.begin_start(variables)
        elif next_id:
            self._deliver(self.lifecycle.agent, self.take_queued(next_id))
        elif ending.outcome == "completed":
            for observer in self._records.observers:
                observer.turn_completed(self.thread.id)

    def _started(self, error: LinkCodeError | None) -> None:
        self._intake, self._restart_with = TurnLimits(), None
        message_id, self._first_when_ready = self._first_when_ready, None
        if all(queued.id != message_id for queued in self.thread.queue):
            return
        if error:  # the message stays in the queue
            self.state.end_turn(events.TurnEnded("failed", error.message, error.hint))
        elif message_id and self.lifecycle.agent:
            self._deliver(self.lifecycle.agent, self.take_queued(message_id))

    async def _restart(self, variables: Variables) -> None:
        self._restart_with = None
        self.stop()
        await self.lifecycle.start(variables)

    def _time_idleness(self) -> None:
        """Stop an agent that sits unused, to free its memory."""
        if self._idle_timer:
            self._idle_timer.cancel()
        minutes = self._configuration.settings.stop_idle_minutes
        if minutes and self.thread.status == "idle" and not self.thread.background_tasks:
            loop = asyncio.get_running_loop()
            self._idle_timer = loop.call_later(minutes * 60, self.stop)
