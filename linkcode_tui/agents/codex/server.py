"""Talking to `codex app-server`. Its own SDK's async client accepts approvals unasked."""

from collections.abc import AsyncIterator

from linkcode_tui import __version__
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.rpc import Peer


async def initialize(peer: Peer) -> None:
    client = {"name": "linkcode", "version": __version__}
    await peer.call("initialize", {"clientInfo": client, "capabilities": {"experimentalApi": True}})
    peer.notify("initialized", {})


async def pages(peer: Peer, method: str, parameters: Json) -> AsyncIterator[Json]:
    """Every entry of a paged listing."""
    cursor = None
    while True:
        page = await peer.call(method, {**parameters, "cursor": cursor})
        for entry in page["data"]:
            yield entry
        if not (cursor := page.get("nextCursor")):
            return
