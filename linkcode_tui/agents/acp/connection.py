"""One conversation with a running ACP agent.

This uses the host socket's JSON-RPC peer. The protocol's own library takes half a second to
import, handles updates out of order, and drops the `models` field that some agents still use.
"""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from typing import Any, Literal

from linkcode_tui import __version__
from linkcode_tui.agents import events
from linkcode_tui.agents.acp.options import Options
from linkcode_tui.agents.acp.tools import Call, text_of
from linkcode_tui.agents.base import Launch, Listener, Prompt
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.agent_tools import SERVER, is_our_tool
from linkcode_tui.model.approvals.requests import ALLOW_ONCE, DENY, Answer
from linkcode_tui.model.conversation.items import Notice, Todo, TodoList
from linkcode_tui.model.errors import Disconnected, HistoryMissing, LinkCodeError, Rejected
from linkcode_tui.model.text import one_line
from linkcode_tui.model.thread.selection import Offer, Setting
from linkcode_tui.model.thread.summary import Usage
from linkcode_tui.wire.jobs import BackgroundJobs
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.rpc import METHOD_NOT_FOUND, Peer, RpcError

PROTOCOL_VERSION = 1
AUTH_REQUIRED = -32000
QUOTA_EXCEEDED = -32003
OVERLOADED = -32004
REQUEST_CANCELLED = -32800

_CANCELLED = {"outcome": {"outcome": "cancelled"}}
_EARLY_ENDS = {
    "max_tokens": events.CUT_SHORT.message,
    "max_turn_requests": "The turn reached the agent's limit on model requests.",
    "refusal": "The model declined to continue.",
}

log = logging.getLogger(__name__)


