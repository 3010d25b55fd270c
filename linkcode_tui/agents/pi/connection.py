"""One conversation with a running `pi --mode rpc`."""

import asyncio
import contextlib
import json
import logging
import os
import re
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

from linkcode_tui.agents import events
from linkcode_tui.agents.base import COMPACT, TITLE_INSTRUCTIONS, Launch, Listener, Prompt
from linkcode_tui.agents.gate import Gate, inside, refusal
from linkcode_tui.agents.pi.configuration import EXTENSION, FIX_IT
from linkcode_tui.agents.pi.history import prompts_after
from linkcode_tui.agents.pi.paths import file_meant
from linkcode_tui.agents.pi.transcript import Transcript
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.agents.tools import question_request
from linkcode_tui.model.agent_tools import is_our_tool
from linkcode_tui.model.approvals.requests import Option, Question
from linkcode_tui.model.conversation.items import Notice
from linkcode_tui.model.errors import Disconnected, LinkCodeError, Rejected
from linkcode_tui.model.thread.selection import (
    Catalog,
    Offer,
    Selection,
    Setting,
    effort_levels,
    policies,
)
from linkcode_tui.model.thread.summary import Usage
from linkcode_tui.wire.jobs import BackgroundJobs
from linkcode_tui.wire.lines import Json, decode_line, encode_line
from linkcode_tui.wire.rpc import Peer, RpcError

POLICIES = policies("ask", "accept-edits", "bypass")
APPROVAL_MARK = "linkcode "
STATUS_KEY = "linkcode"
_COMPLETED = events.TurnEnded("completed")
_OTHER_WRITER = Notice(
    text="Another Pi took a turn in this conversation meanwhile, and the two have split it.",
    hint="Quit that one. Both branches are in Pi's /tree.",
)

log = logging.getLogger(__name__)


