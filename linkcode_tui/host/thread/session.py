"""What a user can do to one thread: send, queue, steer, interrupt and switch settings."""

import asyncio
import contextlib
import uuid
from collections.abc import Awaitable
from functools import partial

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.changes.checkpoints import Checkpoints
from linkcode_tui.host.changes.managed_worktrees import ManagedWorktrees
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.edits import Edits
from linkcode_tui.host.thread.launcher import Launcher
from linkcode_tui.host.thread.listener import AgentListener
from linkcode_tui.host.thread.requests import Requests
from linkcode_tui.host.thread.shell import Shells, shell_command
from linkcode_tui.host.thread.starter import ThreadStarter
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.thread.switching import Switching
from linkcode_tui.host.thread.titles import Titles
from linkcode_tui.host.thread.turns import TurnKeeper
from linkcode_tui.model.errors import LinkCodeError, NeedsInterrupt
from linkcode_tui.model.thread.selection import Setting
from linkcode_tui.model.thread.summary import MESSAGE_LIMIT, QUEUE_LIMIT, QueuedMessage, Thread
from linkcode_tui.store.uploads import Uploads

GO_ON = "I interrupted you only to change the {setting}. Go on with your work."


class Session:
    """The working parts of one thread, made when it is first used."""

    def __init__(
        self,
        state: ThreadState,
        checkpoints: Checkpoints,
        edits: Edits,
        store: ThreadStore,
        configuration: Configuration,
        launcher: Launcher,
        worktrees: ManagedWorktrees,
    ) -> None:
        self.state, state.session = state, self
        self.checkpoints = checkpoints
        self._store = store
        self._configuration = configuration
        self._launcher = launcher
        self._worktrees = worktrees
        self._uploads = Uploads(configuration.paths.uploads)
        self.in_order = asyncio.Lock()
        """Keeps messages in order, and behind any switch of policy made before them."""
        self.shells = Shells(state)
        self.titles = Titles(state)
        self.requests = Requests(store.database, state)
        set_up = partial(worktrees.prepare, state, self.shells)
        starter = ThreadStarter(state, launcher, lambda: self.listener, set_up)
        self.turns = TurnKeeper(
            state,
            starter,
            self.requests,
            checkpoints,
            self.titles,
            configuration,
            store,
            begins_anew=lambda: self.listener.reset_limits(),
        )
        self.lifecycle = self.turns.lifecycle
        self.listener: AgentListener = AgentListener(
            state, self.lifecycle, self.requests, self.titles, edits, configuration, store
        )
        self._switching = Switching(state, self.lifecycle)

    @property
    def thread(self) -> Thread:
        return self.state.thread

    async def send(self, message: QueuedMessage, variables: Variables) -> None:
        """Once this returns the message is stored. If it raises, nothing was sent."""
        try:
            async with self.in_order:
                if message.id not in self.thread.accepted_ids:
                    await self._require_acceptable(message, variables)
                    self._accept(message, variables)
        except LinkCodeError:
            self._discard_images(message)
            raise

    async def send_now(self, message_id: str, variables: Variables) -> None:
        """Steer the running turn with a queued message, or start a turn with it."""
        async with self.in_order:
            agent = await self.lifecycle.start(variables)
            if self.lifecycle.in_turn and not agent.adapter.info.can_steer:
                raise LinkCodeError(
                    f"{agent.adapter.info.label} takes no messages during a turn.",
                    "It stays queued; interrupt the turn to send it sooner.",
                )
            self.turns.deliver(agent, self.turns.take(message_id))

    def withdraw(self, message_id: str) -> QueuedMessage:
        self._discard_images(message := self.turns.take(message_id))
        return message

    def discard_queued_images(self) -> None:
        for message in self.state.record.queue.messages:
            self._discard_images(message)

    async def run_shell(self, command: str, variables: Variables) -> None:
        if self.thread.wants_worktree:
            hint = "Send the task first, or choose the current checkout."
            raise LinkCodeError("This task's worktree has not been made yet.", hint)
        words = shell_command(variables.get("SHELL", "/bin/sh"), command)
        process = await self._launcher.spawn(words, self.thread.directory, variables)
        self.state.become(self.titles.begun_with(f"!{command}"))
        self.shells.follow(process, command)

    def stop(self) -> Awaitable[object]:
        """Begins at once. Await the result to know that all it started is gone."""

        async def stopped(agent_gone: Awaitable[object]) -> None:
            await asyncio.gather(agent_gone, self.shells.stop())
            await self.checkpoints.taken()

        self.turns.hold_queue()
        self.titles.cancel()
        return asyncio.ensure_future(stopped(self.lifecycle.stop()))

    async def stop_task(self, task_id: str) -> None:
        await self.shells.stop(task_id)
        task = self.state.log.tasks.get(task_id)
        if (agent := self.lifecycle.agent) and task and not task.is_users:
            self.state.log.dismiss(task_id)
            await self.lifecycle.call(agent, partial(agent.connection.stop_task, task_id))

    async def interrupt(self) -> None:
        """The user's own shell commands end only when the agent has nothing to end."""
        await self.turns.prompts_written()
        if self.thread.status == "starting":
            await self.stop()
        elif self.lifecycle.in_turn and self.lifecycle.agent:
            await self.lifecycle.interrupt()
        else:
            await self.shells.stop()

    async def select(self, setting: Setting, value: str, variables: Variables) -> None:
        async with self.in_order:
            await self._switching.select(setting, value, variables)
            self._store.try_to_save()

    async def interrupt_and_select(
        self, setting: Setting, value: str, variables: Variables
    ) -> None:
        """The turn is left alone if the agent takes the value without that, or not at all."""
        async with self.in_order:
            with contextlib.suppress(NeedsInterrupt):
                await self._switching.select(setting, value, variables)
                return
            await self.turns.prompts_written()
            await self.lifecycle.end_turn_now()
            await self._switching.select(setting, value, variables)
            if self.thread.interrupted:
                message = QueuedMessage(id=uuid.uuid4().hex, text=GO_ON.format(setting=setting))
                self.turns.deliver(await self.lifecycle.start(variables), message)

    async def reload_credentials(self, variables: Variables) -> None:
        await self._switching.reload_credentials(variables)

    async def retitle(self, variables: Variables) -> None:
        async def ask(conversation: str) -> str:
            return await (await self.lifecycle.start(variables)).connection.title_for(conversation)

        if not (info := self._configuration.adapter(self.thread.agent).info).can_title:
            raise LinkCodeError(f"{info.label} cannot be asked for a title.", "Rename the thread.")
        await asyncio.wait([generating := self.titles.generate(ask)])
        if not generating.cancelled() and (failure := generating.result()):
            raise failure

    async def mark_read(self, items: int) -> None:
        await self.checkpoints.taken()  # What a script does next is no part of the turn.
        self.state.change(
            self.state.record.turns.read_up_to(items, of=self.state.conversation.count)
        )

    async def _require_acceptable(self, message: QueuedMessage, variables: Variables) -> None:
        if not message.text.strip():
            raise LinkCodeError("The message is empty.", "Say what the agent should do.")
        if len(message.text) > MESSAGE_LIMIT:
            hint = "Put the text in a file and name that instead."
            raise LinkCodeError(f"The message is over {MESSAGE_LIMIT:,} characters.", hint)
        if not self.lifecycle.in_turn:  # Even a running agent may reload its settings.
            await self._launcher.check(self.thread, variables)
        if self.thread.wants_worktree:
            await self._worktrees.require_base(self.thread)
        if self.lifecycle.is_due_for_restart:
            await self.lifecycle.stop()
        if self.state.is_closed:
            raise LinkCodeError("That thread has been closed.")
        if len(self.thread.queue) >= QUEUE_LIMIT:
            raise LinkCodeError(f"{QUEUE_LIMIT} messages are queued.", "Withdraw some first.")

    def _accept(self, message: QueuedMessage, variables: Variables) -> None:
        record = self.titles.begun_with(message.text)
        self.state.become_durably(record.with_parts(record.queue.accepting(message)))
        self.turns.send_when_free(message.id, variables)
        self._store.try_to_save()

    def _discard_images(self, message: QueuedMessage) -> None:
        for name in message.images:
            self._uploads.discard(name)
