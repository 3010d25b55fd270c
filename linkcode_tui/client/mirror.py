"""A client's copy of each host's threads, kept up to date across dropped connections."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from typing import Protocol

from linkcode_tui.client.channel import Channel
from linkcode_tui.client.environment import Environment
from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.feed import Changes, Greeting, Overview
from linkcode_tui.model.settings import Settings
from linkcode_tui.model.text import path_within
from linkcode_tui.model.thread.summary import Thread, Workspace
from linkcode_tui.wire.jobs import BackgroundJobs

FRAME_SECONDS = 1 / 25
FIRST_RETRY_SECONDS = 0.25
LONGEST_RETRY_SECONDS = 30
# A connection that drops sooner than this counts as one more failed try.
STEADY_SECONDS = 2
CATCH_UP_SECONDS = 0.4

log = logging.getLogger(__name__)


class Machine(Protocol):
    """A way to reach a host: in this process, over its socket or through SSH."""

    async def connect(self, *, window: bool) -> Channel: ...


Updated = Callable[["Mirror", Changes | None, dict[str, Thread]], None]
"""Given the changes, (None if the connection dropped) and the changed threads as they were."""


class Mirror:
    """One host's threads and overview as they last arrived, and the connection to that host."""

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
        """Follow the host until cancelled, and wait longer after each failure in a row."""
        delay = FIRST_RETRY_SECONDS
        while True:
            connected_at = None
            try:
                channel = await self.machine.connect(window=True)
                connected_at = time.monotonic()
                try:
                    await self._follow(channel)
                finally:
                    self._channel = None
                    self._advanced.set()
                    await channel.close()
            except LinkCodeError as error:
                self.problem = error
            except Exception as error:
                log.exception("Following a host failed")
                self.problem = LinkCodeError(
                    f"The connection failed: {error!r}.", "LinkCode keeps trying. See its log."
                )
            self._updated(self, None, {})
            if connected_at and time.monotonic() - connected_at >= STEADY_SECONDS:
                delay = FIRST_RETRY_SECONDS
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
    """A thread together with the mirror of its host."""

    def __init__(self, mirror: Mirror, thread: Thread) -> None:
        self.mirror = mirror
        self.id = thread.id
        self._last_known = thread

    @property
    def thread(self) -> Thread:
        self._last_known = self.mirror.threads.get(self.id, self._last_known)
        return self._last_known

    @property
    def environment(self) -> Environment:
        return self.mirror.environment

    @property
    def agent(self) -> AgentInfo | None:
        return self.mirror.agent(self.thread.agent)

    @property
    def agent_label(self) -> str:
        return self.agent.label if self.agent else self.thread.agent

    @property
    def workspace_name(self) -> str:
        workspace = self.mirror.workspace(self.thread.workspace)
        return workspace.name if workspace else self.thread.workspace.rpartition("/")[2]

    @property
    def state(self) -> str:
        """The status, or `failed` for a thread that an error left at rest."""
        thread = self.thread
        return "failed" if thread.error and thread.status in ("idle", "stopped") else thread.status


class Mirrors:
    """Every host that a window follows: this machine's, and then the remote ones."""

    def __init__(self, machine: Machine, updated: Updated) -> None:
        self.local = Mirror("", machine, updated)
        self._updated = updated
        self._remotes: dict[str, tuple[Mirror, asyncio.Task[None]]] = {}
        self._jobs = BackgroundJobs()

    def __iter__(self) -> Iterator[Mirror]:
        return iter([self.local, *(mirror for mirror, _ in self._remotes.values())])

    def __len__(self) -> int:
        return 1 + len(self._remotes)

    @property
    def settings(self) -> Settings:
        """This machine's, which govern the window."""
        return self.local.overview.settings

    def begin(self) -> asyncio.Task[None]:
        return self._jobs.start(self.local.keep_up())

    async def end(self) -> None:
        self._jobs.cancel()
        await self._jobs.wait()

    def add(self, name: str, machine: Machine) -> None:
        mirror = Mirror(name, machine, self._updated)
        self._remotes[name] = mirror, self._jobs.start(mirror.keep_up())

    def remove(self, name: str) -> None:
        _, following = self._remotes.pop(name)
        following.cancel()

    def threads(
        self, keep: Callable[[Thread], object] = lambda thread: True, *, only_live: bool = False
    ) -> list[ThreadRef]:
        """Listed threads of every host, newest first: an order that work never changes."""
        refs = [
            (thread.created_at, ThreadRef(mirror, thread))
            for mirror in self
            for thread in (mirror.live if only_live else mirror.threads).values()
            if not thread.is_draft and keep(thread)
        ]
        return [ref for _, ref in sorted(refs, key=lambda pair: -pair[0])]

    async def catch_up(self) -> None:
        """Wait until the mirrors show what was just done, though not long for a slow link."""

        async def catch_up(mirror: Mirror) -> None:
            with contextlib.suppress(LinkCodeError):  # The mirror reports its own problem.
                await mirror.catch_up()

        if waits := [self._jobs.start(catch_up(mirror)) for mirror in self if mirror.online]:
            await asyncio.wait(waits, timeout=CATCH_UP_SECONDS)
