"""Pins, settling, snoozing, titles, pull requests and search."""

import asyncio
from fractions import Fraction

from linkcode_tui.host.api.caller import Caller, open_to_agents
from linkcode_tui.host.file_names import FileNames
from linkcode_tui.host.organise.pull_requests import PullRequests
from linkcode_tui.host.organise.searching import Searching
from linkcode_tui.host.organise.settling import Settling
from linkcode_tui.host.organise.snoozing import Snoozing
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.conversation.search import Hit


class Organising:
    def __init__(
        self,
        caller: Caller,
        store: ThreadStore,
        sessions: Sessions,
        settling: Settling,
        snoozing: Snoozing,
        pull_requests: PullRequests,
        searching: Searching,
        file_names: FileNames,
    ) -> None:
        self._caller = caller
        self._store = store
        self._sessions = sessions
        self._settling = settling
        self._snoozing = snoozing
        self._pull_requests = pull_requests
        self._searching = searching
        self._file_names = file_names

    @open_to_agents
    async def pin(self, thread_id: str, rank: Fraction | None = None) -> None:
        self._settling.pin(thread_id, rank)

    @open_to_agents
    async def unpin(self, thread_id: str) -> None:
        self._settling.unpin(thread_id)

    @open_to_agents
    async def settle(self, thread_id: str) -> None:
        self._settling.settle(thread_id)

    @open_to_agents
    async def unsettle(self, thread_id: str) -> None:
        self._settling.unsettle(thread_id)

    @open_to_agents
    async def snooze(self, thread_id: str, until: float) -> None:
        self._snoozing.snooze(thread_id, until)

    @open_to_agents
    async def wake(self, thread_id: str) -> None:
        self._snoozing.wake(thread_id)

    @open_to_agents
    async def retitle(self, thread_id: str) -> None:
        await self._sessions[thread_id].retitle(self._caller.variables)

    @open_to_agents
    async def link_pull_request(self, thread_id: str, url: str) -> str | None:
        return await self._pull_requests.link(thread_id, url)

    @open_to_agents
    async def unlink_pull_request(self, thread_id: str) -> None:
        self._pull_requests.unlink(thread_id)

    @open_to_agents
    async def search(self, query: str, limit: int) -> list[Hit]:
        return await self._searching.everywhere(query, limit)

    async def find(self, thread_id: str, query: str, limit: int) -> list[Hit]:
        return await self._searching.in_thread(thread_id, query, limit)

    async def complete_file(self, thread_id: str, query: str) -> list[str]:
        return await self._file_names.complete(self._store.thread(thread_id).directory, query)

    async def file_start(self, thread_id: str, path: str) -> str:
        directory = self._store.thread(thread_id).directory
        return await asyncio.to_thread(self._file_names.start_of, directory, path)
