"""A machine's workspaces, settings and agents."""

import asyncio
from typing import Any

from linkcode_tui.host.api.base import Operations
from linkcode_tui.model.agents import Check, Installation
from linkcode_tui.model.thread.summary import Workspace


class Machine(Operations):
    async def add_workspace(self, directory: str) -> Workspace:
        return await self._manager.workspaces.use(directory)

    async def rename_workspace(self, directory: str, name: str) -> None:
        self._manager.workspaces.rename(directory, name)

    async def remove_workspace(self, directory: str) -> None:
        self._manager.workspaces.remove(directory)

    async def set_default_model(self, directory: str, agent: str, model: str | None) -> None:
        self._manager.workspaces.set_default_model(directory, agent, model)

    async def complete_directory(self, typed: str) -> list[str]:
        return await asyncio.to_thread(self._manager.workspaces.complete, typed)

    async def change_setting(self, keys: list[str], value: Any) -> None:
        """None removes the setting from `config.toml`."""
        self._client.require_user("change settings")
        self._manager.configuration.change(keys, value)

    async def set_api_key(self, agent: str, key: str | None) -> None:
        self._client.require_user("change an API key")
        self._manager.configuration.change_api_key(agent, key)
        await self.reload_credentials(agent)

    async def reload_credentials(self, agent: str) -> None:
        """Each of the agent's threads takes them up as soon as it is not at work."""
        sessions = [it for it in self._manager.live_sessions if it.thread.agent == agent]
        await asyncio.gather(*(it.reload_credentials(self._client.variables) for it in sessions))

    async def sign_in_command(self, agent: str, thread_id: str | None = None) -> list[str]:
        """An agent keeps its login beside its history, so a thread may need one of its own."""
        adapter, variables = self._manager.configuration.adapter(agent), self._client.variables
        if thread_id and (thread := self._manager.thread(thread_id)).agent == agent:
            variables = thread.variables(variables)
        return adapter.interactive(adapter.sign_in_arguments, variables)

    async def installation(self, agent: str) -> Installation:
        adapter = self._manager.configuration.adapter(agent)
        return await asyncio.to_thread(adapter.installation, self._client.variables)

    async def announced(self, text: str) -> None:
        self._manager.announced(text)

    async def diagnose(self) -> list[Check]:
        from linkcode_tui.host.doctor import diagnose

        return await diagnose(self._manager, self._client.variables)
