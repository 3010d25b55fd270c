"""Agents' own histories."""

from linkcode_tui.host.api.caller import Caller, open_to_agents
from linkcode_tui.host.history.fork import Forks
from linkcode_tui.host.history.histories import Histories
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.conversation.items import Item
from linkcode_tui.model.thread.summary import Thread


class HistoryOperations:
    def __init__(self, caller: Caller, histories: Histories, forks: Forks) -> None:
        self._caller = caller
        self._histories = histories
        self._forks = forks

    @open_to_agents
    async def history(self, agent: str) -> list[HistoryEntry]:
        return await self._histories.entries(agent, self._caller.variables)

    async def preview_history(self, agent: str, history_id: str) -> list[Item]:
        return await self._histories.preview(agent, history_id, self._caller.variables)

    @open_to_agents
    async def import_history(self, agent: str, history_id: str) -> Thread:
        return await self._histories.bring_in(agent, history_id, self._caller.variables)

    @open_to_agents
    async def catch_up(self, thread_id: str) -> None:
        await self._histories.catch_up(thread_id, self._caller.variables)

    @open_to_agents
    async def fork(self, thread_id: str) -> Thread:
        await self.catch_up(thread_id)
        return await self._forks.fork(thread_id, self._caller.variables)

    @open_to_agents
    async def relocate(self, thread_id: str, directory: str) -> None:
        await self._forks.relocate(thread_id, directory)

    async def hand_off_message(self, thread_id: str) -> str:
        return await self._forks.hand_off_message(thread_id)

    async def own_cli_command(self, thread_id: str) -> list[str]:
        return await self._histories.own_cli_command(thread_id, self._caller.variables)
