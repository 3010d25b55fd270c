"""Asking for some threads, as a subcommand does, which has no use for a mirror of them all."""

from linkcode_tui.host.api.base import Operations
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.thread.listed import Listed, in_list_order, listed
from linkcode_tui.model.thread.summary import Thread


class Lookups(Operations):
    async def live_snapshot(self) -> Changes:
        """In place of the first `changes`: the same without the stopped threads."""
        changes = await self._client.feed.next()
        return changes.but(threads=tuple(t for t in changes.threads if t.status != "stopped"))

    async def threads_by_id(self, prefixes: tuple[str, ...]) -> list[Thread]:
        threads = self._manager.records.threads
        found = (threads[known] for known in threads if known.startswith(prefixes))
        return [thread for thread in found if not thread.is_draft]

    async def listing(self, with_settled: bool) -> list[Listed]:
        threads = self._manager.records.threads.values()
        return list(map(listed, in_list_order(threads, with_settled=with_settled)))
