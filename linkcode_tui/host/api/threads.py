"""Starting threads and talking to their agents."""

import asyncio

from linkcode_tui.host.api.base import Operations
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.selection import STRICT_POLICIES, Offer, Selection, Setting
from linkcode_tui.model.thread.summary import QueuedMessage, Thread


class Threads(Operations):
    async def create_draft(
        self,
        directory: str,
        agent: str | None = None,
        like: str | None = None,
        flags: Selection | None = None,
    ) -> Thread:
        """A thread that is listed from its first message, and otherwise goes with this client.

        It takes over the selection of the thread `like`. `flags` marks a CLI run.
        """
        if flags and flags.policy:
            self._allow_policy(flags.policy)
        elif self._client.is_agent:
            flags = (flags or Selection()).but(policy="ask")
        from linkcode_tui.host.drafting import create_draft

        session = await create_draft(self._manager, directory, agent, like, flags)
        self._client.drafts.add(session.thread.id)
        return session.thread

    async def start(self, thread_id: str) -> None:
        """Start or resume the agent without sending anything."""
        await self._catch_up(thread_id)
        await self._manager.session(thread_id).lifecycle.start(self._client.variables)

    async def check(self, thread_id: str) -> None:
        """Raise what would keep its agent from starting, without starting it."""
        await self._manager.launcher.check(self._manager.thread(thread_id), self._client.variables)

    async def send(
        self, thread_id: str, message_id: str, text: str, images: list[str] | None = None
    ) -> None:
        """Send, or queue during a turn. Repeating a `message_id` does nothing."""
        await self._catch_up(thread_id)
        session = self._manager.session(thread_id)
        self._manager.workspaces.touch(session.thread.workspace)
        message = QueuedMessage(id=message_id, text=text, images=tuple(images or ()))
        await session.send(message, self._client.variables)

    async def upload_image(self, encoded: str) -> str:
        """Takes base64, and gives a name for `send`."""
        return await asyncio.to_thread(self._manager.uploads.put, encoded)

    async def run_shell(self, thread_id: str, command: str) -> None:
        self._client.require_user("run a command through LinkCode")
        await self._manager.session(thread_id).run_shell(command, self._client.variables)

    async def stop_task(self, thread_id: str, task_id: str) -> None:
        await self._manager.session(thread_id).stop_task(task_id)

    async def slash_commands(self, thread_id: str) -> list[Offer]:
        return list(self._manager.configuration.commands(self._manager.session(thread_id).thread))

    async def complete_file(self, thread_id: str, query: str) -> list[str]:
        directory = self._manager.session(thread_id).thread.directory
        return await self._client.files.complete(directory, query)

    async def send_now(self, thread_id: str, message_id: str) -> None:
        await self._manager.session(thread_id).send_now(message_id, self._client.variables)

    async def withdraw(self, thread_id: str, message_id: str) -> None:
        self._manager.session(thread_id).take_queued(message_id)

    async def interrupt(self, thread_id: str) -> None:
        await self._manager.session(thread_id).interrupt()

    async def select(self, thread_id: str, setting: Setting, value: str) -> None:
        if setting == "policy":
            self._allow_policy(value)
        await self._manager.session(thread_id).select(setting, value, self._client.variables)
        self._remember_pick(thread_id)

    async def interrupt_and_select(self, thread_id: str, setting: Setting, value: str) -> None:
        """For when `select` raises `NeedsInterrupt`. The agent is then told to go on."""
        if setting == "policy":
            self._allow_policy(value)
        session = self._manager.session(thread_id)
        await session.interrupt_and_select(setting, value, self._client.variables)
        self._remember_pick(thread_id)

    async def stop(self, thread_id: str) -> None:
        await self._manager.session(thread_id).stop()

    async def close(self, thread_id: str) -> str | None:
        """Its worktree goes too if nothing would be lost. Returns what became of that."""
        session = self._manager.session(thread_id)
        await self._manager.close_thread(thread_id)
        if session.thread.is_draft or (worktree := session.thread.worktree) is None:
            return None
        try:
            return await self._manager.worktrees.remove(worktree.path, ())
        except LinkCodeError as refusal:
            return str(refusal)

    async def rename(self, thread_id: str, title: str) -> None:
        self._manager.session(thread_id).titles.rename(title)
        self._manager.records.save()

    async def mark_read(self, thread_id: str, items: int) -> None:
        state = self._manager.session(thread_id).state
        await state.checkpoints.taken()  # what a script does next is no part of the turn
        unread = state.thread.unread and items < state.conversation.count
        state.update(read_items=items, unread=unread)

    async def draft_text(self, key: str) -> str:
        return self._manager.database.note("draft", key)

    async def save_draft_text(self, key: str, text: str) -> None:
        self._manager.records.put_draft(key, text, self._client.feed)

    def _remember_pick(self, thread_id: str) -> None:
        if self._client.is_window:
            from linkcode_tui.host.drafting import remember_pick

            remember_pick(self._manager, self._manager.thread(thread_id))

    def _allow_policy(self, policy: str) -> None:
        if policy not in STRICT_POLICIES:
            self._client.require_user("loosen a policy")
