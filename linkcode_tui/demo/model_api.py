"""A stand-in for the Anthropic Messages API, on loopback, whose replies come from a script."""

import contextlib
import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from linkcode_tui.wire.lines import Json

# Text that Claude Code itself puts into user messages.
_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)
_NOT_A_PROMPT = (
    "[Request interrupted",
    "<local-command-",
    "<command-",
    "# Workflow authoring",
    "[Image",
)
_MID_TURN = re.compile(r"The user sent a new message while you were working:\n(.*?)\n\n", re.DOTALL)


@dataclass(frozen=True)
class Reply:
    """Content blocks, or an HTTP error if `status` is not 200."""

    blocks: tuple[Json, ...] = ()
    status: int = 200
    pause: Callable[[], object] = lambda: None
    """Called after each streamed word."""
    error: str = ""
    stop_reason: str = "end_turn"
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Exchange:
    """One request from Claude Code."""

    body: Json
    api_key: str | None
    prompts: tuple[str, ...]
    """What the user typed, oldest first."""
    step: int
    """How many replies the newest prompt has had."""


def text(words: str) -> Json:
    return {"type": "text", "text": words}


def thinking(words: str) -> Json:
    return {"type": "thinking", "thinking": words, "signature": "c2NyaXB0ZWQ="}


def tool(name: str, /, **arguments: object) -> Json:
    return {"type": "tool_use", "name": name, "input": arguments}


def words_per_second(rate: float) -> Callable[[], None]:
    return lambda: time.sleep(1 / rate)


def _exchange(body: Json, api_key: str | None) -> Exchange:
    prompts, step = [], 0
    for message in body.get("messages", []):
        if message["role"] == "assistant":
            step += 1
        content = message["content"]
        blocks = [text(content)] if isinstance(content, str) else content
        for block in blocks:
            written = block.get("text", "")
            typed = _REMINDER.sub("", written).strip() if message["role"] == "user" else ""
            if steered := _MID_TURN.search(written):
                typed = steered[1]
            if typed and not typed.startswith(_NOT_A_PROMPT):
                prompts.append(typed)
                step = 0
    return Exchange(body, api_key, tuple(prompts), step)


def _message(model: str, reply: Reply) -> Json:
    calls_tool = any(block["type"] == "tool_use" for block in reply.blocks)
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [
            {"id": f"toolu_{uuid.uuid4().hex}", **block} if block["type"] == "tool_use" else block
            for block in reply.blocks
        ],
        "stop_reason": "tool_use" if calls_tool else reply.stop_reason,
        "usage": {"input_tokens": 18_000, "output_tokens": 200},
    }


def _block_events(index: int, block: Json) -> Iterator[Json]:
    kind = block["type"]
    if kind == "tool_use":
        empty: Json = block | {"input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    else:
        empty = block | {kind: ""}
        words = re.findall(r"\s*\S+|\s+", block[kind])
        deltas = [{"type": f"{kind}_delta", kind: word} for word in words]
    yield {"type": "content_block_start", "index": index, "content_block": empty}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def _events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        yield from _block_events(index, block)
    ending = {"stop_reason": message["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


class ModelApi(ThreadingHTTPServer):
    """Serves on a thread of its own, and asks `script` for the reply to each request."""

    request_queue_size = 128

    def __init__(self, script: Callable[[Exchange], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    @property
    def variables(self) -> dict[str, str]:
        """These point Claude Code here, and nowhere else."""
        return {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}",
            "ANTHROPIC_API_KEY": "made-up-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def close(self) -> None:
        self.shutdown()
        self.socket.close()


class _Handler(BaseHTTPRequestHandler):
    server: ModelApi
    disable_nagle_algorithm = True
    _extra_headers: tuple[tuple[str, str], ...] = ()

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # An interrupted turn hangs up.
            super().handle()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if urlsplit(self.path).path != "/v1/messages":
            self._send_json(200, {"input_tokens": len(str(body)) // 4})
            return
        reply = self.server.script(_exchange(body, self.headers["x-api-key"]))
        message, self._extra_headers = _message(body["model"], reply), reply.headers
        if reply.status != 200:
            error = {"type": "api_error", "message": reply.error or f"Scripted {reply.status}"}
            self._send_json(reply.status, {"type": "error", "error": error})
        elif not body.get("stream"):
            self._send_json(200, message)
        else:
            self._begin(200, "text/event-stream")
            for event in _events(message):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
                if event["type"] == "content_block_delta":
                    reply.pause()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay off the terminal."""

    def _begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        for name, value in self._extra_headers:
            self.send_header(name, value)
        self.end_headers()

    def _send_json(self, status: int, payload: Json) -> None:
        self._begin(status, "application/json")
        self.wfile.write(json.dumps(payload).encode())
