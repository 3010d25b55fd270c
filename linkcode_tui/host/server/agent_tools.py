"""Serving the `linkcode` MCP tools. The calling process decides which thread they act on."""

import asyncio
from typing import Any

from linkcode_tui import __version__
from linkcode_tui.host.server.clients import Client, Clients
from linkcode_tui.host.server.connections import peer_pid
from linkcode_tui.model.agent_tools import SERVER, TOOLS
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.wire.lines import Json, read_messages
from linkcode_tui.wire.rpc import METHOD_NOT_FOUND, Peer, RpcError

PROTOCOL_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_OPERATIONS = {
    "rename_thread": "rename",
    "regenerate_title": "retitle",
    "link_pull_request": "link_pull_request",
    "unlink_pull_request": "unlink_pull_request",
}


def _described(name: str) -> Json:
    description, argument = TOOLS[name]
    properties = {argument: {"type": "string"}} if argument else {}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": description, "inputSchema": schema}


async def _call(client: Client, thread_id: str, name: str, given: Json) -> Json:
    try:
        if name not in TOOLS:
            raise LinkCodeError(f"There is no tool {name}.")
        arguments = {}
        if argument := TOOLS[name][1]:
            if not isinstance(given.get(argument), str):
                raise LinkCodeError(f"{name} needs {argument}, as a string.")
            arguments[argument] = given[argument]
        warning = await client.call(_OPERATIONS[name], {"thread_id": thread_id, **arguments})
        text, failed = f"Done. {warning or ''}".strip(), False
    except LinkCodeError as error:
        text, failed = str(error), True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


async def serve_agent_tools(
    clients: Clients, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    async def answer(method: str, parameters: Json) -> Any:
        match method:
            case "initialize":
                asked = parameters.get("protocolVersion")
                return {
                    "protocolVersion": asked
                    if asked in PROTOCOL_VERSIONS
                    else PROTOCOL_VERSIONS[-1],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": SERVER, "version": __version__},
                }
            case "ping":
                return {}
            case "tools/list":
                return {"tools": list(map(_described, TOOLS))}
            case "tools/call" if thread_id:
                return await _call(
                    client, thread_id, parameters["name"], parameters.get("arguments") or {}
                )
        raise RpcError(METHOD_NOT_FOUND, f"Unknown method {method}")

    try:
        pid = peer_pid(writer.get_extra_info("socket"))
        if pid and (found := clients.for_agent_tools(pid)):
            client, thread_id = found
            await Peer(writer.write, answer).run(read_messages(reader))
    finally:
        writer.close()
