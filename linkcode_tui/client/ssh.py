"""A remote environment: the host protocol over the system's `ssh`."""

import asyncio
import contextlib
import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from linkcode_tui.client.channel import Channel, calls_over
from linkcode_tui.model.errors import Disconnected
from linkcode_tui.model.settings import EnvironmentSettings
from linkcode_tui.model.text import one_line
from linkcode_tui.store.paths import Paths, socket_folder
from linkcode_tui.wire.lines import REPLY_LIMIT, Json

CONNECT_SECONDS = 30
# With these, a link that goes silent counts as dropped within about 15 s.
_KEEP_ALIVE = ("-oServerAliveInterval=5", "-oServerAliveCountMax=2", "-oConnectTimeout=10")
COMMAND_NOT_FOUND = 127
# How the LinkCode there begins its last words, which tells them from those of ssh.
_OWN_ERROR = "linkcode: "


class RemoteMachine:
    """The way to another machine's host, through `linkcode serve --stdio` there."""

    def __init__(self, name: str, settings: EnvironmentSettings, paths: Paths) -> None:
        self.name = name
        self.settings = settings
        self._paths = paths

    @property
    def _control_socket(self) -> Path:
        digest = hashlib.sha256(self.settings.ssh.encode()).hexdigest()
        return socket_folder(self._paths) / digest[:8]

    def _control_option(self) -> list[str]:
        return ["-S", str(self._control_socket).replace("%", "%%")]

    def _ssh(self, options: Sequence[str], words: Sequence[str]) -> list[str]:
        # Without a connection of our own, the user's multiplexing settings apply.
        shared = self._control_option() if self._control_socket.exists() else []
        remote = " ".join(
            f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word)
            for word in words
        )
        return ["ssh", *shared, *_KEEP_ALIVE, *options, "--", self.settings.ssh, remote]

    def terminal_command(self, words: Sequence[str]) -> list[str]:
        """Runs a program there, on the user's terminal."""
        return self._ssh(["-t"], words)

    def authenticate_command(self) -> list[str]:
        """Lets `ssh` prompt on the terminal, and leaves a connection for `connect` to share."""
        options = [*self._control_option(), "-oControlMaster=auto", "-oControlPersist=60"]
        return self._ssh([*options, "-T"], ["true"])

    async def connect(self, *, window: bool) -> Channel:
        serve = [self.settings.linkcode, "serve", "--stdio"]
        try:
            process = await asyncio.create_subprocess_exec(
                *await asyncio.to_thread(self._ssh, ["-T", "-oBatchMode=yes"], serve),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                limit=REPLY_LIMIT,
                start_new_session=True,  # With no terminal, a jump host cannot prompt either.
            )
        except OSError as error:
            raise Disconnected(f"Cannot run ssh: {error.strerror}.", "Install OpenSSH.") from error
        except ValueError as error:
            hint = f"Correct environments.{self.name} in config.toml."
            raise Disconnected(f"Cannot run ssh: {error}.", hint) from error
        assert process.stdin and process.stdout and process.stderr
        complaints = asyncio.create_task(_last_line(process.stderr))
        call_over_streams, close_streams = calls_over(process.stdout, process.stdin)

        def last_words() -> str:
            return complaints.result() if complaints.done() and not complaints.cancelled() else ""

        async def call(operation: str, arguments: Json) -> Any:
            try:
                return await call_over_streams(operation, arguments)
            except Disconnected as error:
                await asyncio.wait([complaints], timeout=0.2)
                if last_words().startswith(_OWN_ERROR):
                    cause = last_words().removeprefix(_OWN_ERROR)
                    raise Disconnected(f"On {self.name}: {cause}") from error
                raise

        async def close() -> None:
            await close_streams()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 0.2)
            with contextlib.suppress(ProcessLookupError):
                process.terminate()
            await asyncio.wait([complaints], timeout=0.2)
            complaints.cancel()

        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                return await Channel.open(call, close, window=window)
        except (Disconnected, TimeoutError) as error:
            if (said := last_words()).startswith(_OWN_ERROR):
                raise Disconnected(f"On {self.name}: {said.removeprefix(_OWN_ERROR)}") from error
            hint = "If ssh needs a passphrase or a new host key, choose Connect in the palette."
            if process.returncode == COMMAND_NOT_FOUND:
                hint = f"Install LinkCode there, or set environments.{self.name}.linkcode."
            cause = said.rstrip(".") or "no answer"
            raise Disconnected(f"Cannot reach {self.name}: {cause}.", hint) from error


async def _last_line(stream: asyncio.StreamReader) -> str:
    last = ""
    async for line in stream:
        last = one_line(line.decode(errors="replace").rstrip(), 400) or last
    return last
