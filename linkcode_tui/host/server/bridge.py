"""The far end of a remote environment: standard input and output, joined to the host's socket."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import threading
import uuid

from linkcode_tui.host.server.local import GREETING_SECONDS, LocalMachine
from linkcode_tui.model.errors import Disconnected
from linkcode_tui.wire.lines import decode_line, encode_line, read_line

LOGIN_SHELL_SECONDS = 10
CHUNK = 1 << 16


def login_variables() -> dict[str, str]:
    """What the user's shell would have after logging in; `ssh HOST COMMAND` skips its profile."""
    mark = uuid.uuid4().hex
    script = 'exec "$LINKCODE_PYTHON" -ISc "$LINKCODE_PRINT"'
    helpers = {
        "LINKCODE_PYTHON": sys.executable,
        "LINKCODE_PRINT": f"import json, os; print('{mark}', json.dumps(dict(os.environ)))",
    }
    try:
        printed = subprocess.run(
            [os.environ.get("SHELL", "/bin/sh"), "-l", "-i", "-c", script],
            env={**os.environ, **helpers},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LOGIN_SHELL_SECONDS,
            start_new_session=True,
        ).stdout.decode(errors="replace")
        variables: dict[str, str] = json.loads(printed.partition(mark)[2].partition("\n")[0])
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return dict(os.environ)
    return {name: value for name, value in variables.items() if name not in helpers}


async def _join_host(machine: LocalMachine) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    variables = asyncio.create_task(asyncio.to_thread(login_variables))

    async def join() -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        await asyncio.to_thread(machine.try_hosting)
        reader, writer = await machine.open_socket()
        params = {"variables": await variables}
        writer.write(encode_line({"id": 0, "method": "use_variables", "params": params}))
        reply = decode_line(await asyncio.wait_for(read_line(reader), GREETING_SECONDS))
        if "result" not in (reply or {}):
            writer.close()
            raise Disconnected("The host is ending.", "Try again.")
        return reader, writer

    return await machine.keep_trying(join)


async def bridge(machine: LocalMachine) -> None:
    """Bytes pass unread, so this serves clients and hosts of any version."""
    reader, writer = await _join_host(machine)
    loop = asyncio.get_running_loop()

    def pass_input() -> None:
        with contextlib.suppress(OSError, RuntimeError):
            while data := os.read(0, CHUNK):
                loop.call_soon_threadsafe(writer.write, data)
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(writer.close)

    threading.Thread(target=pass_input, daemon=True).start()
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(CHUNK):
            # A stalled link blocks only this loop; the host has its own.
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