class PiConnection:
    def __init__(
        self, process: AgentProcess, launch: Launch, listener: Listener, program: Sequence[str]
    ) -> None:
        self._program = program
        self._variables = launch.variables
        self._model: str | None = None
        self._process = process
        self._directory = launch.directory
        self._is_fork = launch.fork
        self._report = listener.report
        self._gate = Gate(listener)
        self._transcript = Transcript(launch.directory, listener.report)
        # Pi's commands and responses differ from JSON-RPC only in their field names.
        self._peer = Peer(self._write_command)
        self._reader = asyncio.create_task(self._peer.run(self._responses()))
        self._tasks = BackgroundJobs()
        self._catalog = Catalog(policy=POLICIES)
        self._session_id = ""
        self._ending = _COMPLETED
        self._is_running = False
        self._prompts_unanswered = 0
        self._setup: Json | None = None
        """What approvals.js reports of Pi's configuration, for as long as it is loaded."""
        self._has_picked_model = False
        self._file: Path | None = None
        self._size_at_start = 0
        self._known_prompts = 0
        """How many prompts the file has gained since the start, unless another Pi wrote to it."""

    async def open(self) -> None:
        try:
            commands = (await self._peer.call("get_commands", {}))["commands"]
        except Disconnected:
            await self._process.end()
            if str(EXTENSION) in self._process.stderr:
                raise _unguarded() from None
            raise
        if self._setup is None:
            raise _unguarded()
        if error := self._setup.get("error"):
            cause = " ".join(error.split())
            raise LinkCodeError(f"Pi cannot read its configuration: {cause}", FIX_IT)
        offers = (
            Offer(id=f"/{c['name']}", label="", description=c.get("description", ""))
            for c in commands
        )
        self._report(events.CommandsListed((COMPACT, *offers)))
        await self._read_back()
        self._size_at_start = await asyncio.to_thread(self._size_of_history)
        if self._is_fork:
            self._report(events.HistoryNamed(self._session_id))

    async def finished(self) -> None:
        await asyncio.shield(self._reader)

    async def send(self, prompt: Prompt) -> None:
        if obstacle := self._obstacle():
            # As after a failed sign-in, only a new process reads the mended configuration.
            self._report(events.TurnEnded("signed_out", obstacle.message, obstacle.hint))
            return
        images = [{"type": "image", "mimeType": kind, "data": data} for kind, data in prompt.images]
        if not self._is_running:
            self._ending = _COMPLETED
        self._prompts_unanswered += 1
        try:
            if prompt.text.split()[:1] == [COMPACT.id]:
                wishes = {"customInstructions": prompt.text.strip().removeprefix(COMPACT.id)}
                outcome = {"disposition": "handled"} | await self._peer.call("compact", wishes)
            else:
                command = {"message": prompt.text, "images": images, "streamingBehavior": "steer"}
                outcome = await self._peer.call("prompt", command)
        except RpcError as error:
            cause = str(error).partition("\n")[0]
            if self._is_running:  # The running turn goes on, so only this message fails.
                raise LinkCodeError(f"Pi refused the message: {cause}") from error
            failure = events.failure("Pi", cause, 401 if "API key" in cause else None)
            self._report(self._ending if self._ending.outcome == "interrupted" else failure)
            return
        finally:
            self._prompts_unanswered -= 1
        if outcome.get("disposition") == "handled" and not self._is_running:
            # Pi handled the message without a run, so it will report no end itself.
            self._report(_COMPLETED)

    async def interrupt(self) -> None:
        self._ending = events.TurnEnded("interrupted")
        await self._peer.call("abort", {})

    async def title_for(self, conversation: str) -> str:
        """From a second Pi that has no tools and keeps no session."""
        if obstacle := self._obstacle():
            raise obstacle
        bare = [
            "--print",
            "--no-session",
            "--no-tools",
            "--no-mcp",
            "--no-approve",
            "--no-context-files",
        ]
        model = ["--model", self._model] if self._model else []
        command = [*self._program, *bare, *model, "--system-prompt", TITLE_INSTRUCTIONS]
        return await self._process.run_beside(command, self._variables, conversation)

    async def stop_task(self, task_id: str) -> None:
        """Pi has no subagents."""

    async def select(self, setting: Setting, value: str) -> None:
        self._catalog.require(setting, value)
        try:
            if setting == "model":
                provider, _, model = value.partition("/")
                await self._peer.call("set_model", {"provider": provider, "modelId": model})
                self._has_picked_model = True
            elif setting == "effort":
                await self._peer.call("set_thinking_level", {"level": value})
            else:
                self._gate.policy = value
        except RpcError as error:
            raise Rejected(f"Pi refused {value}: {error}.") from error
        await self._read_back()

    async def close(self) -> None:
        self._tasks.cancel()
        self._reader.cancel()

    def _obstacle(self) -> LinkCodeError | None:
        """Pi replaces a model that it lacks with any other provider's that it has a key for."""
        if self._setup is None:
            return _unguarded()
        if self._has_picked_model or not (missing := self._setup.get("missing")):
            return None
        if self._setup.get("lacksKey"):
            message = f"Pi could not sign in: it has no key or login for {missing}."
            return LinkCodeError(message, f"{events.SIGN_IN_HINT} Then send again.")
        return LinkCodeError(
            f"Pi is set to use {missing}, but has no such model.",
            "Choose another model, or correct Pi's settings.json or models.json.",
        )

    async def _read_back(self) -> None:
        questions = ("get_state", "get_available_models", "get_available_thinking_levels")
        state, listed, thinking = await asyncio.gather(*(self._peer.call(q, {}) for q in questions))
        names = {f"{model['provider']}/{model['id']}": model["name"] for model in listed["models"]}
        models = tuple(
            Offer(id=name, label=label, description=name) for name, label in names.items()
        )
        self._catalog = Catalog(
            model=models, effort=effort_levels(thinking["levels"]), policy=POLICIES
        )
        self._session_id, model = state["sessionId"], state.get("model")
        in_force = Selection(
            model=model and f"{model['provider']}/{model['id']}",
            effort=state["thinkingLevel"],
            policy=self._gate.policy,
        )
        self._model = in_force.model
        self._file = Path(self._directory, file) if (file := state.get("sessionFile")) else None
        self._report(events.Configured(in_force, self._catalog))
        payers = (self._setup or {}).get("payers", {})
        self._report(events.AccountReported(payers.get(model["provider"]) if model else None))

    def _write_command(self, line: bytes) -> None:
        call = json.loads(line)
        self._process.write(
            encode_line({**call["params"], "id": str(call["id"]), "type": call["method"]})
        )

    async def _responses(self) -> AsyncIterator[Json]:
        async for message in self._process.messages():
            try:
                if message["type"] != "response":
                    self._handle(message)
                elif message["success"]:
                    yield {"id": int(message["id"]), "result": message.get("data") or {}}
                else:
                    yield {"id": int(message["id"]), "error": {"message": message["error"]}}
            except Exception:
                log.exception("Could not handle %s", message.get("type"))
                self._report(events.not_understood("Pi"))

    def _handle(self, event: Json) -> None:
        match event:
            case {"type": "message_update", "assistantMessageEvent": update}:
                self._transcript.streamed(update)
            case {"type": "message_end", "message": message}:
                self._transcript.message(message)
                if message["role"] == "user":
                    self._known_prompts += 1
                if message["role"] == "assistant":
                    # Pi writes the session's file only once the model has replied.
                    self._report(events.HistoryNamed(self._session_id))
                    self._ending = _ending_of(message, self._ending)
            case {"type": "tool_execution_update", "toolCallId": call_id}:
                self._transcript.progressed(call_id, event["partialResult"])
            case {"type": "agent_start"}:
                self._is_running = True
                self._report(events.TurnStarted())
            # The turn ends here and not at `agent_end`, which a retry may follow.
            case {"type": "agent_settled"}:
                ending, self._ending = self._ending, _COMPLETED
                self._is_running = False
                self._report(ending)
                self._tasks.start(self._read_usage())
                self._tasks.start(self._look_for_other_writers())
            case {"method": "setStatus", "statusKey": key} if key == STATUS_KEY:
                self._setup = decode_line(event.get("statusText") or "")
            case {"type": "auto_retry_start", "attempt": attempt, "maxAttempts": most}:
                text = f"{_plain(event['errorMessage'])}. Retry {attempt} of {most}."
                self._report(events.ItemReported(Notice(text=text), "retry"))
            case {"type": "compaction_start"} if self._prompts_unanswered:
                # Pi answers a prompt only once it has made room for it, which can take minutes.
                self._report(events.TurnStarted())
            case {"type": "compaction_end", "result": dict()}:
                self._report(
                    events.ItemReported(Notice(kind="compaction", text="Context compacted"))
                )
            case {"type": "compaction_end", "errorMessage": text} if event["reason"] != "manual":
                self._report(events.ItemReported(Notice(text=text)))
            case {"type": "extension_error", "extensionPath": path, "error": error}:
                self._report(events.ItemReported(Notice(text=f"{path} failed: {error}"), path))
            case {"type": "extension_ui_request", "method": "notify", "message": text}:
                self._report(events.ItemReported(Notice(text=text)))
            case {
                "type": "extension_ui_request",
                "method": "select" | "confirm" | "input" | "editor",
            }:
                self._tasks.start(self._answer(event))

    async def _answer(self, dialog: Json) -> None:
        reply: dict[str, Any] = {"cancelled": True}
        try:
            if dialog["title"].startswith(APPROVAL_MARK):
                call = json.loads(dialog["title"].removeprefix(APPROVAL_MARK))
                reply = {"value": await self._approve(call)}
            else:
                # When a dialog times out, Pi goes on without telling us.
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(dialog.get("timeout", 0) / 1000 or None):
                        reply = await self._ask_for_extension(dialog)
        finally:
            self._process.write(
                encode_line({"type": "extension_ui_response", "id": dialog["id"], **reply})
            )

    async def _approve(self, call: Json) -> str:
        tools, name, arguments = self._transcript.tools, call["name"], call["arguments"]
        action, path = tools[name].action, str(arguments.get("path", "."))
        if action in ("read", "search", "edit"):
            path = await asyncio.to_thread(
                file_meant, path, self._directory, self._variables, must_exist=name != "write"
            )
            if "path" in arguments:
                arguments = arguments | {"path": path}
        if is_our_tool(name) or (action in ("read", "search") and inside(self._directory, path)):
            return "allow"
        request = await asyncio.to_thread(tools.request, name, arguments)
        if name == "write" and request.diffs:
            self._transcript.writes[call["id"]] = request.diffs[0]
        answer = await self._gate.permit(request.but(call_id=call["id"]), action, edits=[path])
        if answer.decision != "deny":
            return "allow"
        self._transcript.denied.add(call["id"])
        return refusal(answer)

    async def _ask_for_extension(self, dialog: Json) -> Json:
        """The user's own extensions ask through the same dialogs."""
        is_confirm = dialog["method"] == "confirm"
        labels = ["Yes", "No"] if is_confirm else dialog.get("options", [])
        text = f"{dialog['title']}\n{dialog.get('message', '')}".strip()
        question = Question(text=text, options=tuple(Option(label=label) for label in labels))
        if not (replies := (await self._gate.ask(question_request([question]), "other")).replies):
            return {"cancelled": True}
        return {"confirmed": replies[0] == "Yes"} if is_confirm else {"value": replies[0]}

    def _size_of_history(self) -> int:
        return os.path.getsize(self._file) if self._file and self._file.exists() else 0

    async def _look_for_other_writers(self) -> None:
        if self._file is None:
            return
        with contextlib.suppress(OSError):
            stored = await asyncio.to_thread(prompts_after, self._file, self._size_at_start)
            if stored > self._known_prompts and not self._is_running:
                self._known_prompts = stored
                self._report(events.ItemReported(_OTHER_WRITER))

    async def _read_usage(self) -> None:
        with contextlib.suppress(RpcError, LinkCodeError):
            stats = await self._peer.call("get_session_stats", {})
            context = stats.get("contextUsage") or {}
            tokens, limit = context.get("tokens"), context.get("contextWindow")
            usage = Usage(context_tokens=tokens, context_limit=limit, cost_usd=stats.get("cost"))
            self._report(events.UsageReported(usage))


def _unguarded() -> LinkCodeError:
    return LinkCodeError(
        f"Pi did not load {EXTENSION}, without which it would run everything unasked.",
        "If that file is gone or damaged, reinstall LinkCode and restart it. Otherwise let Pi load"
        " extensions.",
    )


def _ending_of(message: Json, so_far: events.TurnEnded) -> events.TurnEnded:
    if so_far.outcome == "interrupted" or message["stopReason"] == "aborted":
        return events.TurnEnded("interrupted")
    if message["stopReason"] != "error":
        return events.CUT_SHORT if message["stopReason"] == "length" else _COMPLETED
    error = message.get("errorMessage", "The model's API failed.")
    status = re.search(r"\b[45]\d\d\b", error[:40])
    return events.failure("Pi", _plain(error), int(status[0]) if status else None)


def _plain(error: str) -> str:
    """Pi passes on the API's status and its whole body."""
    status, _, body = error.partition(" ")
    match decode_line(body):
        case {"error": {"message": str(text)}} | {"message": str(text)}:
            return f"{text} ({status.rstrip(':')})"
    return error
