"""Connecting, and following threads."""

from linkcode_tui.host.api.caller import Caller, open_to_agents
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.viewing import Viewing
from linkcode_tui.model.conversation.items import Item
from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.model.feed import Changes, Greeting
from linkcode_tui.model.thread.listed import Listed, in_list_order, listed
from linkcode_tui.model.thread.summary import Thread

PROMPT_HISTORY = 200
ITEMS_LIMIT = 1_000


class Following:
    def __init__(
        self, caller: Caller, store: ThreadStore, sessions: Sessions, viewing: Viewing
    ) -> None:
        self._caller = caller
        self._store = store
        self._sessions = sessions
        self._viewing = viewing

    @open_to_agents
    async def hello(self, window: bool = False) -> Greeting:
        return self._caller.greet(window)

    @open_to_agents
    async def use_variables(self, variables: dict[str, str]) -> None:
        self._caller.use_variables(variables)

    @open_to_agents
    async def changes(self) -> Changes:
        return await self._caller.feed.next()

    @open_to_agents
    async def live_snapshot(self) -> Changes:
        return await self._caller.feed.next(only_live=True)

    @open_to_agents
    async def flush_changes(self) -> int:
        return self._caller.feed.flush()

    @open_to_agents
    async def watch(self, thread_id: str | None, task_id: str | None = None) -> None:
        self._caller.feed.watch(thread_id, task_id)
        if self._caller.is_window:
            self._viewing.view(self._caller, thread_id, self._caller.variables)

    async def thread_to_reopen(self, directory: str) -> str | None:
        return self._viewing.thread_to_reopen(directory)

    @open_to_agents
    async def items(
        self, thread_id: str, start: int, stop: int, task_id: str | None = None
    ) -> dict[int, Item]:
        conversation = self._sessions[thread_id].state.log.conversation(task_id)
        return conversation.items(start, min(stop, start + ITEMS_LIMIT))

    @open_to_agents
    async def tasks(self, thread_id: str) -> list[Task]:
        return list(self._sessions[thread_id].state.log.tasks.values())

    @open_to_agents
    async def thread(self, thread_id: str) -> Thread:
        return self._store.thread(thread_id)

    @open_to_agents
    async def threads_by_id(self, prefixes: tuple[str, ...]) -> list[Thread]:
        found = (it for it in self._store.threads.values() if it.id.startswith(prefixes))
        return [thread for thread in found if not thread.is_draft]

    @open_to_agents
    async def listing(self, with_settled: bool) -> list[Listed]:
        threads = self._store.threads.values()
        return list(map(listed, in_list_order(threads, with_settled=with_settled)))

    async def recent_prompts(self) -> list[str]:
        stored = self._store.database.recent_prompts(PROMPT_HISTORY)
        return list(dict.fromkeys([*self._sessions.withdrawn, *stored]))
