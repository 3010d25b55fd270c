"""Connecting, and following threads."""

from linkcode_tui.host.api.base import Operations
from linkcode_tui.model.conversation.items import Item
from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.model.feed import Changes, Greeting
from linkcode_tui.model.thread.summary import Thread

PROMPT_HISTORY = 200
ITEMS_LIMIT = 1_000


class Reading(Operations):
    async def hello(self, window: bool = False) -> Greeting:
        return self._client.greet(window)

    async def use_variables(self, variables: dict[str, str]) -> None:
        """Set the environment of the agents that this client starts. It is never stored."""
        self._client.use_variables(variables)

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
            self._client.standings.view(self._client, thread_id)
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
