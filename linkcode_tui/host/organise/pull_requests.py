"""Keeping each active thread's pull request up to date."""

import asyncio
import contextlib
from collections.abc import Iterable

from linkcode_tui.agents.base import Variables
from linkcode_tui.git.github import Lookup, look_up, signed_in_hosts
from linkcode_tui.git.repository import remote_project
from linkcode_tui.host.organise.settling import Settling
from linkcode_tui.host.overview import Announcements
from linkcode_tui.host.thread.store import Observer, ThreadStore
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.pull_requests import PullRequest, address_of
from linkcode_tui.model.thread.summary import Thread

POLL_SECONDS = 60
LONGEST_BACK_OFF_SECONDS = 900
SHORTEST_GAP_SECONDS = 5


class PullRequests(Observer):
    def __init__(
        self, store: ThreadStore, settling: Settling, announcements: Announcements
    ) -> None:
        self._store = store
        self._settling = settling
        self._announcements = announcements
        self._variables: Variables = {}
        self._hosts: set[str] = set()
        self._projects: dict[str, str | None] = {}
        self._seen: dict[str, object] = {}
        self._wanted = asyncio.Event()
        self._failures = 0
        self.is_looking = False

    def use_variables(self, variables: Variables) -> None:
        """gh runs as the latest client would run it. The first starts the polling."""
        if not self._variables:
            self._wanted.set()
            self.is_looking = True
        self._variables = variables

    def thread_changed(self, thread_id: str) -> None:
        thread = self._store.threads.get(thread_id)
        if thread and not thread.is_draft and not thread.in_turn and not thread.settled:
            # A turn may have opened a pull request, or changed the branch.
            news = thread.branch, thread.active_at
            if self._seen.get(thread_id) != news and not self._failures:
                self._wanted.set()
            self._seen[thread_id] = news

    async def link(self, thread_id: str, url: str) -> str | None:
        """The link is kept even if its state cannot be had. Returns why not, in that case."""
        address = address_of(url)
        pull = PullRequest(url=address.url, number=address.number, is_linked=True)
        self._show(thread_id, pull)
        self._wanted.set()
        return await self._refresh([self._store.thread(thread_id)])

    def unlink(self, thread_id: str) -> None:
        self._store.change(thread_id, self._store.record(thread_id).filing.unlinked())
        self._wanted.set()

    def _show(self, thread_id: str, pull: PullRequest) -> None:
        self._store.change(thread_id, self._store.record(thread_id).filing.with_pull_request(pull))

    async def poll(self) -> None:
        delay: float | None = None
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), delay)
            self._wanted.clear()
            self.is_looking = True
            try:
                threads = self._store.threads.values()
                await self._refresh([t for t in threads if not t.settled and not t.is_draft])
            finally:
                self.is_looking = False
                self._store.work_ended()
            backed_off = min(POLL_SECONDS * 2**self._failures, LONGEST_BACK_OFF_SECONDS)
            delay = backed_off if self._settling.current_pull_requests or self._failures else None
            await asyncio.sleep(SHORTEST_GAP_SECONDS)

    async def _lookup_for(self, thread: Thread) -> Lookup | None:
        if thread.pull_request and thread.pull_request.is_linked:
            return Lookup(*address_of(thread.pull_request.url))
        if thread.branch is None:
            return None
        if thread.directory not in self._projects:
            self._projects[thread.directory] = await remote_project(thread.directory)
        match (self._projects[thread.directory] or "").split("/"):
            case [host, owner, name]:
                return Lookup(host, owner, name, thread.branch)
        return None

    async def _refresh(self, threads: Iterable[Thread]) -> str | None:
        self._projects.clear()
        lookups = {t.id: lookup for t in threads if (lookup := await self._lookup_for(t))}
        reachable, problem = await self._reachable(set(lookups.values()))
        found = await look_up(reachable, self._variables) if reachable else {}
        self._failures = (
            min(self._failures + 1, 8)
            if (reachable and not found) or (problem and not reachable)
            else 0
        )
        for thread_id, lookup in lookups.items():
            self._settling.current_pull_requests.discard(thread_id)
            thread = self._store.threads.get(thread_id)
            if thread and lookup in found and lookup == await self._lookup_for(thread):
                self._note(thread_id, lookup, found[lookup])
        if problem:
            self._announcements.announce_once(problem)
        return problem or (
            "GitHub did not give its state." if len(found) < len(reachable) else None
        )

    def _note(self, thread_id: str, lookup: Lookup, pull: PullRequest | None) -> None:
        """A branch that is deleted or left keeps the pull request that it had."""
        self._settling.current_pull_requests.add(thread_id)
        thread = self._store.threads.get(thread_id)
        if thread and pull and pull.url != thread.unlinked_url:
            pull = pull.but(is_linked=isinstance(lookup.target, int))
            self._show(thread_id, pull)
            self._settling.thread_changed(thread_id)

    async def _reachable(self, lookups: set[Lookup]) -> tuple[list[Lookup], str | None]:
        # A remote elsewhere may be no GitHub at all, so only these are missed.
        expected = {
            it.host for it in lookups if isinstance(it.target, int) or it.host == "github.com"
        }
        try:
            if {lookup.host for lookup in lookups} - self._hosts:
                self._hosts = await signed_in_hosts(self._variables)
        except LinkCodeError as error:
            return [], str(error) if expected else None
        problem = None
        if missing := sorted(expected - self._hosts):
            cause = f"gh is not signed in to {missing[0]}"
            problem = f"Pull requests show no state, since {cause}. Run gh auth login."
        return [lookup for lookup in lookups if lookup.host in self._hosts], problem
