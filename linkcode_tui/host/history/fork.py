"""Going on with a thread's conversation in a copy, in another directory, or with another agent."""

import asyncio
import time
import uuid

from linkcode_tui.agents.base import Variables
from linkcode_tui.agents.events import TaskChanged
from linkcode_tui.git.repository import uncommitted_files
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.workspaces import Workspaces
from linkcode_tui.model.conversation.hand_off import hand_off_message
from linkcode_tui.model.errors import DirectoryGone, LinkCodeError
from linkcode_tui.model.thread.summary import Thread

# How much of a conversation's start, and of its end, a hand-off chooses from.
FIRST_ITEMS, LATEST_ITEMS = 10, 2_000


class Forks:
    def __init__(
        self,
        store: ThreadStore,
        sessions: Sessions,
        configuration: Configuration,
        workspaces: Workspaces,
    ) -> None:
        self._store = store
        self._sessions = sessions
        self._configuration = configuration
        self._workspaces = workspaces

    async def fork(self, thread_id: str, variables: Variables) -> Thread:
        """The agent's history is copied at once, so that it ends where the conversation does."""
        original = self._sessions[thread_id]
        async with original.in_order:
            self._require_copyable(original.thread)
            session = await self._fork_conversation(original)
            try:
                await original.checkpoints.taken()
                await session.checkpoints.inherit(original.checkpoints.steps, thread_id)
                await self._copy_history(session, variables)
            except DirectoryGone:
                pass  # The original cannot go on there either.
            except BaseException:
                await self._sessions.close(session.thread.id)
                raise
        return session.thread

    async def relocate(self, thread_id: str, typed: str) -> None:
        session = self._sessions[thread_id]
        self._require_copyable(session.thread)
        directory = (await self._workspaces.use(typed)).directory
        await session.stop()
        session.state.become(session.state.record.moved_to(directory, time.time()))
        await session.turns.refresh_branch()

    async def hand_off_message(self, thread_id: str) -> str:
        state = self._sessions[thread_id].state
        conversation, thread = state.conversation, state.thread
        latest = conversation.items(conversation.count - LATEST_ITEMS, conversation.count)
        items = list((conversation.items(0, FIRST_ITEMS) | latest).values())
        label = self._configuration.label_of(thread.agent)
        return hand_off_message(label, items, await uncommitted_files(thread.directory))

    def _require_copyable(self, thread: Thread) -> None:
        info = self._configuration.adapter(thread.agent).info
        if not info.can_fork:
            hint = "Choose Continue with another agent, which may be the same one."
            raise LinkCodeError(f"{info.label} cannot copy a conversation.", hint)
        if thread.in_turn:
            raise LinkCodeError("The thread is in the middle of a turn.", "Wait, or interrupt it.")

    async def _fork_conversation(self, original: Session) -> Session:
        store, new_id = self._store, str(uuid.uuid4())
        store.save()
        await store.all_saved()
        await store.in_slices(store.database.copying(original.thread.id, new_id))
        session = self._sessions.add(original.state.record.forked(new_id, time.time()))
        state = session.state
        for task in list(state.log.tasks.values()):  # Scheduled work goes on in the original alone.
            if task.status == "running":
                state.change_task(TaskChanged(task.id, "stopped"))
            if task.in_background:
                state.log.dismiss(task.id)
        count = state.conversation.count
        state.change(state.record.turns.read_up_to(count, of=count))
        store.save()
        return session

    async def _copy_history(self, session: Session, variables: Variables) -> None:
        state = session.state
        if (source := state.thread.forked_from) is None:
            return
        adapter = self._configuration.adapter(state.thread.agent)
        variables = state.thread.variables(variables)
        try:
            copy_id = await asyncio.to_thread(adapter.copy_history, source, variables)
        except OSError as error:
            raise LinkCodeError(f"Cannot copy the conversation: {error}.") from error
        if copy_id:
            state.change(state.record.history.pointed_at(copy_id, time.time()))
        else:
            await session.lifecycle.start(variables)
        self._store.save()
