"""Serving the `Environment` interface on a Unix socket."""

import asyncio
import os
import socket
import struct
import sys
from typing import Any

from pydantic import ValidationError

from linkcode_tui.agents.descendants import inherited_tag
from linkcode_tui.client.operations import OPERATIONS, decode, encode
from linkcode_tui.host.server.clients import Client, Clients
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.wire.lines import Json, read_messages
from linkcode_tui.wire.rpc import METHOD_NOT_FOUND, Peer, RpcError

REFUSED = 1
_MACOS_LOCAL_PEERPID = (0, 2)


def peer_pid(connection: socket.socket) -> int | None:
    """None for another user's process. On macOS the folder's mode alone keeps those out."""
    if sys.platform == "darwin":
        return connection.getsockopt(*_MACOS_LOCAL_PEERPID)
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    pid, uid, _ = struct.unpack("iII", credentials)
    return int(pid) if uid == os.getuid() else None


async def serve_connection(
    clients: Clients, tag: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    try:
        if (pid := peer_pid(writer.get_extra_info("socket"))) is None:
            return
        client = clients.admit(is_agent=inherited_tag(pid, tag) is not None)
        peer = Peer(writer.write, lambda method, params: _carry_out(client, method, params))
        try:
            await peer.run(read_messages(reader))
        finally:
            await clients.dismiss(client)
    except asyncio.CancelledError:
        pass  # The host is ending. Python 3.11 logs a traceback for a handler that is cancelled.
    finally:
        writer.close()


async def _carry_out(client: Client, operation: str, params: Json) -> Any:
    try:
        if operation not in OPERATIONS:
            raise KeyError(operation)
        arguments = {name: decode(operation, name, data) for name, data in params.items()}
    except (KeyError, ValidationError):
        raise RpcError(METHOD_NOT_FOUND, f"This host cannot {operation} that way") from None
    try:
        return encode(operation, "return", await client.call(operation, arguments))
    except LinkCodeError as error:
        details = {"kind": type(error).__name__, "hint": error.hint}
        raise RpcError(REFUSED, error.message, details) from error
