"""The HTTP side of a running `opencode serve`."""

import contextlib
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2

from linkcode_tui.agents.base import Launch
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.text import one_line
from linkcode_tui.wire.lines import LINE_LIMIT, Json, decode_line, too_long
from linkcode_tui.wire.redaction import redacted


class Refused(LinkCodeError):
    status = 0


class Server:
    def __init__(self, process: AgentProcess, launch: Launch) -> None:
        self._process = process
        self._http = httpx2.AsyncClient(
            auth=("opencode", launch.variables["OPENCODE_SERVER_PASSWORD"]),
            params={"directory": launch.directory},  # without it, events are left out
            timeout=None,
            trust_env=False,  # a proxy must not see the password
            verify=False,  # it is plain HTTP on loopback, and loading certificates is slow
        )

    async def find_address(self) -> None:
        while line := await self._process.read_line():
            if address := re.search(r"listening on (http://127\.0\.0\.1:\d+)", line):
                self._http.base_url = httpx2.URL(address[1])
                return
        raise Disconnected("OpenCode has exited.")

    async def discard_output(self) -> None:
        while await self._process.read_some():
            pass

    async def call(self, path: str, body: Json | None = None, method: str = "GET") -> Any:
        """A POST if there is a body. Replies may hold API keys, so they are never logged."""
        try:
            reply = await self._http.request(method if body is None else "POST", path, json=body)
        except httpx2.TransportError as error:
            raise Disconnected("OpenCode has exited.") from error
        if reply.is_error:
            refusal = Refused(f"OpenCode refused: {one_line(redacted(reply.text))}")
            refusal.status = reply.status_code
            raise refusal
        return reply.json() if reply.content else None

    async def events(self) -> AsyncIterator[Json]:
        with contextlib.suppress(httpx2.TransportError):
            async with self._http.stream("GET", "/event") as stream:
                pending = bytearray()
                # Not by its lines, which have no limit and also end inside a JSON string.
                async for chunk in stream.aiter_bytes():
                    pending += chunk
                    if len(pending) > LINE_LIMIT:
                        raise too_long()
                    *lines, pending = pending.split(b"\n") if b"\n" in chunk else [pending]
                    for line in lines:
                        text = line.decode(errors="replace").removeprefix("data:")
                        if event := decode_line(redacted(text)):
                            yield event

    async def close(self) -> None:
        await self._http.aclose()
