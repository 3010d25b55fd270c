"""Starting an agent: the trust check, its environment, and the handshake."""

import asyncio
import contextlib
import os
import sys
import tempfile
import uuid
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from linkcode_tui.agents import tool_relay
from linkcode_tui.agents.base import Adapter, Connection, Launch, Listener, Variables
from linkcode_tui.agents.descendants import inherited_tag, is_someone_elses
from linkcode_tui.agents.history import History
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.agents.watchdog import Watchdog
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.trust import Trust
from linkcode_tui.model.errors import (
    DirectoryGone,
    Disconnected,
    LinkCodeError,
    OpenElsewhere,
    Untrusted,
)
from linkcode_tui.model.thread.selection import Selection
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.store.database import Database

# For an agent that is started only to read its history.
READING_SECONDS = 60
DOCTOR_HINT = "Run `linkcode doctor` to check it."


@dataclass(frozen=True)
class RunningAgent:
    """An agent's process, once it has shaken hands."""

    adapter: Adapter
    process: AgentProcess
    connection: Connection

    async def lost(self) -> None:
        """Returns once it has died or its output has ended, and raises if that is unreadable."""
        exited = asyncio.create_task(self.process.exited.wait())
        finished = asyncio.create_task(self.connection.finished())
        try:
            await asyncio.wait([exited, finished], return_when=asyncio.FIRST_COMPLETED)
            if finished.done() and not finished.cancelled():
                finished.result()
        finally:
            exited.cancel()
            finished.cancel()

    async def end(self, *, patiently: bool = False) -> None:
        """End the process, and let its last words be reported."""
        if patiently:  # The status that it exits with says more than our signal would.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.process.exited.wait(), 1)
        await self.process.end()
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self.connection.finished(), 2)
        await self.connection.close()


