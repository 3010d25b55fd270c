"""What every group of operations has at hand."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a client imports the interface for its signatures alone
    from linkcode_tui.host.server.clients import Client


class Operations:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._manager = client.manager

    async def _catch_up(self, thread_id: str) -> None:
        session = self._manager.session(thread_id)
        await self._client.histories.catch_up(session, self._client.variables)
