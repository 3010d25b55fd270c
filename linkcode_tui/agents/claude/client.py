"""The SDK's client over our own process, with the requests it has no methods for."""

import logging
from collections.abc import AsyncIterator, Callable

from claude_agent_sdk import ClaudeSDKClient, Message, Transport
from claude_agent_sdk._errors import MessageParseError

from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.errors import Disconnected
from linkcode_tui.wire.lines import Json

log = logging.getLogger(__name__)
# The SDK would log every end of the process as fatal, even one that we asked for.
logging.getLogger("claude_agent_sdk._internal.query").setLevel(logging.CRITICAL)


class ProcessTransport(Transport):
    """Connects the SDK to our process. Its own would share our process group and environment."""

    def __init__(self, process: AgentProcess, overhear: Callable[[Json], None]) -> None:
        self._process = process
        self._overhear = overhear

    async def connect(self) -> None:
        """The process is already running."""

    async def write(self, data: str) -> None:
        if not self.is_ready():
            raise Disconnected("Claude Code has exited.")
        self._process.write(data.encode())

    async def read_messages(self) -> AsyncIterator[Json]:
        async for message in self._process.messages():
            self._overhear(message)
            yield message
        # Raising makes the SDK fail the requests that still wait for a reply.
        raise Disconnected("Claude Code has exited.")

    def is_ready(self) -> bool:
        return not self._process.exited.is_set()

    async def end_input(self) -> None:
        """Input stays open for as long as the thread runs."""

    async def close(self) -> None:
        """The session manager ends the process."""


class Client(ClaudeSDKClient):
    """The SDK's client, with the control requests that it has no methods for."""

    async def control(self, subtype: str, **fields: object) -> Json:
        """A private control request. A refusal is a bare `Exception` with readable text."""
        if self._query is None:
            raise Disconnected("Claude Code has exited.")
        reply: Json = await self._query._send_control_request({"subtype": subtype, **fields})
        return reply

    async def messages(self) -> AsyncIterator[Message]:
        """Every message until the process ends, past any that the SDK cannot parse."""
        while True:
            try:
                async for message in self.receive_messages():
                    yield message
            except MessageParseError as error:
                log.warning("Skipped a message from Claude Code: %s", error)
                continue
            except Disconnected:
                pass
            return
