"""What a host knows about each window or command that uses it."""

import contextlib
import getpass
import logging
import os
import socket
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from linkcode_tui import __version__
from linkcode_tui.client.environment import Environment
from linkcode_tui.client.operations import OPERATIONS
from linkcode_tui.host.api import Api
from linkcode_tui.host.changes.git_status import GitStatuses
from linkcode_tui.host.changes.races import Races
from linkcode_tui.host.file_names import Files
from linkcode_tui.host.history.histories import Histories
from linkcode_tui.host.organise.pull_requests import PullRequests
from linkcode_tui.host.organise.settling import Settling
from linkcode_tui.host.server.feed import Feed
from linkcode_tui.host.threads import Manager
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.feed import Greeting
from linkcode_tui.wire.jobs import BackgroundJobs
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.redaction import redacted

SSH_AGENT = "SSH_AUTH_SOCK"

log = logging.getLogger(__name__)


class Clients:
    """Everyone connected, and the SSH agent of whoever came last.

    Agents get a link in place of a connection's own socket, which ends with that connection.
    """

    def __init__(self, manager: Manager, ssh_agent_link: Path, changed: Callable[[], None]) -> None:
        self.manager = manager
        self.ssh_agent_link = ssh_agent_link
        self.connected: list[Client] = []
        self.histories = Histories(manager)
        self.files = Files()
        self.settling = Settling(manager)
        self.pull_requests = PullRequests(manager, self.settling, changed)
        self.standings = GitStatuses(manager)
        self.races = Races(manager, self.settling)
        manager.records.observers |= {self.settling, self.pull_requests, self.standings, self.races}
        self.closed = False
        self._changed = changed

    def admit(self, *, is_agent: bool) -> "Client":
        self.manager.configuration.reload()
        self.connected.append(client := Client(self, is_agent=is_agent))
        return client

    async def dismiss(self, client: "Client") -> None:
        if client not in self.connected:
            return
        self.connected.remove(client)
        self.relink_ssh_agent()
        self._changed()
        await client.clean_up()

    def window_is_open(self) -> bool:
        return any(client.is_window for client in self.connected)

    def relink_ssh_agent(self) -> None:
        for client in reversed(self.connected):
            if client.ssh_agent and os.path.exists(client.ssh_agent):
                fresh = self.ssh_agent_link.with_suffix(".new")
                fresh.unlink(missing_ok=True)
                fresh.symlink_to(client.ssh_agent)
                fresh.replace(self.ssh_agent_link)
                return


class Client:
    def __init__(self, clients: Clients, *, is_agent: bool) -> None:
        self._clients = clients
        self.manager = clients.manager
        self.histories = clients.histories
        self.files = clients.files
        self.settling = clients.settling
        self.pull_requests = clients.pull_requests
        self.standings = clients.standings
        self.races = clients.races
        self._is_dismissed = False
        self._following = BackgroundJobs()
        self.is_agent = is_agent
        self.is_window = False
        self.variables: dict[str, str] = {}
        self.ssh_agent: str | None = None
        self.drafts: set[str] = set()
        self._environment: Environment = Api(self)

    @cached_property
    def feed(self) -> Feed:
        self.manager.records.observers.add(feed := Feed(self.manager))
        return feed

    async def call(self, operation: str, arguments: Json) -> Any:
        """Carry out an operation. Whatever goes wrong is a `LinkCodeError`."""
        if self._clients.closed or self._is_dismissed:
            raise Disconnected("The connection is closed.")
        try:
            return await getattr(self._environment, operation)(**arguments)
        except LinkCodeError:
            raise
        except Exception as error:
            log.exception("%s failed", operation)
            hint = f"The details are in {self.manager.configuration.paths.log_file}."
            raise LinkCodeError(f"Something went wrong: {error}.", hint) from error

    def greet(self, window: bool) -> Greeting:
        self.is_window = window
        user = str(os.getuid())
        with contextlib.suppress(KeyError, OSError):  # containers often have no name for it
            user = getpass.getuser()
        return Greeting(
            version=__version__,
            operations=tuple(OPERATIONS),
            user=user,
            machine=socket.gethostname().partition(".")[0],
            home=str(Path.home()),
            pid=os.getpid(),
        )

    def use_variables(self, variables: dict[str, str]) -> None:
        if self.is_agent:  # its own key must not reach the agents that it starts
            variables = {name: it for name, it in variables.items() if redacted(it) == it}
        link = str(self._clients.ssh_agent_link)
        if (own := variables.get(SSH_AGENT)) and own != link:
            variables = {**variables, SSH_AGENT: link}
            if not self.is_agent:
                self.ssh_agent = own
                self._clients.relink_ssh_agent()
        self.variables = variables
        if not self.is_agent:
            self.pull_requests.use_variables(variables)

    def follow_history(self, thread_id: str | None) -> None:
        """Keep the thread in view in step with the agent's own app."""
        self._following.cancel()
        if thread_id in self.manager.records.threads:
            session = self.manager.session(thread_id)
            self._following.start(self.histories.follow(session, self.variables))

    def require_user(self, action: str) -> None:
        if self.is_agent:
            raise LinkCodeError(
                f"A process started by an agent cannot {action}.",
                "Do it yourself, in a window or terminal of your own.",
            )

    async def clean_up(self) -> None:
        self._is_dismissed = True
        self.standings.view(self, None)
        self._following.cancel()
        self.manager.records.observers.discard(self.feed)
        self.feed.flush()  # ends a call that waits for changes
        for thread_id in () if self._clients.closed else self.drafts:
            thread = self.manager.records.threads.get(thread_id)
            if thread and thread.is_draft:
                await self.manager.close_thread(thread_id)
