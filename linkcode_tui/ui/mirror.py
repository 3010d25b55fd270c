"""One environment as a window sees it: a mirror of its threads, kept up across dropped links."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.feed import Changes, Greeting, Overview
from linkcode_tui.model.text import path_within

if TYPE_CHECKING:
    from linkcode_tui.client.channel import Channel
    from linkcode_tui.client.environment import Environment
    from linkcode_tui.model.agents import AgentInfo
    from linkcode_tui.model.thread.summary import Thread, Workspace

FRAME_SECONDS = 1 / 25
FIRST_RETRY_SECONDS = 0.25
LONGEST_RETRY_SECONDS = 30


class Machine(Protocol):
    async def connect(self, *, window: bool) -> Channel: ...


Updated = Callable[["Link", Changes | None, dict[str, "Thread"]], None]
"""Given the changes, or None if the link dropped, and the changed threads as they were before."""


class Link:
    def __init__(self, name: str, machine: Machine, updated: Updated) -> None:
        """`name` is empty for this machine."""
        self.name = name
        self.machine = machine
        self.threads: dict[str, Thread] = {}
        self.live: dict[str, Thread] = {}
        """Those that are not stopped, which stay few however many are stored."""
        self.overview = Overview()
        self.greeting: Greeting | None = None
        self.problem: LinkCodeError | None = None
        self._updated = updated
        self._channel: Channel | None = None
        self._retry_now = asyncio.Event()
        self._sequence = 0
        self._advanced = asyncio.Event()

    @property
    def online(self) -> bool:
        return self._channel is not None

    @property
    def label(self) -> str:
        return self.name or (self.greeting.machine if self.greeting else "")

    @property
    def environment(self) -> Environment:
        if self._channel is None:
            raise Disconnected(f"{self.label} is offline.", "LinkCode keeps trying to reach it.")
        return self._channel.environment

    def supports(self, operation: str) -> bool:
        return self.online and self.greeting is not None and operation in self.greeting.operations

    def short(self, path: str) -> str:
        """With `~` for the home directory there."""
        return path_within(path, self.greeting.home, "~/") if self.greeting else path

    def agent(self, name: str) -> AgentInfo | None:
        return next((agent for agent in self.overview.agents if agent.name == name), None)

    def workspace(self, directory: str) -> Workspace | None:
        known = self.overview.workspaces
        return next((found for found in known if found.directory == directory), None)

    def retry_now(self) -> None:
        self._retry_now.set()

    async def catch_up(self) -> None:
        """Wait until the mirror holds everything that happened before this call."""
        sequence = await self.environment.flush_changes()
        while self.online and self._sequence < sequence:
            self._advanced.clear()
            await self._advanced.wait()

    async def keep_up(self) -> None:
        delay = FIRST_RETRY_SECONDS
        while True:
            try:
                channel = await self.machine.connect(window=True)
                delay = FIRST_RETRY_SECONDS
                try:
                    await self._follow(channel)
                finally:
                    self._channel = None
                    self._advanced.set()
                    await channel.close()
            except LinkCodeError as error:
                self.problem = error
                self._updated(self, None, {})
            self._retry_now.clear()
            retry = asyncio.create_task(self._retry_now.wait())
            await asyncio.wait([retry], timeout=delay)
            retry.cancel()
            delay = min(delay * 2, LONGEST_RETRY_SECONDS)

    async def _follow(self, channel: Channel) -> None:
        while True:
            changes = await channel.environment.changes()
            before = {t.id: self.threads[t.id] for t in changes.threads if t.id in self.threads}
            if changes.sequence == 0:
                self.threads.clear()
                self._channel, self.greeting, self.problem = channel, channel.greeting, None
            self.threads.update((thread.id, thread) for thread in changes.threads)
            for thread_id in changes.removed:
                self.threads.pop(thread_id, None)
            ids = [*self.live, *(thread.id for thread in changes.threads)]
            current = filter(None, map(self.threads.get, ids))
            self.live = {thread.id: thread for thread in current if thread.status != "stopped"}
            self.overview = changes.overview or self.overview
            self._updated(self, changes, before)
            self._sequence = changes.sequence
            self._advanced.set()
            # Meanwhile the host merges whatever else happens into the next changes.
            streaming = changes.conversation and changes.conversation.appended
            await asyncio.sleep(FRAME_SECONDS if streaming else FRAME_SECONDS / 8)


class ThreadRef:
    """A thread together with the link that reaches it."""

    def __init__(self, link: Link, thread: Thread) -> None:
        self.link = link
        self.id = thread.id
        self._last_known = thread

    @property
    def thread(self) -> Thread:
        self._last_known = self.link.threads.get(self.id, self._last_known)
        return self._last_known

    @property
    def environment(self) -> Environment:
        return self.link.environment

    @property
    def agent(self) -> AgentInfo | None:
        return self.link.agent(self.thread.agent)

    @property
    def agent_label(self) -> str:
        return self.agent.label if self.agent else self.thread.agent

    @property
    def workspace_name(self) -> str:
        workspace = self.link.workspace(self.thread.workspace)
        return workspace.name if workspace else self.thread.workspace.rpartition("/")[2]

    @property
    def state(self) -> str:
        """The status, or `failed` for a thread that an error left at rest."""
        thread = self.thread
        return "failed" if thread.error and thread.status in ("idle", "stopped") else thread.status
