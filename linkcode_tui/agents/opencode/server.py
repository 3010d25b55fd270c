"""The HTTP side of a running `opencode serve`."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2

from linkcode_tui.agents.base import Launch
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.text import one_line
from linkcode_tui.wire.lines import LINE_LIMIT, Json, decode_line, encode_line, too_long
from linkcode_tui.wire.redaction import redacted


class Refused(LinkCodeError):
    """OpenCode turned a request down. `status` is the HTTP status, if there was one."""

    status = 0


def _unreadable(file: str, cause: str) -> Refused:
    message = f"OpenCode cannot read its configuration in {file}: {one_line(cause)}."
    return Refused(message, "Fix that file and send again.")


def _refusal(reply: str) -> Refused:
    match decode_line(reply):
        case {"name": str(name), "data": {"path": str(path)} as data} if name.startswith("Config"):
            issues = (
                f"{'.'.join(map(str, it.get('path', ())))}: {it.get('message')}"
                for it in data.get("issues") or ()
            )
            # The message of a syntax error begins with the whole file, which may hold keys.
            message = (data.get("message") or name).rpartition("--- Errors ---")[2]
            return _unreadable(path, "; ".join(issues) or message.strip().partition("\n")[0])
    return Refused(f"OpenCode refused: {one_line(reply)}")


class Server:
    """The client of one `opencode serve`: its HTTP API, its events and our plugin's pipe."""

    def __init__(self, process: AgentProcess, launch: Launch) -> None:
        self._process = process
        self._http = httpx2.AsyncClient(
            auth=("opencode", launch.variables["OPENCODE_SERVER_PASSWORD"]),
            # Without the directory, OpenCode leaves events out of its stream.
            params={"directory": launch.directory},
            timeout=None,
            trust_env=False,  # A proxy must not see the password.
            verify=False,  # It is plain HTTP on loopback, and loading certificates is slow.
        )

    async def find_address(self) -> None:
        while line := await self._process.read_line():
            if address := re.search(r"listening on (http://127\.0\.0\.1:\d+)", line):
                self._http.base_url = httpx2.URL(address[1])
                return
        with contextlib.suppress(TimeoutError):  # Its last words may still be on their way.
            await asyncio.wait_for(self._process.exited.wait(), 1)
        stderr = self._process.stderr
        # It quotes the whole of a file with a syntax error, and only the end of that is kept.
        if found := re.search(r"--- Errors ---\s+(.*)", stderr):
            named = re.search(r"Config file at (.*) is not valid", stderr)
            raise _unreadable(named[1] if named else "its opencode.json", found[1])
        raise Disconnected("OpenCode has exited.")

    async def plugins_requests(self) -> AsyncIterator[Json]:
        """What plugin.js asks. The rest of OpenCode's output is dropped."""
        while line := await self._process.read_line():
            if asked := (decode_line(line) or {}).get("linkcode"):
                yield asked

    def answer_plugin(self, reply: Json) -> None:
        self._process.write(encode_line(reply))

    async def call(self, path: str, body: Json | None = None, method: str = "GET") -> Any:
        """A POST if there is a body. Replies may hold API keys, so they are never logged."""
        try:
            reply = await self._http.request(method if body is None else "POST", path, json=body)
        except httpx2.TransportError as error:
            raise Disconnected("OpenCode has exited.") from error
        if reply.is_error:
            refusal = _refusal(redacted(reply.text))
            refusal.status = reply.status_code
            raise refusal
        return reply.json() if reply.content else None

    async def events(self) -> AsyncIterator[Json]:
        with contextlib.suppress(httpx2.TransportError):
            async with self._http.stream("GET", "/event") as stream:
                pending = bytearray()
                # The client's own line reader has no size limit, and also splits at Unicode line
                # breaks inside a JSON string.
                async for chunk in stream.aiter_bytes():
                    pending += chunk
                    if len(pending) > LINE_LIMIT:
                        raise too_long()
                    if b"\n" not in chunk:
                        continue
                    *lines, pending = pending.split(b"\n")
                    for line in lines:
                        text = line.decode(errors="replace").removeprefix("data:")
                        if event := decode_line(redacted(text)):
                            yield event

    async def close(self) -> None:
        await self._http.aclose()
