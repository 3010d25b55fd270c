"""One thread's messages and turns: what waits, what is sent, and what each end leaves behind."""

import asyncio
import time
from collections.abc import Callable

from linkcode_tui.agents.base import Image, Prompt, Variables
from linkcode_tui.agents.events import TurnEnded
from linkcode_tui.git.repository import current_branch
from linkcode_tui.host.changes.checkpoints import Checkpoints
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.launcher import RunningAgent
from linkcode_tui.host.thread.lifecycle import RESUME_HINT, Lifecycle, Starter
from linkcode_tui.host.thread.requests import Requests
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.thread.titles import Titles
from linkcode_tui.model.conversation.items import Message, Notice
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.thread.life import Life
from linkcode_tui.model.thread.summary import QueuedMessage
from linkcode_tui.store.uploads import Uploads
from linkcode_tui.wire.jobs import BackgroundJobs


class TurnKeeper:
    """The `Owner` of a thread's lifecycle. It gives the agent each queued message in its turn."""

    def __init__(
        self,
        state: ThreadState,
        starter: Starter,
        requests: Requests,
        checkpoints: Checkpoints,
        titles: Titles,
        configuration: Configuration,
        store: ThreadStore,
        begins_anew: Callable[[], None],
    ) -> None:
        """`begins_anew` is called after each start and each turn."""
        self._state = state
        self._requests = requests
        self._checkpoints = checkpoints
        self._titles = titles
        self._configuration = configuration
        self._store = store
        self._begins_anew = begins_anew
        self._uploads = Uploads(configuration.paths.uploads)
        self._jobs = BackgroundJobs()
        self._checkpoint_first = asyncio.Lock()
        self._next_id: str | None = None
        """The queued message that goes as soon as the agent is ready. The others are on hold."""
        self.lifecycle = Lifecycle(starter, self)

    def send_when_free(self, message_id: str, variables: Variables) -> None:
        """For a message that has just been queued. During a turn it waits for its end."""
        record, lifecycle = self._state.record, self.lifecycle
        if self._state.thread.needs_setup and self._next_id is None:
            lifecycle.stop()  # An agent that was started for the new task is in the wrong place.
        if lifecycle.agent and lifecycle.in_turn:
            return
        # It goes before those on hold, unless one of them is the task that never began.
        has_begun = record.turns.running_seconds > 0
        self._next_id = self._next_id or (message_id if has_begun else record.queue.messages[0].id)
        lifecycle.begin_start(variables)
        self._send_next()

    def hold_queue(self) -> None:
        self._next_id = None

    def queued(self, message_id: str) -> QueuedMessage:
        if (message := self._state.record.queue.find(message_id)) is None:
            raise LinkCodeError("That message has already been sent.")
        return message

    def take(self, message_id: str) -> QueuedMessage:
        taken = self.queued(message_id)
        self._state.change(rest := self._state.record.queue.without(message_id))
        if self._next_id == message_id:
            self._next_id = next((message.id for message in rest.messages), None)
        return taken

    def deliver(self, agent: RunningAgent, message: QueuedMessage) -> None:
        """Start a turn with it, or steer the running one."""
        state, is_steering = self._state, self.lifecycle.in_turn
        self._next_id = None
        self.lifecycle.begin_turn()
        state.conversation.put(Message(kind="user", text=message.text))
        state.conversation.index_what_was_said(turn_is_over=False)
        self._store.try_to_save()
        self._jobs.start(self._write(agent, message, is_steering=is_steering))
        thread = state.thread
        wants_title = thread.title_is_provisional and self._configuration.settings.generate_titles
        is_first = thread.history_id is None and not thread.is_titling
        if wants_title and is_first and agent.adapter.titles_on_request:
            self._titles.generate(agent.connection.title_for)

    async def prompts_written(self) -> None:
        """So that an interrupt does not overtake a prompt that waits for its checkpoint."""
        async with self._checkpoint_first:
            pass

    async def refresh_branch(self) -> None:
        branch = await current_branch(self._state.thread.directory)
        self._state.change(self._state.record.place.on_branch(branch))

    def recover(self) -> None:
        """The last host was killed while this thread had work."""
        state, unfinished = self._state, self._state.record.unfinished
        if unfinished == "background":
            self._checkpoints.recover_background_step()
        else:
            ending = TurnEnded("interrupted", "Interrupted: LinkCode ended.", RESUME_HINT)
            self._close(ending, had_turn=unfinished == "turn")
        state.stop_tasks(lambda task: True)
        state.conversation.cancel_open_calls(state.record.turns.first_item)
        state.become(state.record)

    @property
    def has_background_work(self) -> bool:
        live = self._state.live
        return live.background_tasks > 0 or live.is_checking or bool(live.requests)

    @property
    def idle_seconds(self) -> float:
        return self._configuration.settings.stop_idle_minutes * 60

    def life_changed(self, life: Life) -> None:
        self._state.show_life(life)

    def agent_started(self) -> None:
        record = self._state.record
        self._state.change(record.turns.with_agent_started(), record.history.marked_missing(False))
        self._begins_anew()
        self._send_next()

    def start_failed(self, error: LinkCodeError, *, is_awaited: bool) -> None:
        """The message stays in the queue."""
        has_message, self._next_id = self._next_id is not None, None
        if has_message or not is_awaited:
            self._close(TurnEnded("failed", error.message, error.hint), had_turn=False)

    def turn_began(self) -> None:
        state, now = self._state, time.time()
        turns = state.record.turns.began(now, state.conversation.count)
        state.change(turns, state.record.filing.worked_on(now))
        state.show_checking(False)
        self._checkpoints.turn_began()

    def turn_ended(self, ending: TurnEnded) -> None:
        self._close(ending, had_turn=True)
        self._begins_anew()
        self._jobs.start(self.refresh_branch())

    def ready_for_more(self, ending: TurnEnded) -> None:
        """After an interrupt or a failure the queue waits for the user."""
        if ending.outcome != "completed":
            self._next_id = None
        elif messages := self._state.record.queue.messages:
            self._next_id = self._next_id or messages[0].id
            self._send_next()
        else:
            for observer in self._store.observers:
                observer.turn_completed(self._state.id)

    def agent_gone(self, ending: TurnEnded | None) -> None:
        self._requests.expire()
        self._state.stop_tasks(lambda task: not task.is_users)
        if ending:
            self._close(ending, had_turn=self.lifecycle.in_turn)

    def _send_next(self) -> None:
        if self._next_id and (agent := self.lifecycle.agent) and not self.lifecycle.in_turn:
            self.deliver(agent, self.take(self._next_id))

    async def _write(
        self, agent: RunningAgent, message: QueuedMessage, *, is_steering: bool
    ) -> None:
        async with self._checkpoint_first:
            await self._checkpoints.taken()
        if self.lifecycle.agent is not agent:
            return
        try:
            images = tuple(Image(*self._uploads.take(name)) for name in message.images)
            await self.lifecycle.send(agent, Prompt(message.text, images))
        except Disconnected:
            pass  # The lifecycle reports a lost agent.
        except LinkCodeError as error:
            if is_steering:
                self._state.add_notice(error.message, error.hint)
            else:
                self.lifecycle.end_turn(TurnEnded("failed", error.message, error.hint))

    def _close(self, ending: TurnEnded, *, had_turn: bool) -> None:
        """Close whatever the agent left open, and record the outcome."""
        state, now = self._state, time.time()
        state.stop_tasks(lambda task: not task.in_background)
        going_on = {task.id for task in state.log.running}
        self._requests.expire(unless=lambda request: request.task_id in going_on)
        if had_turn:
            turns = state.record.turns
            state.conversation.cancel_open_calls(turns.first_item)
            self._checkpoints.turn_ended()
            started_at = turns.started_at or now
            state.change(state.record.history.after_own_turn(started_at, turns.first_item, now))
        error, outcome = None, ending.outcome
        if outcome == "interrupted":
            state.add_notice(ending.message or "Interrupted.", ending.hint)
        elif outcome != "completed":
            error = f"{ending.message} {ending.hint}".strip()
            if not state.record.is_draft:
                state.conversation.put(Notice(kind="error", text=ending.message, hint=ending.hint))
        state.change(
            state.record.turns.ended(
                error, interrupted=outcome == "interrupted", hit_limit=outcome == "limit"
            ),
            state.record.filing.worked_on(now),
        )
        state.show_life(self.lifecycle.life.with_turn(False))
        state.conversation.save_and_forget(durably=True)
