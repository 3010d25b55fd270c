"""Every operation that a client can ask of a host.

Each public method here is the one declaration of an operation: the transports derive their
calls and their JSON from these signatures. To stay compatible with other versions, add
operations and result fields freely, but give a new parameter a default.
"""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

from linkcode_tui.model.agents import Check, HistoryEntry, Installation, TrustReport
from linkcode_tui.model.changes import Changes, Greeting
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.hand_off import hand_off_message
from linkcode_tui.model.items import Item
from linkcode_tui.model.requests import Answer
from linkcode_tui.model.rules import Rule
from linkcode_tui.model.selection import STRICT_POLICIES, Offer, Selection, Setting
from linkcode_tui.model.tasks import Task
from linkcode_tui.model.text import one_line
from linkcode_tui.model.threads import TITLE_LIMIT, QueuedMessage, Thread, Workspace

if TYPE_CHECKING:  # a client imports this module for its signatures alone
    from linkcode_tui.environments.clients import Client

PROMPT_HISTORY = 200
ITEMS_LIMIT = 1_000


class Environment:
    """One client's view of a host."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._manager = client.manager

    async def hello(self, window: bool = False) -> Greeting:
        return self._client.greet(window)

    async def use_variables(self, variables: dict[str, str]) -> None:
        """Set the environment of the agents that this client starts. It is never stored."""
        self._client.use_variables(variables)

    # Reading

    async def changes(self) -> Changes:
        """Everything on the first call; after that, wait for something to change."""
        return await self._client.feed.next()

    async def flush_changes(self) -> int:
        """Have `changes` return even if nothing changed. Gives the sequence number it will have."""
        return self._client.feed.flush()

    async def watch(self, thread_id: str | None, task_id: str | None = None) -> None:
        """Have `changes` follow this thread's conversation, or one task's, from its last page."""
        self._client.feed.watch(thread_id, task_id)
        if self._client.is_window:
            self._client.follow_history(thread_id)
            self._manager.remember_viewed(thread_id or "")

    async def thread_to_reopen(self, directory: str) -> str | None:
        """Where a window opened in this directory picks up. None means a new task."""
        return self._manager.thread_to_reopen(directory)

    async def items(
        self, thread_id: str, start: int, stop: int, task_id: str | None = None
    ) -> dict[int, Item]:
        conversation = self._manager.session(thread_id).state.recorder.conversation(task_id)
        return conversation.items(start, min(stop, start + ITEMS_LIMIT))

    async def tasks(self, thread_id: str) -> list[Task]:
        return list(self._manager.session(thread_id).state.recorder.tasks.values())

    async def thread(self, thread_id: str) -> Thread:
        return self._manager.session(thread_id).thread

    async def recent_prompts(self) -> list[str]:
        return list(dict.fromkeys(self._manager.database.recent_prompts(PROMPT_HISTORY)))

    # Threads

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
        session = await self._manager.create_draft(directory, agent, like, flags)
        self._client.drafts.add(session.thread.id)
        return session.thread

    async def start(self, thread_id: str) -> None:
        """Start or resume the agent without sending anything."""
        await self.catch_up(thread_id)
        await self._manager.session(thread_id).lifecycle.start(self._client.variables)

    async def send(
        self, thread_id: str, message_id: str, text: str, images: list[str] | None = None
    ) -> None:
        """Send, or queue during a turn. Repeating a `message_id` does nothing."""
        await self.catch_up(thread_id)
        session = self._manager.session(thread_id)
        self._manager.workspaces.touch(session.thread.directory)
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
        session = self._manager.session(thread_id)
        await session.select(setting, value, self._client.variables)
        if self._client.is_window:
            self._manager.remember_pick(session.thread)

    async def stop(self, thread_id: str) -> None:
        await self._manager.session(thread_id).stop()

    async def close(self, thread_id: str) -> None:
        await self._manager.close_thread(thread_id)

    async def rename(self, thread_id: str, title: str) -> None:
        self._manager.session(thread_id).state.update(title=_name(title))
        self._manager.records.save()

    async def mark_read(self, thread_id: str, items: int) -> None:
        state = self._manager.session(thread_id).state
        unread = state.thread.unread and items < state.conversation.count
        state.update(read_items=items, unread=unread)

    async def draft_text(self, key: str) -> str:
        return self._manager.database.note("draft", key)

    async def save_draft_text(self, key: str, text: str) -> None:
        self._manager.records.put_draft(key, text, self._client.feed)

    # Agents' own histories

    async def history(self, agent: str) -> list[HistoryEntry]:
        return await self._client.histories.entries(agent, self._client.variables)

    async def preview_history(self, agent: str, history_id: str) -> list[Item]:
        return await self._client.histories.preview(agent, history_id, self._client.variables)

    async def import_history(self, agent: str, history_id: str) -> Thread:
        """Starts no turn. Importing again gives the same thread."""
        session = await self._client.histories.bring_in(agent, history_id, self._client.variables)
        await self.catch_up(session.thread.id)
        return session.thread

    async def catch_up(self, thread_id: str) -> None:
        """Add the turns that were taken in the agent's own app."""
        session = self._manager.session(thread_id)
        await self._client.histories.catch_up(session, self._client.variables)

    async def fork(self, thread_id: str) -> Thread:
        from linkcode_tui.sessions.branching import fork

        await self.catch_up(thread_id)
        return fork(self._manager, self._manager.session(thread_id).thread).thread

    async def relocate(self, thread_id: str, directory: str) -> None:
        from linkcode_tui.sessions.branching import relocate

        await relocate(self._manager, self._manager.session(thread_id), directory)

    async def hand_off_message(self, thread_id: str) -> str:
        state = self._manager.session(thread_id).state
        count, agent = state.conversation.count, state.thread.agent
        items = state.conversation.items(0, 10) | state.conversation.items(count - 2_000, count)
        adapter = self._manager.configuration.adapters.get(agent)
        return hand_off_message(adapter.info.label if adapter else agent, list(items.values()))

    async def own_cli_command(self, thread_id: str) -> list[str]:
        """Stops the thread's agent, so that the conversation has one writer."""
        session = self._manager.session(thread_id)
        adapter = self._manager.configuration.adapter(session.thread.agent)
        arguments = adapter.cli_arguments(session.thread.history_id or "", self._client.variables)
        await self._manager.launcher.require_sole_writer(session.thread, self._client.variables)
        await session.stop()
        return adapter.interactive(arguments, self._client.variables)

    # Approvals

    async def answer(self, request_id: str, answer: Answer) -> None:
        self._client.require_user("answer requests")
        self._manager.session_asking(request_id).state.requests.answer(request_id, answer)

    async def rules(self, thread_id: str) -> list[Rule]:
        return self._manager.database.rules(self._manager.session(thread_id).thread)

    async def widen_rule(self, thread_id: str, rule_id: str) -> None:
        self._client.require_user("widen a rule")
        for rule in await self.rules(thread_id):
            if rule.id == rule_id:
                self._manager.database.save_rule(rule.but(thread_id=None))
        for session in self._manager.live_sessions:
            session.state.requests.apply_rules()

    async def revoke_rule(self, rule_id: str) -> None:
        self._manager.database.remove_rule(rule_id)

    async def untrusted(self, thread_id: str) -> TrustReport | None:
        thread = self._manager.session(thread_id).thread
        return await self._manager.launcher.untrusted(thread, self._client.variables)

    async def trust(self, thread_id: str, digest: str) -> None:
        """Accept the configuration that was shown, and no later one."""
        self._client.require_user("grant trust")
        self._manager.launcher.trust(self._manager.session(thread_id).thread, digest)

    def _allow_policy(self, policy: str) -> None:
        if policy not in STRICT_POLICIES:
            self._client.require_user("loosen a policy")

    # Workspaces

    async def add_workspace(self, directory: str) -> Workspace:
        return await self._manager.workspaces.use(directory)

    async def rename_workspace(self, directory: str, name: str) -> None:
        self._manager.workspaces.change(directory, name=_name(name))

    async def remove_workspace(self, directory: str) -> None:
        self._manager.workspaces.remove(directory)

    async def set_default_model(self, directory: str, agent: str, model: str | None) -> None:
        self._manager.workspaces.set_default_model(directory, agent, model)

    async def complete_directory(self, typed: str) -> list[str]:
        return await asyncio.to_thread(self._manager.workspaces.complete, typed)

    # Settings

    async def change_setting(self, keys: list[str], value: Any) -> None:
        """None removes the setting from `config.toml`."""
        self._client.require_user("change settings")
        self._manager.configuration.change(keys, value)

    async def set_api_key(self, agent: str, key: str | None) -> None:
        self._client.require_user("change an API key")
        self._manager.configuration.change_api_key(agent, key)
        await self.reload_credentials(agent)

    async def reload_credentials(self, agent: str) -> None:
        """Stop the agent's idle processes, which hold the old ones."""
        threads = (session.thread for session in self._manager.live_sessions)
        idle = [thread for thread in threads if thread.agent == agent and not thread.at_work]
        await asyncio.gather(*(self.stop(thread.id) for thread in idle))

    async def sign_in_command(self, agent: str) -> list[str]:
        adapter = self._manager.configuration.adapter(agent)
        return adapter.interactive(adapter.sign_in_arguments, self._client.variables)

    async def installation(self, agent: str) -> Installation:
        adapter = self._manager.configuration.adapter(agent)
        return await asyncio.to_thread(adapter.installation, self._client.variables)

    async def diagnose(self) -> list[Check]:
        from linkcode_tui.sessions.doctor import diagnose

        return await diagnose(self._manager, self._client.variables)


def _name(typed: str) -> str:
    if not (name := one_line(typed, TITLE_LIMIT)):
        raise LinkCodeError("The name is empty.", "Type at least one character.")
    return name
