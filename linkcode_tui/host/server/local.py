"""Reaching this machine's host, or becoming it."""

from __future__ import annotations

import asyncio
import os
import socket
import threading
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from linkcode_tui.host.server import stalls
from linkcode_tui.host.server.lock import HostLock, HostRecord
from linkcode_tui.model.errors import Disconnected, HostStalled, LinkCodeError
from linkcode_tui.store.paths import Paths
from linkcode_tui.wire.jobs import BackgroundJobs
from linkcode_tui.wire.lines import REPLY_LIMIT

if TYPE_CHECKING:
    from linkcode_tui.client.channel import Channel
    from linkcode_tui.host.server.host import Host

# Long enough for a host that is starting or ending to finish doing so.
PATIENCE_SECONDS = 15
# A host that is only busy greets far sooner. This is less than a client waits for `ssh`.
GREETING_SECONDS = 25
OTHER_MACHINE_SECONDS = 0.5

Joined = TypeVar("Joined")


class LocalMachine:
    """The way to this machine's host, which this process becomes if there is none.

    A window's first paint waits for this module, so the host and pydantic are imported on use.
    """

    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self._host: Host | None = None
        self._hosting = threading.Lock()
        self._watchers = BackgroundJobs()

    def try_hosting(self) -> Host | None:
        """This process's host, started if no other process has one. Blocks."""
        with self._hosting:
            if self._host is None and (lock := HostLock.acquire(self.paths)):
                try:
                    # It takes 60 ms, which a client of another process's host never pays.
                    from linkcode_tui.host.server.host import Host
                except ImportError as error:
                    lock.give_back()
                    raise LinkCodeError(
                        f"LinkCode was reinstalled or removed while it ran: {error}.",
                        "Quit this one, and start it again.",
                    ) from error
                self._host = Host(self.paths, lock)
            return self._host

    @property
    def host(self) -> Host | None:
        with self._hosting:
            return self._host

    async def connect(self, *, window: bool) -> Channel:
        """A channel whose agents get this process's environment variables."""
        # It takes 120 ms, mostly for pydantic, which a window loads behind its first paint.
        from linkcode_tui.client.channel import Channel, calls_over

        async def join() -> Channel:
            if host := await asyncio.to_thread(self.try_hosting):
                channel = await host.open_channel(window=window)
            else:
                call, close = calls_over(*await self.open_socket())
                async with asyncio.timeout(GREETING_SECONDS):
                    channel = await Channel.open(call, close, window=window)
            await channel.environment.use_variables(dict(os.environ))
            return channel

        return await self.keep_trying(join)

    async def keep_trying(self, join: Callable[[], Awaitable[Joined]]) -> Joined:
        """Repeat `join` while a host starts or ends. One that is stuck is named in the error."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        next_check = time.monotonic() + stalls.CHECK_SECONDS * 2
        while True:
            try:
                return await join()
            except HostStalled:
                raise
            except (Disconnected, TimeoutError) as error:
                is_overdue = time.monotonic() > deadline
                if is_overdue or time.monotonic() > next_check:
                    next_check = time.monotonic() + stalls.CHECK_SECONDS
                    stall = await asyncio.to_thread(
                        stalls.stall_of_holder, self.paths.lock_file, is_overdue=is_overdue
                    )
                    if stall or is_overdue:
                        raise stall or self._no_answer() from error
            await asyncio.sleep(0.02)

    async def open_socket(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Raises `Disconnected` while the host is not listening yet, or any more."""
        record = HostRecord.read(self.paths)
        try:
            if record:
                streams = await asyncio.open_unix_connection(record.socket, limit=REPLY_LIMIT)
                self._watchers.start(stalls.fail_when_stopped(*streams))
                return streams
        except OSError:
            if record and record.machine != socket.gethostname():
                # A new host may be replacing that record.
                await asyncio.sleep(OTHER_MACHINE_SECONDS)
                if record == HostRecord.read(self.paths):
                    raise LinkCodeError(
                        f"{self.paths.data} is in use by LinkCode on {record.machine}.",
                        "Work there, or set LINKCODE_HOME to a folder on this machine's own disk.",
                    ) from None
        raise self._no_answer()

    def _no_answer(self) -> Disconnected:
        return Disconnected(
            f"Another process holds {self.paths.lock_file} but does not answer.",
            "End that process and try again.",
        )
