"""What a host knows about each window or command that uses it."""

import contextlib
import getpass
import logging
import os
import socket
from collections.abc import Awaitable, Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from linkcode_tui import __version__
from linkcode_tui.agents.base import Variables
from linkcode_tui.client.operations import OPERATIONS
from linkcode_tui.host.api.caller import OPEN_TO_AGENTS, refusal_of
from linkcode_tui.host.feed import Feed
from linkcode_tui.host.services import Services
from linkcode_tui.host.thread.launcher import reinstalled
from linkcode_tui.model.errors import Disconnected, LinkCodeError, Outdated
from linkcode_tui.model.feed import Greeting
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.redaction import redacted

SSH_AGENT = "SSH_AUTH_SOCK"

log = logging.getLogger(__name__)


class SshAgentLink:
    """Agents get this link in place of a connection's own socket, which ends with that connection.

    It leads to the SSH agent of whoever came last and is still there.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sockets: dict[object, str] = {}

    def offer(self, client: object, address: str) -> None:
        self._sockets[client] = address
        self._relink()

    def withdraw(self, client: object) -> None:
        if self._sockets.pop(client, None):
            self._relink()

    def _relink(self) -> None:
        if address := next(filter(os.path.exists, reversed(self._sockets.values())), None):
            fresh = self.path.with_suffix(".new")
            fresh.unlink(missing_ok=True)
            fresh.symlink_to(address)
            fresh.replace(self.path)


class Client:
    """The `Caller` of operations, and the one door to them."""

    def __init__(self, services: Services, ssh_agent: SshAgentLink, *, is_agent: bool) -> None:
        self._services = services
        self._ssh_agent = ssh_agent
        self.is_agent = is_agent
        self.is_window = False
        self.is_dismissed = False
        self.variables: Variables = {}
        self.new_tasks: set[str] = set()
        self._operations: dict[str, Callable[..., Awaitable[Any]]] = {
            name: getattr(group, name)
            for group in services.operations_for(self)
            for name in vars(type(group)).keys() & OPERATIONS.keys()
        }

    @cached_property
    def feed(self) -> Feed:
        self._services.store.observers.add(feed := self._services.new_feed())
        return feed

    async def call(self, operation: str, arguments: Json) -> Any:
        """Carry out an operation. Whatever goes wrong is a `LinkCodeError`."""
        if self.is_dismissed or self._services.is_ending:
            raise Disconnected("The connection is closed.")
        if operation not in self._operations:
            raise Outdated
        if self.is_agent and operation not in OPEN_TO_AGENTS:
            raise refusal_of(operation)
        try:
            return await self._operations[operation](**arguments)
        except LinkCodeError:
            raise
        except ImportError as error:
            raise reinstalled(error.name or "a part of it") from error
        except Exception as error:
            log.exception("%s failed", operation)
            hint = f"The details are in {self._services.configuration.paths.log_file}."
            raise LinkCodeError(f"Something went wrong: {error}.", hint) from error

    def greet(self, window: bool) -> Greeting:
        self.is_window = window
        user = str(os.getuid())
        with contextlib.suppress(KeyError, OSError):  # Containers often have no name for it.
            user = getpass.getuser()
        return Greeting(
            version=__version__,
            operations=tuple(sorted(self._operations)),
            user=user,
            machine=socket.gethostname().partition(".")[0],
            home=str(Path.home()),
            pid=os.getpid(),
        )

    def use_variables(self, variables: dict[str, str]) -> None:
        if self.is_agent:  # Its own key must not reach the agents that it starts.
            variables = {name: it for name, it in variables.items() if redacted(it) == it}
        link = str(self._ssh_agent.path)
        if (own := variables.get(SSH_AGENT)) and own != link:
            variables = {**variables, SSH_AGENT: link}
            if not self.is_agent:
                self._ssh_agent.offer(self, own)
        self.variables = variables
        if not self.is_agent:
            self._services.pull_requests.use_variables(variables)

    async def clean_up(self) -> None:
        self.is_dismissed, services = True, self._services
        self._ssh_agent.withdraw(self)
        services.viewing.view(self, None, {})
        services.store.observers.discard(self.feed)
        self.feed.flush()  # This ends a call that waits for changes.
        for thread_id in self.new_tasks:
            thread = services.store.threads.get(thread_id)
            if thread and thread.is_draft and not services.is_ending:
                await services.sessions.close(thread_id)


class Clients:
    """Everyone who is connected."""

    def __init__(
        self, services: Services, ssh_agent_link: Path, changed: Callable[[], None]
    ) -> None:
        self._services = services
        self._ssh_agent = SshAgentLink(ssh_agent_link)
        self._changed = changed
        self.connected: list[Client] = []

    def admit(self, *, is_agent: bool) -> Client:
        self._services.configuration.reload()
        self.connected.append(client := Client(self._services, self._ssh_agent, is_agent=is_agent))
        return client

    def for_agent_tools(self, pid: int) -> tuple[Client, str] | None:
        """With the thread whose agent that process is. It does not keep the host alive."""
        if thread_id := self._services.launcher.thread_of_process(pid):
            return Client(self._services, self._ssh_agent, is_agent=True), thread_id
        return None

    async def dismiss(self, client: Client) -> None:
        if client in self.connected:
            self.connected.remove(client)
            self._changed()
            await client.clean_up()

    def window_is_open(self) -> bool:
        return any(client.is_window for client in self.connected)
