"""Starting threads and talking to their agents."""

import asyncio

from linkcode_tui.host.api.caller import Caller, open_to_agents, refusal_of
from linkcode_tui.host.history.histories import Histories
from linkcode_tui.host.new_tasks import NewTasks
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.workspaces import Workspaces
from linkcode_tui.model.thread.selection import STRICT_POLICIES, Selection, Setting
from linkcode_tui.model.thread.summary import QueuedMessage, Thread
from linkcode_tui.store.uploads import Uploads


class Threads:
    def __init__(
        self,
        caller: Caller,
        store: ThreadStore,
        sessions: Sessions,
        new_tasks: NewTasks,
        histories: Histories,
        workspaces: Workspaces,
        uploads: Uploads,
    ) -> None:
        self._caller = caller
        self._store = store
        self._sessions = sessions
        self._new_tasks = new_tasks
        self._histories = histories
        self._workspaces = workspaces
        self._uploads = uploads

    @open_to_agents
    async def create_draft(
        self,
        directory: str,
        agent: str | None = None,
        like: str | None = None,
        flags: Selection | None = None,
    ) -> Thread:
        if flags and flags.policy:
            self._allow("policy", flags.policy)
        elif self._caller.is_agent:
            flags = (flags or Selection()).with_value("policy", "ask")
        thread = await self._new_tasks.create(directory, agent, like, flags)
        self._caller.new_tasks.add(thread.id)
        return thread

    @open_to_agents
    async def start(self, thread_id: str) -> None:
        await self._histories.catch_up(thread_id, self._caller.variables)
        await self._sessions[thread_id].lifecycle.start(self._caller.variables)

    @open_to_agents
    async def send(
        self, thread_id: str, message_id: str, text: str, images: list[str] | None = None
    ) -> None:
        await self._histories.catch_up(thread_id, self._caller.variables)
        self._workspaces.touch(self._store.thread(thread_id).workspace)
        message = QueuedMessage(id=message_id, text=text, images=tuple(images or ()))
        await self._sessions[thread_id].send(message, self._caller.variables)

    @open_to_agents
    async def upload_image(self, encoded: str) -> str:
        return await asyncio.to_thread(self._uploads.put, encoded)

    async def run_shell(self, thread_id: str, command: str) -> None:
        await self._sessions[thread_id].run_shell(command, self._caller.variables)

    async def stop_task(self, thread_id: str, task_id: str) -> None:
        await self._sessions[thread_id].stop_task(task_id)

    async def send_now(self, thread_id: str, message_id: str) -> None:
        await self._sessions[thread_id].send_now(message_id, self._caller.variables)

    async def queued_text(self, thread_id: str, message_id: str) -> str:
        return self._sessions[thread_id].turns.queued(message_id).text

    @open_to_agents
    async def withdraw(self, thread_id: str, message_id: str) -> None:
        self._sessions.withdraw(thread_id, message_id)

    @open_to_agents
    async def interrupt(self, thread_id: str) -> None:
        await self._sessions[thread_id].interrupt()

    @open_to_agents
    async def select(self, thread_id: str, setting: Setting, value: str) -> None:
        self._allow(setting, value)
        await self._sessions[thread_id].select(setting, value, self._caller.variables)
        self._remember_pick(thread_id)

    async def interrupt_and_select(self, thread_id: str, setting: Setting, value: str) -> None:
        await self._sessions[thread_id].interrupt_and_select(setting, value, self._caller.variables)
        self._remember_pick(thread_id)

    @open_to_agents
    async def stop(self, thread_id: str) -> None:
        await self._sessions[thread_id].stop()

    @open_to_agents
    async def close(self, thread_id: str) -> str | None:
        return await self._sessions.close_with_worktree(thread_id)

    @open_to_agents
    async def rename(self, thread_id: str, title: str) -> None:
        self._sessions[thread_id].titles.rename(title)
        self._store.save()

    @open_to_agents
    async def mark_read(self, thread_id: str, items: int) -> None:
        await self._sessions[thread_id].mark_read(items)

    async def draft_text(self, key: str) -> str:
        return self._store.database.note("draft", key)

    async def save_draft_text(self, key: str, text: str) -> None:
        self._store.put_draft(key, text, self._caller.feed)

    def _remember_pick(self, thread_id: str) -> None:
        if self._caller.is_window:
            self._new_tasks.remember_pick(thread_id)

    def _allow(self, setting: Setting, value: str) -> None:
        if self._caller.is_agent and setting == "policy" and value not in STRICT_POLICIES:
            raise refusal_of("loosen a policy")
