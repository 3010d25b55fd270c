"""An agent's process: its pipes, its end, and what it said on the way out."""

import asyncio
import contextlib
import os
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Self, cast

from linkcode_tui.agents.descendants import TAG_VARIABLE, end_tagged
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import tidy_output
from linkcode_tui.wire.lines import LINE_LIMIT, Json, read_line, read_messages
from linkcode_tui.wire.redaction import StreamRedactor, keep_secret, redacted

STDERR_KEPT = 1_500
UNREAD_LIMIT = 10_000


class AgentProcess(asyncio.SubprocessProtocol):
    """A running agent program, with keys redacted from its output.

    It is a protocol because asyncio's `Process` sees no exit while a grandchild holds the pipes.
    """

    _transport: asyncio.SubprocessTransport

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._stdout = asyncio.StreamReader(LINE_LIMIT)
        self._stderr = b""
        self._unread = 0
        self._stdout_redactor, self._stderr_redactor = StreamRedactor(), StreamRedactor()
        self.exited = asyncio.Event()

    @classmethod
    async def spawn(
        cls,
        command: Sequence[str],
        directory: str,
        variables: Mapping[str, str],
        tag: str,
        secret: str = "",
    ) -> Self:
        keep_secret(secret)
        _, process = await asyncio.get_running_loop().subprocess_exec(
            lambda: cls(tag),
            *command,
            cwd=directory,
            env={**variables, "PWD": directory, TAG_VARIABLE: tag},
            start_new_session=True,  # This keeps the terminal's signals away.
        )
        return process

    def messages(self) -> AsyncIterator[Json]:
        return read_messages(self._stdout, redacted)

    async def read_line(self) -> str:
        """One line, for an agent whose output is plain text. It is empty once output ends."""
        return redacted(await read_line(self._stdout))

    async def read_some(self) -> bytes:
        """Empty at the end of its output."""
        while chunk := await self._stdout.read(1 << 20):
            if passed := _through(self._stdout_redactor, chunk):
                return passed
        return b""

    def write(self, data: bytes) -> None:
        stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        self._unread = self._unread + 1 if stdin.get_write_buffer_size() else 0
        # An agent that floods us with requests and reads no answers would fill our memory.
        if self._unread > UNREAD_LIMIT:
            self._stdout.set_exception(LinkCodeError(f"It left {UNREAD_LIMIT:,} messages unread."))
        elif not stdin.is_closing():
            stdin.write(data)

    async def run_beside(
        self, command: Sequence[str], variables: Mapping[str, str], text: str
    ) -> str:
        """The output of a helper that ends with this process at the latest."""
        helper = await asyncio.create_subprocess_exec(
            *command,
            cwd="/",
            env={**variables, TAG_VARIABLE: self._tag},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            output, _ = await helper.communicate(text.encode())
        finally:
            if helper.returncode is None:
                helper.kill()
        return "" if helper.returncode else redacted(output.decode(errors="replace"))

    async def end(self) -> None:
        """End it and all its descendants."""
        await asyncio.to_thread(end_tagged, self._tag)
        if not self.exited.is_set():
            with contextlib.suppress(OSError):
                os.killpg(self._transport.get_pid(), signal.SIGKILL)
        await self.exited.wait()
        self._transport.close()

    @property
    def stderr(self) -> str:
        return tidy_output(self._stderr.decode(errors="replace"))

    @property
    def exit_status(self) -> int:
        return self._transport.get_returncode() or 0

    def describe_exit(self) -> str:
        status = self.exit_status
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"{how}: {self.stderr}" if self.stderr else f"{how}."

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        if stdout := self._transport.get_pipe_transport(1):
            self._stdout.set_transport(stdout)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self._stdout.feed_data(data)
        else:
            self._stderr = (self._stderr + _through(self._stderr_redactor, data))[-STDERR_KEPT:]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._stdout.feed_eof()

    def process_exited(self) -> None:
        self.exited.set()


def _through(redactor: StreamRedactor, data: bytes) -> bytes:
    """Keys are ASCII, and Latin-1 leaves every other byte as it is."""
    return redactor.feed(data.decode("latin-1")).encode("latin-1")