class AcpConnection:
    def __init__(
        self, label: str, process: AgentProcess, launch: Launch, listener: Listener
    ) -> None:
        self._label = label
        self._launch = launch
        self._listener = listener
        self._report = listener.report
        self._peer = Peer(process.write, self._requested, self._notified)
        self._reader = asyncio.create_task(self._peer.run(process.messages()))
        self._tasks = BackgroundJobs()
        self._options = Options()
        self._session_id = ""
        self._capabilities: Json = {}
        self._is_replaying = False
        self._calls: dict[str, Call] = {}
        # Chunks have no ids, so a run of one kind of update is one item.
        self._run_kind = ""
        self._runs = 0

    async def open(self) -> None:
        async with self._explained():
            await self._open_session(await self._initialize())
        self._report(self._options.configured())

    async def list_sessions(self) -> list[Json]:
        sessions: list[Json] = []
        async with self._explained():
            await self._initialize()
            page: Json = {}
            while self._supports("list"):
                reply = await self._peer.call("session/list", page)
                sessions += reply["sessions"]
                if not reply.get("nextCursor"):
                    break
                page = {"cursor": reply["nextCursor"]}
        return sessions

    async def replay(self) -> None:
        """Load the history, this time reporting what the agent plays back."""
        self._session_id, self._is_replaying = self._launch.history_id or "", True
        await self.open()

    async def _initialize(self) -> Json:
        hello = {
            "protocolVersion": PROTOCOL_VERSION,
            "clientCapabilities": {},
            "clientInfo": {"name": "linkcode", "version": __version__},
        }
        agent = await self._peer.call("initialize", hello)
        if (version := agent.get("protocolVersion")) != PROTOCOL_VERSION:
            raise LinkCodeError(f"{self._label} speaks ACP {version}, and LinkCode speaks 1.")
        self._capabilities = agent.get("agentCapabilities") or {}
        return self._capabilities

    def _supports(self, feature: str) -> bool:
        """An empty object means yes, and null means no."""
        return (self._capabilities.get("sessionCapabilities") or {}).get(feature) is not None

    @contextlib.asynccontextmanager
    async def _explained(self) -> AsyncIterator[None]:
        try:
            yield
        except RpcError as error:
            failure = self._failure(error)
            raise LinkCodeError(failure.message, failure.hint) from error

    async def _open_session(self, capabilities: Json) -> None:
        tools = self._launch.tools_command
        servers = (
            [{"name": SERVER, "command": tools[0], "args": tools[1:], "env": []}] if tools else []
        )
        place = {"cwd": self._launch.directory, "mcpServers": servers}
        can_load = capabilities.get("loadSession")
        if (history_id := self._launch.history_id) is None:
            state = await self._peer.call("session/new", place)
        elif not can_load and not self._supports("resume"):
            raise HistoryMissing(f"{self._label} cannot resume a conversation.")
        else:
            method = "session/load" if can_load else "session/resume"
            try:
                state = await self._peer.call(method, {**place, "sessionId": history_id})
            except RpcError as error:
                # Agents give a missing session various codes, so any error is taken for that,
                # except these temporary ones.
                if error.code in (AUTH_REQUIRED, QUOTA_EXCEEDED, OVERLOADED):
                    raise
                raise HistoryMissing(f"{self._label} cannot load this one: {error}.") from error
        self._options.read(state or {})
        # The id is set last so that earlier updates, which replay what is stored, are ignored.
        self._session_id = history_id or state["sessionId"]
        if not isinstance(self._session_id, str):
            raise LinkCodeError(f"{self._label} gave its session an id that is not text.")

    async def finished(self) -> None:
        await asyncio.shield(self._reader)

    async def send(self, prompt: Prompt) -> None:
        blocks = [{"type": "text", "text": prompt.text}]
        if (self._capabilities.get("promptCapabilities") or {}).get("image"):
            blocks += [{"type": "image", "mimeType": t, "data": data} for t, data in prompt.images]
        elif prompt.images:
            self._report(
                events.TurnEnded("failed", f"{self._label} takes no images.", "Send it without.")
            )
            return
        self._report(events.HistoryNamed(self._session_id))
        self._tasks.start(self._turn(blocks))

    async def title_for(self, conversation: str) -> str:
        return ""  # ACP cannot ask the model anything without storing a session.

    async def stop_task(self, task_id: str) -> None:
        """ACP has no tasks."""

    async def interrupt(self) -> None:
        self._peer.notify("session/cancel", {"sessionId": self._session_id})
        self._peer.handlers.cancel()

    async def select(self, setting: Setting, value: str) -> None:
        method, parameters = self._options.switch_request(setting, value)
        try:
            reply = await self._peer.call(method, {"sessionId": self._session_id, **parameters})
        except RpcError as error:
            raise Rejected(f"{self._label} refused {value}: {error}.") from error
        self._options.switched(setting, parameters, reply or {})
        self._report(self._options.configured())

    async def close(self) -> None:
        self._tasks.cancel()
        self._peer.handlers.cancel()
        self._reader.cancel()

    async def _turn(self, blocks: list[dict[str, str]]) -> None:
        prompt = {"sessionId": self._session_id, "prompt": blocks}
        try:
            match await self._peer.call("session/prompt", prompt):
                case {"stopReason": "cancelled"}:
                    ending = events.TurnEnded("interrupted")
                case {"stopReason": str(reason)} if reason in _EARLY_ENDS:
                    ending = events.TurnEnded("failed", _EARLY_ENDS[reason])
                case _:
                    ending = events.TurnEnded("completed")
        except RpcError as error:
            is_cancelled = error.code == REQUEST_CANCELLED
            ending = events.TurnEnded("interrupted") if is_cancelled else self._failure(error)
        except Disconnected:
            return  # The host reports how the process ended.
        self._calls.clear()
        self._run_kind = ""
        self._report(ending)

    def _failure(self, error: RpcError) -> events.TurnEnded:
        detail = f" ({one_line(str(error.data), 1_000)})" if error.data else ""
        message = f"{self._label}: {error}{detail}."
        if error.code == AUTH_REQUIRED:
            return events.TurnEnded("signed_out", message, "Sign in with the agent's own command.")
        if error.code == QUOTA_EXCEEDED:
            return events.TurnEnded("limit", message, events.LIMIT_HINT)
        return events.TurnEnded("failed", message)

    def _notified(self, method: str, parameters: Json) -> None:
        if method == "$/cancel_request":
            self._peer.abandon(parameters.get("requestId"))
        if method != "session/update":
            return
        try:
            update = parameters["update"]
            # The list of commands may arrive before the session's id is known.
            if update["sessionUpdate"] == "available_commands_update":
                commands = (
                    Offer(
                        id=f"/{found['name']}", label="", description=found.get("description", "")
                    )
                    for found in update["availableCommands"]
                )
                self._report(events.CommandsListed(tuple(commands)))
            elif parameters["sessionId"] == self._session_id:
                self._updated(update)
        except Exception:
            log.exception("Could not handle an update from %s", self._label)
            self._not_understood("a malformed update")

    def _not_understood(self, what: str) -> None:
        notice = Notice(text=f"Skipped {what} from {self._label}.")
        self._report(events.ItemReported(notice, key=what))

    def _run_key(self, kind: str) -> str:
        if kind != self._run_kind:
            self._run_kind = kind
            self._runs += 1
        return f"run-{self._runs}"

    def _chunk(self, kind: Literal["user", "assistant", "thinking"], update: Json) -> None:
        key = self._run_key(f"{kind} {update.get('messageId')}")
        self._report(events.TextDelta(key, kind, text_of(update["content"])))

    def _updated(self, update: Json) -> None:
        match update["sessionUpdate"]:
            case "agent_message_chunk":
                self._chunk("assistant", update)
            case "agent_thought_chunk":
                self._chunk("thinking", update)
            case "tool_call" | "tool_call_update":
                self._call_updated(update)
            case "plan":
                todos = (Todo(text=e["content"], status=e["status"]) for e in update["entries"])
                key = self._run_key("plan")
                self._report(events.ItemReported(TodoList(entries=tuple(todos)), key))
            case "current_mode_update" | "config_option_update":
                self._options.read(update)
                self._report(self._options.configured())
            case "usage_update":
                cost = update.get("cost") or {}
                usage = Usage(
                    context_tokens=update["used"],
                    context_limit=update["size"],
                    cost_usd=cost.get("amount") if cost.get("currency") == "USD" else None,
                )
                self._report(events.UsageReported(usage))
            case "user_message_chunk" if self._is_replaying:
                self._chunk("user", update)
            case "session_info_update":
                self._report(events.TitleSuggested(update.get("title") or ""))
            case "user_message_chunk":
                pass
            case unknown:
                self._not_understood(f"an unknown kind of update ({unknown})")

    def _call_updated(self, update: Json) -> Call:
        call_id = update["toolCallId"]
        if call_id not in self._calls:
            self._calls[call_id] = Call(call_id, self._launch.directory)
            self._run_kind = ""
        call = self._calls[call_id]
        self._report(events.ItemReported(call.update(update), f"call-{call_id}"))
        return call

    async def _requested(self, method: str, parameters: Json) -> Any:
        if method != "session/request_permission":
            raise RpcError(METHOD_NOT_FOUND, f"LinkCode does not offer {method}")
        call = self._call_updated(parameters["toolCall"])
        # We avoid `allow_always`, since the agent would keep a rule that cannot be listed or
        # revoked.
        options = {option["kind"]: option["optionId"] for option in reversed(parameters["options"])}
        request = call.request((ALLOW_ONCE, DENY))
        if "allow_once" not in options:
            forever = ALLOW_ONCE.but(label=f"Allow, and let {self._label} remember it")
            choices = (forever, DENY) if "allow_always" in options else (DENY,)
            request = request.but(choices=choices, access=None)
        try:
            is_ours = call.item.action == "other" and is_our_tool(call.item.text) and request.access
            answer = Answer(decision="allow") if is_ours else await self._listener.ask(request)
        except asyncio.CancelledError:
            return _CANCELLED  # The protocol wants an answer even then.
        if answer.decision == "deny":
            call.denied = True
            self._call_updated({"toolCallId": call.item.call_id})
            chosen = options.get("reject_once")
        else:
            chosen = options.get("allow_once", options.get("allow_always"))
        if chosen is None:
            return _CANCELLED
        return {"outcome": {"outcome": "selected", "optionId": chosen}}
