"""One end of a JSON-RPC 2.0 connection."""

import asyncio
import itertools
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from linkcode_tui.model.errors import Disconnected
from linkcode_tui.model.text import shorten
from linkcode_tui.wire.jobs import BackgroundJobs
from linkcode_tui.wire.lines import Json, encode_line

METHOD_NOT_FOUND = -32601
INTERNAL_ERROR = -32603

log = logging.getLogger(__name__)


class RpcError(Exception):
    """A call's failure, as JSON-RPC carries it."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data


async def _refuse(method: str, params: Json) -> Any:
    raise RpcError(METHOD_NOT_FOUND, f"Unknown method {method}")


class Peer:
    """Makes and answers calls. Notifications are handled in order, and requests side by side."""

    def __init__(
        self,
        write: Callable[[bytes], None],
        on_request: Callable[[str, Json], Awaitable[Any]] = _refuse,
        on_notification: Callable[[str, Json], None] = lambda method, params: None,
    ) -> None:
        self._write = write
        self._on_request = on_request
        self._on_notification = on_notification
        self._ids = itertools.count(1)
        self._calls: dict[int, asyncio.Future[Any]] = {}
        self._answering: dict[str, asyncio.Task[None]] = {}
        self._closed = False
        self.handlers = BackgroundJobs()

    async def call(self, method: str, params: Json) -> Any:
        if self._closed:
            raise Disconnected("The connection is closed.")
        call_id = next(self._ids)
        reply = self._calls[call_id] = asyncio.get_running_loop().create_future()
        try:
            self._send(id=call_id, method=method, params=params)
            return await reply
        finally:
            del self._calls[call_id]

    def notify(self, method: str, params: Json) -> None:
        self._send(method=method, params=params)

    def abandon(self, call_id: object) -> None:
        """Stop working on a request that the other end no longer needs answered."""
        if task := self._answering.pop(str(call_id), None):
            # The task is let start first, so that its handler can reply that it was cancelled.
            asyncio.get_running_loop().call_soon(task.cancel)

    async def run(self, messages: AsyncIterator[Json]) -> None:
        """Serve until the other end goes away, then fail the calls that still wait."""
        try:
            async for message in messages:
                self._receive(message)
        finally:
            self._closed = True
            for reply in self._calls.values():
                if not reply.done():
                    reply.set_exception(Disconnected("The connection was lost."))

    def _send(self, **fields: Any) -> None:
        if not self._closed:
            self._write(encode_line({"jsonrpc": "2.0", **fields}))

    def _receive(self, message: Json) -> None:
        match message:
            case {"method": str(method), "id": call_id}:
                answering = self._answer(call_id, method, message.get("params") or {})
                self._answering[str(call_id)] = self.handlers.start(answering)
            case {"method": str(method)}:
                parameters = message.get("params")
                self._on_notification(method, parameters if isinstance(parameters, dict) else {})
            case {"id": int(call_id)} if (reply := self._calls.get(call_id)) and not reply.done():
                if (error := message.get("error")) is not None:
                    error = error if isinstance(error, dict) else {"message": error}
                    code, text = error.get("code", INTERNAL_ERROR), str(error.get("message"))
                    reply.set_exception(RpcError(code, shorten(text), error.get("data")))
                else:
                    reply.set_result(message.get("result"))

    async def _answer(self, call_id: object, method: str, params: Json) -> None:
        try:
            self._send(id=call_id, result=await self._on_request(method, params))
        except RpcError as error:
            failure = {"code": error.code, "message": str(error), "data": error.data}
            self._send(id=call_id, error=failure)
        except Exception as error:
            log.exception("Handling %s failed", method)
            self._send(id=call_id, error={"code": INTERNAL_ERROR, "message": str(error)})
        finally:
            self._answering.pop(str(call_id), None)
