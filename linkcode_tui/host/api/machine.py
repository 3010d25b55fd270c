"""A machine's workspaces, settings and agents."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.api.caller import Caller, open_to_agents
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.overview import Announcements
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.workspaces import Workspaces
from linkcode_tui.model.agents import Check, Installation
from linkcode_tui.model.thread.selection import Offer
from linkcode_tui.model.thread.summary import Workspace


class Machine:
    def __init__(
        self,
        caller: Caller,
        store: ThreadStore,
        sessions: Sessions,
        configuration: Configuration,
        workspaces: Workspaces,
        announcements: Announcements,
        doctor: Callable[[Variables], Awaitable[list[Check]]],
    ) -> None:
        self._caller = caller
        self._store = store
        self._sessions = sessions
        self._configuration = configuration
        self._workspaces = workspaces
        self._announcements = announcements
        self._doctor = doctor

    async def add_workspace(self, directory: str) -> Workspace:
        return await self._workspaces.use(directory)

    async def rename_workspace(self, directory: str, name: str) -> None:
        self._workspaces.rename(directory, name)

    async def remove_workspace(self, directory: str) -> None:
        self._workspaces.remove(directory)

    async def set_default_model(self, directory: str, agent: str, model: str | None) -> None:
        self._workspaces.set_default_model(directory, agent, model)

    async def complete_directory(self, typed: str) -> list[str]:
        return await asyncio.to_thread(self._workspaces.complete, typed)

    async def slash_commands(self, thread_id: str) -> list[Offer]:
        return list(self._configuration.commands(self._store.thread(thread_id)))

    async def change_setting(self, keys: list[str], value: Any) -> None:
        self._configuration.change(keys, value)

    async def set_api_key(self, agent: str, key: str | None) -> None:
        self._configuration.change_api_key(agent, key)
        await self.reload_credentials(agent)

    async def reload_credentials(self, agent: str) -> None:
        sessions = [it for it in self._sessions.live if it.thread.agent == agent]
        await asyncio.gather(*(it.reload_credentials(self._caller.variables) for it in sessions))

    async def sign_in_command(self, agent: str, thread_id: str | None = None) -> list[str]:
        adapter, variables = self._configuration.adapter(agent), self._caller.variables
        if thread_id and (thread := self._store.thread(thread_id)).agent == agent:
            variables = thread.variables(variables)
        return adapter.interactive(adapter.sign_in_arguments, variables)

    @open_to_agents
    async def installation(self, agent: str) -> Installation:
        adapter = self._configuration.adapter(agent)
        return await asyncio.to_thread(adapter.installation, self._caller.variables)

    async def announced(self, text: str) -> None:
        self._announcements.announced(text)

    @open_to_agents
    async def diagnose(self) -> list[Check]:
        return await self._doctor(self._caller.variables)
