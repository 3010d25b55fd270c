"""Starting an agent: the trust check, its environment, and the handshake."""

import asyncio
import contextlib
import logging
import os
import shutil
import uuid
from dataclasses import dataclass

from linkcode_tui.agents.base import Adapter, Connection, Launch, Listener, Variables
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.agents.watchdog import Watchdog
from linkcode_tui.model.agents import TrustReport
from linkcode_tui.model.errors import Disconnected, LinkCodeError, Untrusted
from linkcode_tui.model.threads import Thread
from linkcode_tui.sessions.configuration import Configuration
from linkcode_tui.store.database import Database

HANDSHAKE_SECONDS = 60

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunningAgent:
    adapter: Adapter
    process: AgentProcess
    connection: Connection

    async def end(self) -> None:
        """End the process, and let its last words be reported."""
        await self.process.end()
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self.connection.finished(), 2)
        await self.connection.close()


class Launcher:
    def __init__(self, configuration: Configuration, database: Database, tag: str) -> None:
        self._configuration = configuration
        self._database = database
        self._tag = tag
        self._watchdog: Watchdog | None = None

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.dismiss()

    async def untrusted(self, thread: Thread, variables: Variables) -> TrustReport | None:
        """What the user has yet to accept before this thread's agent may start."""
        adapter = self._configuration.adapter(thread.agent)
        report = await asyncio.to_thread(adapter.trust_report, thread.directory, variables)
        trusted = self._database.note("trust", f"{thread.agent}:{thread.directory}")
        return None if report.digest in ("", trusted) else report

    def trust(self, thread: Thread, digest: str) -> None:
        self._database.save_note("trust", f"{thread.agent}:{thread.directory}", digest)

    async def check(self, thread: Thread, variables: Variables) -> Adapter:
        """Everything that can be known to prevent a start without trying one."""
        self._configuration.reload()
        adapter = self._configuration.adapter(thread.agent)
        if not await asyncio.to_thread(os.path.isdir, thread.directory):
            raise LinkCodeError(
                f"The directory {thread.directory} does not exist.",
                "Restore it, or start a thread elsewhere.",
            )
        program = adapter.program[0]
        path = os.path.join(thread.directory, program) if "/" in program else program
        if not shutil.which(path, path=variables.get("PATH")):
            message = f"Cannot start {adapter.info.label} ({program}): no such program."
            raise LinkCodeError(message, adapter.install_hint)
        if await self.untrusted(thread, variables):
            raise Untrusted(
                f"{thread.directory} has configuration that can run commands or redirect your"
                " API key.",
                "Review it, and trust it to go on.",
            )
        return adapter

    def variables_for(self, adapter: Adapter, inherited: Variables) -> dict[str, str]:
        variables = adapter.variables(inherited)
        key = self._configuration.api_keys.get(adapter.info.name)
        if key and adapter.info.key_variable:
            variables[adapter.info.key_variable] = key
        return variables

    async def start(self, thread: Thread, inherited: Variables, listener: Listener) -> RunningAgent:
        adapter = await self.check(thread, inherited)
        todos = self._database.last_todos(thread.id) if thread.history_id else ()
        launch = Launch(thread.directory, thread.chosen, thread.history_id, todos)
        process = await self._spawn(adapter, launch, self.variables_for(adapter, inherited))
        try:
            return await _shake_hands(adapter, process, launch, listener)
        except BaseException:
            await process.end()
            raise

    async def _spawn(self, adapter: Adapter, launch: Launch, variables: Variables) -> AgentProcess:
        self._watchdog = self._watchdog or Watchdog(self._tag)
        command = adapter.command(launch, variables)
        tag = f"{self._tag}-{uuid.uuid4().hex}"
        key = self._configuration.api_keys.get(adapter.info.name, "")
        try:
            return await AgentProcess.spawn(command, launch.directory, variables, tag, key)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            message = f"Cannot start {adapter.info.label} ({command[0]}): {cause}."
            raise LinkCodeError(message, adapter.install_hint) from error


async def _shake_hands(
    adapter: Adapter, process: AgentProcess, launch: Launch, listener: Listener
) -> RunningAgent:
    label, hint = adapter.info.label, "Run `linkcode doctor` to check it."
    connection = await adapter.connect(process, launch, listener)
    try:
        async with asyncio.timeout(HANDSHAKE_SECONDS):
            await connection.open()
    except BaseException as error:
        await connection.close()
        if isinstance(error, TimeoutError):
            raise LinkCodeError(
                f"{label} did not answer in {HANDSHAKE_SECONDS} s.", hint
            ) from error
        if isinstance(error, Disconnected):
            await process.end()
            raise LinkCodeError(f"{label} {process.describe_exit()}", hint) from error
        if isinstance(error, Exception) and not isinstance(error, LinkCodeError):
            log.exception("%s did not start", label)
            raise LinkCodeError(f"{label} did not start: {error}.", hint) from error
        raise
    return RunningAgent(adapter, process, connection)
