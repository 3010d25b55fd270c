"""Asking Codex for a title, in a side thread that it does not store."""

import asyncio

from linkcode_tui.agents.base import TITLE_INSTRUCTIONS
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.rpc import Peer


class Titler:
    """Asks for titles in side threads, and keeps their notifications out of the conversation."""

    def __init__(self, peer: Peer, directory: str) -> None:
        self._peer = peer
        self._directory = directory
        self._replies: dict[str, asyncio.Future[str]] = {}

    async def title_for(self, conversation: str, model: str | None) -> str:
        side = {
            "ephemeral": True,
            "cwd": self._directory,
            "model": model,
            "baseInstructions": TITLE_INSTRUCTIONS,
            "approvalPolicy": "never",
            "sandbox": "read-only",
            "environments": [],  # Without an environment the model has no shell.
        }
        thread_id = (await self._peer.call("thread/start", side))["thread"]["id"]
        self._replies[thread_id] = asyncio.get_running_loop().create_future()
        content = [{"type": "text", "text": conversation}]
        await self._peer.call("turn/start", {"threadId": thread_id, "input": content})
        return await self._replies[thread_id]

    def takes(self, method: str, data: Json) -> bool:
        """Whether this notification is about a side thread, and so about nothing else."""
        if (reply := self._replies.get(data.get("threadId", ""))) is None:
            return False
        match method, data:
            case "item/completed", {"item": {"type": "agentMessage", "text": text}} if (
                not reply.done()
            ):
                reply.set_result(text)
            case "turn/completed", _ if not reply.done():
                reply.set_result("")
        return True
