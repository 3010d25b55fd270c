"""An open connection to a host."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Self

from pydantic import ValidationError

from linkcode_tui.client.environment import Environment
from linkcode_tui.client.operations import Call, decode, encode, forwarding
from linkcode_tui.model.errors import (
    Disconnected,
    HostStalled,
    LinkCodeError,
    Outdated,
    error_named,
)
from linkcode_tui.model.feed import Greeting
from linkcode_tui.wire.lines import Json, read_messages
from linkcode_tui.wire.rpc import METHOD_NOT_FOUND, Peer, RpcError

Close = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Channel:
    """A host's operations, what it said of itself on connecting, and the way to hang up."""

    environment: Environment
    greeting: Greeting
    close: Close

    @classmethod
    async def open(cls, call: Call, close: Close, *, window: bool) -> Self:
        environment = forwarding(call)
        try:
            return cls(environment, await environment.hello(window), close)
        except BaseException:
            await close()
            raise


def calls_over(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[Call, Close]:
    """The same protocol serves a Unix socket and the pipes of `ssh`."""
    peer = Peer(writer.write)
    listening = asyncio.create_task(peer.run(read_messages(reader)))

    async def call(operation: str, arguments: Json) -> Any:
        params = {name: encode(operation, name, value) for name, value in arguments.items()}
        try:
            return decode(operation, "return", await peer.call(operation, params))
        except Disconnected as error:
            if isinstance(cause := reader.exception(), HostStalled):
                raise HostStalled(cause.message, cause.hint) from error
            raise
        except ValidationError as error:
            message = "The LinkCode that runs these threads is too new for this one."
            raise LinkCodeError(message, "Upgrade this one.") from error
        except RpcError as error:
            if error.code == METHOD_NOT_FOUND:
                raise Outdated from error
            data = error.data or {}
            raise error_named(data.get("kind", ""), str(error), data.get("hint", "")) from error

    async def close() -> None:
        writer.close()
        listening.cancel()
        await asyncio.gather(listening, return_exceptions=True)

    return call, close
