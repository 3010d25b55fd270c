"""The host: the session manager on a thread of its own, and its socket.

On the UI's loop the manager would freeze with a terminal that stops reading.
"""

import asyncio
import concurrent.futures
import functools
import logging
import threading
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

from linkcode_tui.agents.descendants import end_tagged
from linkcode_tui.client.channel import Channel
from linkcode_tui.host.organise.notifier import Notifier
from linkcode_tui.host.server.agent_tools import serve_agent_tools
from linkcode_tui.host.server.clients import Client, Clients
from linkcode_tui.host.server.connections import serve_connection
from linkcode_tui.host.server.lock import HostLock
from linkcode_tui.host.services import Services
from linkcode_tui.host.thread.store import Observer
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store.paths import Paths
from linkcode_tui.wire.jobs import BackgroundJobs
from linkcode_tui.wire.lines import LINE_LIMIT

# Workers mostly wait for a program. With too few, one thread's slow hook would hold up the others.
MOST_WORKERS = 512

T = TypeVar("T")

log = logging.getLogger(__name__)


class Host(Observer):
    """Public methods are for other threads."""

    def __init__(self, paths: Paths, lock: HostLock) -> None:
        self._paths = paths
        self._lock = lock
        self._ready: concurrent.futures.Future[None] = concurrent.futures.Future()
        self._released = False
        self._own_clients: list[Client] = []
        self._jobs = BackgroundJobs()
        self._thread = threading.Thread(target=self._run, name="linkcode-host", daemon=True)
        self._thread.start()
        self._ready.result()

    async def open_channel(self, *, window: bool) -> Channel:
        async def admit() -> Client:
            self._own_clients.append(client := self._clients.admit(is_agent=False))
            return client

        client = await self._on_loop(admit())
        return await Channel.open(
            lambda name, arguments: self._on_loop(client.call(name, arguments)),
            lambda: self._on_loop(self._clients.dismiss(client)),
            window=window,
        )

    def release(self) -> bool:
        """Let it end once it has no client and no work. Returns whether it still has either."""

        async def release() -> bool:
            for client in self._own_clients:  # A window that crashed has not closed its client.
                await self._clients.dismiss(client)
            self._released = True
            self._changed.set()
            return self._is_needed()

        if self._ending.is_set():
            return False
        try:
            return asyncio.run_coroutine_threadsafe(release(), self._loop).result()
        except (RuntimeError, concurrent.futures.CancelledError):  # The host has ended meanwhile.
            return False

    def terminate(self) -> None:
        """Stop every agent and end, whoever is connected."""
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._ending.set)
            self._loop.call_soon_threadsafe(self._changed.set)

    def join(self) -> None:
        self._thread.join()

    def thread_changed(self, thread_id: str) -> None:
        if self._released:
            self._changed.set()

    def overview_changed(self) -> None:
        if self._released:
            self._changed.set()

    def work_ended(self) -> None:
        self._changed.set()

    async def _on_loop(self, work: Coroutine[Any, Any, T]) -> T:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def _is_needed(self) -> bool:
        return self._services.has_work or bool(self._clients.connected)

    def _run(self) -> None:
        try:
            asyncio.run(self._serve())
        except Exception as error:
            if not isinstance(error, LinkCodeError):
                log.exception("The host failed")
            if not self._ready.done():
                self._lock.release()
                if isinstance(error, OSError):
                    error = LinkCodeError(f"Cannot use {self._paths.data}: {error}.", "Check it.")
                self._ready.set_exception(error)

    async def _serve(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._loop.set_default_executor(concurrent.futures.ThreadPoolExecutor(MOST_WORKERS))
        self._changed, self._ending = asyncio.Event(), asyncio.Event()
        record = self._lock.record
        if leftover := self._lock.leftover:
            end_tagged(leftover.tag)
        address = Path(record.socket)
        tools_address = address.with_name("tools.sock")
        self._services = services = Services(self._paths, record.tag, str(tools_address))
        self._clients = Clients(services, address.with_name("ssh-agent.sock"), self._changed.set)
        services.take_over()
        notifier = Notifier(services.store, services.configuration, self._clients.window_is_open)
        services.store.observers |= {self, notifier}
        tools_address.unlink(missing_ok=True)
        serve_tools = functools.partial(serve_agent_tools, self._clients)
        tools_server = await asyncio.start_unix_server(serve_tools, tools_address, limit=LINE_LIMIT)
        address.unlink(missing_ok=True)
        accept = functools.partial(serve_connection, self._clients, record.tag)
        server = await asyncio.start_unix_server(accept, address, limit=LINE_LIMIT)
        self._lock.publish()
        self._ready.set_result(None)
        self._jobs.start(services.configuration.follow_edits(self._ending))

        while not self._ending.is_set() and (not self._released or self._is_needed()):
            await self._changed.wait()
            self._changed.clear()

        self._ending.set()
        server.close()
        address.unlink(missing_ok=True)
        await services.shut_down()
        # This goes last, or an agent that is still connecting would report a failure.
        tools_server.close()
        self._lock.release()
        await notifier.running.wait()
