"""Agents' own histories."""

from linkcode_tui.git.repository import uncommitted_files
from linkcode_tui.host.api.base import Operations
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.conversation.hand_off import hand_off_message
from linkcode_tui.model.conversation.items import Item
from linkcode_tui.model.thread.summary import Thread


class Histories(Operations):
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
        await self._catch_up(thread_id)

    async def fork(self, thread_id: str) -> Thread:
        from linkcode_tui.host.history.fork import fork

        await self.catch_up(thread_id)
        original = self._manager.session(thread_id)
        return (await fork(self._manager, original, self._client.variables)).thread

    async def relocate(self, thread_id: str, directory: str) -> None:
        from linkcode_tui.host.history.fork import relocate

        await relocate(self._manager, self._manager.session(thread_id), directory)

    async def hand_off_message(self, thread_id: str) -> str:
        state = self._manager.session(thread_id).state
        count, agent = state.conversation.count, state.thread.agent
        items = state.conversation.items(0, 10) | state.conversation.items(count - 2_000, count)
        adapter = self._manager.configuration.adapters.get(agent)
        label = adapter.info.label if adapter else agent
        uncommitted = await uncommitted_files(state.thread.directory)
        return hand_off_message(label, list(items.values()), uncommitted)

    async def own_cli_command(self, thread_id: str) -> list[str]:
        """Stops the thread's agent, so that the conversation has one writer."""
        session = self._manager.session(thread_id)
        adapter = self._manager.configuration.adapter(session.thread.agent)
        variables = session.thread.variables(self._client.variables)
        arguments = adapter.cli_arguments(session.thread.history_id or "", variables)
        await self._manager.launcher.require_sole_writer(session.thread, variables)
        await session.stop()
        return adapter.interactive(arguments, variables)
