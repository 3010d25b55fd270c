"""The same scripted model behind OpenAI's Responses API, which is all that Codex speaks."""

import contextlib
import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from linkcode_tui.demo.model_api import Exchange

_INJECTED = ("<", "# AGENTS.md")


def exchange_of(body, api_key):
    prompts, step = [], 0
    for item in body["input"]:
        step += item.get("type", "").endswith("call_output")
        if item.get("role") == "user":
            texts = (part.get("text", "").strip() for part in item["content"])
            if typed := [text for text in texts if text and not text.startswith(_INJECTED)]:
                prompts.append(typed[0])
                step = 0
    return Exchange(body | {"messages": body["input"]}, api_key, tuple(prompts), step)


def events_of(block):
    name = uuid.uuid4().hex
    if block["type"] == "tool_use":
        namespace, _, tool = block["name"].rpartition(".")
        call = {"type": "function_call", "id": name, "call_id": name, "name": tool}
        call |= {"arguments": json.dumps(block["input"])} | (
            {"namespace": namespace} if namespace else {}
        )
        yield "output_item.done", {"item": call}
        return
    words = block[block["type"]]
    if block["type"] == "text":
        empty = {"type": "message", "role": "assistant", "id": name, "content": []}
        whole, delta = {"content": [{"type": "output_text", "text": words}]}, "output_text.delta"
    else:
        empty = {"type": "reasoning", "id": name, "summary": []}
        whole = {"summary": [{"type": "summary_text", "text": words}]}
        delta = "reasoning_summary_text.delta"
    yield "output_item.added", {"item": empty}
    for word in re.findall(r"\s*\S+|\s+", words):
        yield delta, {"item_id": name, "summary_index": 0, "delta": word}
    yield "output_item.done", {"item": empty | whole}


class ResponsesApi(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.extra_headers = {}
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.shutdown()
        self.socket.close()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_POST(self):
        def send(kind, fields):
            self.wfile.write(
                f"data: {json.dumps({'type': f'response.{kind}', **fields})}\n\n".encode()
            )

        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        key = self.headers.get("authorization", "").removeprefix("Bearer ")
        reply = self.server.script(exchange_of(body, key))
        self.send_response(reply.status)
        self.send_header("content-type", "text/event-stream")
        for name, value in self.server.extra_headers.items():
            self.send_header(name, value)
        self.end_headers()
        if reply.status != 200:
            self.wfile.write(
                json.dumps({"error": {"message": f"Scripted {reply.status}"}}).encode()
            )
            return
        response = {"id": uuid.uuid4().hex}
        send("created", {"response": response})
        for block in reply.blocks:
            for kind, fields in events_of(block):
                send(kind, fields)
                if kind.endswith("delta"):
                    reply.pause()
        usage = {"input_tokens": 18_000, "output_tokens": 200, "total_tokens": 18_200}
        send("completed", {"response": response | {"usage": usage}})
