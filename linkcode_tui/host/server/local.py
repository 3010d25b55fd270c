"""Reaching this machine's host, or becoming it."""

from __future__ import annotations

import asyncio
import os
import socket
import threading
import time
from typing import TYPE_CHECKING

from linkcode_tui.host.server.lock import HostLock, HostRecord
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.store.paths import Paths
from linkcode_tui.wire.lines import LINE_LIMIT

if TYPE_CHECKING:
    from linkcode_tui.client.channel import Channel
    from linkcode_tui.host.server.host import Host

# Long enough for a host that is starting or ending to finish doing so.
PATIENCE_SECONDS = 15
OTHER_MACHINE_SECONDS = 0.5


class LocalMachine:
    """Importing this is cheap: a window's first paint waits for it, and for nothing behind it."""

    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self._host: Host | None = None
        self._hosting = threading.Lock()

    def try_hosting(self) -> Host | None:
        """This process's host, started if no other process has one. Blocks."""
        with self._hosting:
            if self._host is None and (lock := HostLock.acquire(self.paths)):
                from linkcode_tui.host.server.host import Host

                self._host = Host(self.paths, lock)
            return self._host

    @property
    def host(self) -> Host | None:
        with self._hosting:
            return self._host

    async def connect(self, *, window: bool) -> Channel:
        """A channel whose agents get this process's environment variables."""
        from linkcode_tui.client.channel import Channel, calls_over

        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                if host := await asyncio.to_thread(self.try_hosting):
                    channel = await host.open_channel(window=window)
                else:
                    call, close = calls_over(*await self.open_socket())
                    channel = await Channel.open(call, close, window=window)
                await channel.environment.use_variables(dict(os.environ))
            except Disconnected:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.02)
            else:
                return channel

    async def open_socket(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Raises `Disconnected` while the host is not listening yet, or any more."""
        record = HostRecord.read(self.paths)
        try:
            if record:
                return await asyncio.open_unix_connection(record.socket, limit=LINE_LIMIT)
        except OSError:
            if record and record.machine != socket.gethostname():
                await asyncio.sleep(OTHER_MACHINE_SECONDS)  # a new host may be replacing it
                if record == HostRecord.read(self.paths):
                    raise LinkCodeError(
                        f"{self.paths.data} is in use by LinkCode on {record.machine}.",
                        "Work there, or set LINKCODE_HOME to a folder on this machine's own disk.",
                    ) from None
        raise Disconnected(
            f"Another process holds {self.paths.lock_file} but does not answer.",
            "End that process and try again.",
        )