class Launcher:
    """Starts every process that a thread has, tagged so that none outlives the host."""

    def __init__(
        self, configuration: Configuration, database: Database, tag: str, tools_address: str
    ) -> None:
        self._configuration = configuration
        self._database = database
        self.trust = Trust(configuration, database)
        self._tag = tag
        self._tools_command = (sys.executable, "-IS", tool_relay.__file__, tools_address)
        self._watchdog: Watchdog | None = None

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.dismiss()

    def thread_of_process(self, pid: int) -> str | None:
        """The thread whose agent it descends from."""
        return (inherited_tag(pid, self._tag) or "").partition(":")[2] or None

    async def check(self, thread: Thread, variables: Variables) -> Adapter:
        """Everything that can be known to prevent a start without trying one."""
        self._configuration.reload()
        adapter = self._configuration.adapter(thread.agent)
        if thread.status in ("stopped", "starting"):
            await asyncio.to_thread(_require_own_files)
        if not await asyncio.to_thread(os.path.isdir, thread.directory):
            raise DirectoryGone(
                f"The directory {thread.directory} does not exist.",
                "Restore it, or choose another one to go on in.",
            )
        if not adapter.locate(variables, thread.directory):
            message = f"Cannot start {adapter.info.label} ({adapter.program[0]}): no such program."
            raise LinkCodeError(message, adapter.install_hint)
        await self.require_sole_writer(thread, variables)
        if await self.trust.missing(thread, variables):
            raise Untrusted(
                f"{thread.directory} has configuration that can run commands or redirect your"
                " API key.",
                "Review it, and trust it to go on.",
            )
        return adapter

    async def is_open_elsewhere(self, thread: Thread, variables: Variables) -> bool:
        def look() -> bool:
            holders = self.history_of(thread, variables).holders(thread.history_id or "")
            return any(is_someone_elses(pid, self._tag) for pid in holders)

        return thread.history_id is not None and await asyncio.to_thread(look)

    async def require_sole_writer(self, thread: Thread, variables: Variables) -> None:
        if await self.is_open_elsewhere(thread, variables):
            raise OpenElsewhere(
                "Another process has this conversation open, and two writers would split it.",
                "Quit that one, or fork the thread.",
            )

    def variables_for(self, adapter: Adapter, inherited: Variables) -> dict[str, str]:
        variables = adapter.variables(inherited)
        key = self._configuration.api_keys.get(adapter.info.name)
        return {**variables, adapter.variable_for_key(key): key} if key else variables

    def history_of(self, thread: Thread, inherited: Variables) -> History:
        return self.history(thread.agent, thread.variables(inherited))

    def history_place(self, agent: str, variables: Variables) -> dict[str, str | None]:
        return self._configuration.history_place(agent, variables)

    def label_of(self, agent: str) -> str:
        return self._configuration.label_of(agent)

    def history(self, agent: str, inherited: Variables) -> History:
        adapter = self._configuration.adapter(agent)

        @contextlib.asynccontextmanager
        async def spawn(directory: str) -> AsyncIterator[AgentProcess]:
            with tempfile.TemporaryDirectory() as empty:
                place = directory if os.path.isdir(directory) else empty
                stand_in = Thread(id="", agent=agent, directory=place, created_at=0, active_at=0)
                await self.check(stand_in, inherited)
                launch = Launch(place, self.variables_for(adapter, inherited))
                process = await self._spawn_agent(adapter, launch)
                try:
                    async with asyncio.timeout(READING_SECONDS):
                        yield process
                except TimeoutError:
                    raise LinkCodeError(f"{adapter.info.label} did not answer.") from None
                except Disconnected:
                    await process.end()
                    raise LinkCodeError(f"{adapter.info.label} {process.describe_exit()}") from None
                finally:
                    await process.end()

        return adapter.history(inherited, spawn)

    async def start(
        self, thread: Thread, selection: Selection, inherited: Variables, listener: Listener
    ) -> RunningAgent:
        adapter = await self.check(thread, inherited)
        tasks = self._database.tasks(thread.id)
        history_id = thread.history_id or thread.forked_from
        launch = Launch(
            thread.directory,
            await asyncio.to_thread(self.variables_for, adapter, thread.variables(inherited)),
            selection,
            history_id,
            fork=history_id != thread.history_id,
            fork_at=None if thread.history_id else thread.forked_at,
            api_key=self._configuration.api_keys.get(thread.agent),
            tools_command=self._tools_command,
            todos=self._database.last_todos(thread.id) if history_id else (),
            dismissed_tasks=frozenset(task.id for task in tasks if task.is_dismissed),
        )
        process = await self._spawn_agent(adapter, launch, thread.id)
        try:
            return await _shake_hands(adapter, process, launch, listener)
        except BaseException:
            await process.end()
            raise

    async def spawn(
        self,
        command: Sequence[str],
        directory: str,
        variables: Variables,
        secret: str = "",
        thread_id: str = "",
    ) -> AgentProcess:
        """A process whose life, and its descendants', is tied to this host's."""
        self._watchdog = self._watchdog or Watchdog(self._tag)
        tag = f"{self._tag}-{uuid.uuid4().hex}:{thread_id}"
        try:
            return await AgentProcess.spawn(command, directory, variables, tag, secret)
        except (OSError, ValueError) as error:
            raise LinkCodeError(f"Cannot start {command[0]} in {directory}: {error}.") from error

    async def _spawn_agent(
        self, adapter: Adapter, launch: Launch, thread_id: str = ""
    ) -> AgentProcess:
        command = await asyncio.to_thread(adapter.command, launch)
        return await self.spawn(
            command, launch.directory, launch.variables, launch.api_key or "", thread_id
        )


def _require_own_files() -> None:
    """Agents load guards and tools from them, and some would go on without."""
    if gone := [file for file in (sys.executable, tool_relay.__file__) if not os.path.exists(file)]:
        raise reinstalled(gone[0])


def reinstalled(missing: str) -> LinkCodeError:
    return LinkCodeError(
        f"LinkCode was reinstalled or removed while it ran, and {missing} is gone.",
        f"Let agents finish, quit every window or end process {os.getpid()}, and start it again.",
    )


async def _shake_hands(
    adapter: Adapter, process: AgentProcess, launch: Launch, listener: Listener
) -> RunningAgent:
    connection = await adapter.connect(process, launch, listener)
    try:
        await connection.open()
    except BaseException as error:
        await connection.close()
        if isinstance(error, Disconnected):
            await process.end()
            message = f"{adapter.info.label} {process.describe_exit()}"
            raise LinkCodeError(message, DOCTOR_HINT) from error
        raise
    return RunningAgent(adapter, process, connection)
