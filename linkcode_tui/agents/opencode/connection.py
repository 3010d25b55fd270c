"""One conversation with a running `opencode serve`."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Coroutine
from typing import Any, Literal

from linkcode_tui.agents import events
from linkcode_tui.agents.base import (
    COMPACT,
    TITLE_INSTRUCTIONS,
    Launch,
    Listener,
    Prompt,
    is_compaction,
)
from linkcode_tui.agents.gate import Gate
from linkcode_tui.agents.opencode.approvals import Approvals
from linkcode_tui.agents.opencode.configuration import database_of, payers, recent_models
from linkcode_tui.agents.opencode.controls import Controls
from linkcode_tui.agents.opencode.history import OpenCodeHistory
from linkcode_tui.agents.opencode.parts import events_of
from linkcode_tui.agents.opencode.rules import require_plugin
from linkcode_tui.agents.opencode.server import Refused, Server
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.agent_tools import SERVER
from linkcode_tui.model.conversation.items import Notice
from linkcode_tui.model.conversation.tasks import TaskStatus
from linkcode_tui.model.errors import HistoryMissing, LinkCodeError
from linkcode_tui.model.thread.selection import Offer, Setting
from linkcode_tui.model.thread.summary import Usage
from linkcode_tui.wire.jobs import BackgroundJobs
from linkcode_tui.wire.lines import Json

_COMPLETED = events.TurnEnded("completed")
_OTHER_WRITER = Notice(
    text="Another OpenCode took a turn in this conversation meanwhile.",
    hint="Quit that one.",
)

log = logging.getLogger(__name__)


class OpenCodeConnection:
    def __init__(self, process: AgentProcess, launch: Launch, listener: Listener) -> None:
        self._launch = launch
        self._history = OpenCodeHistory(database_of(launch.variables))
        self._report = listener.report
        self._server = Server(process, launch)
        self._gate = Gate(listener)
        self._approvals = Approvals(self._server, launch.directory, self._gate)
        self._tasks = BackgroundJobs()
        self._reader: asyncio.Task[None] | None = None
        self._listening = asyncio.Event()
        self._session_id = ""
        self._controls = Controls(self._gate)
        self._payers: dict[str, str] = {}
        self._background: dict[str, TaskStatus] = {}
        """Subagents that run in the background, each with how it would end if it ended now."""
        self._commands: set[str] = set()
        self._roles: dict[str, str] = {}
        self._streams: dict[str, Literal["assistant", "thinking"]] = {}
        self._asks: dict[str, asyncio.Task[Any]] = {}
        self._side_sessions: set[str] = set()
        self._cut_short: set[str] = set()
        """The messages of an interrupted turn, whose parts OpenCode repeats after its end."""
        self._prompts: set[str] = set()
        self._is_busy = False
        self._busy_since = 0.0
        self._ending = _COMPLETED

    async def open(self) -> None:
        server = self._server
        await server.find_address()
        self._tasks.start(self._serve_plugin())
        # This comes before listening to events, since a fork announces every copied message.
        session = await self._open_history()
        self._reader = asyncio.create_task(self._read())
        paths = ("/config", "/config/providers", "/agent", "/command")
        config, providers, agents, commands = await asyncio.gather(*map(server.call, paths))
        require_plugin(config)
        tools = {"type": "local", "command": list(self._launch.tools_command)}
        await server.call("/mcp", {"name": SERVER, "config": tools})
        await self._listening.wait()
        self._approvals.learn_rules(config, agents)
        variables = self._launch.variables
        recent = await asyncio.to_thread(recent_models, variables)
        self._controls.learn(config, providers, agents, session, recent)
        self._payers = await asyncio.to_thread(payers, providers["providers"], variables)
        self._commands = {command["name"] for command in commands}
        offers = (
            Offer(id=f"/{c['name']}", label="", description=c.get("description") or "")
            for c in commands
        )
        self._report(events.CommandsListed((COMPACT, *offers)))
        self._announce()

    async def _open_history(self) -> Json:
        """A new session is made only for a first message, so that drafts leave nothing behind."""
        if not (history_id := self._launch.history_id):
            return {}
        path = f"/session/{history_id}"
        fork, end = self._launch.fork, self._launch.fork_at
        body: Json | None = None
        if fork:
            path += "/fork"
            body = {"messageID": end} if end else {}
        try:
            session: Json = await self._server.call(path, body)
        except Refused as error:
            if error.status == 404:
                raise HistoryMissing("OpenCode no longer has this conversation.") from error
            raise
        if fork and session["directory"] != self._launch.directory:
            await self._move(session["id"])
        self._session_id = session["id"]
        self._report(events.HistoryNamed(self._session_id))
        return session

    async def _move(self, session_id: str) -> None:
        """A copy starts in its original's directory, and its events would be sent there."""
        destination = {"directory": self._launch.directory}
        try:
            move = {"sessionID": session_id, "destination": destination, "moveChanges": False}
            await self._server.call("/experimental/control-plane/move-session", move)
        except Refused as error:
            message = "OpenCode moves a conversation only to another checkout of its repository."
            raise LinkCodeError(message, "Choose Continue with another agent instead.") from error

    async def finished(self) -> None:
        if self._reader:
            await asyncio.shield(self._reader)

    async def send(self, prompt: Prompt) -> None:
        if obstacle := self._controls.obstacle():
            if self._is_busy:
                raise LinkCodeError(obstacle.message, obstacle.hint)
            self._report(obstacle)
            return
        model, effort = self._controls.model, self._controls.effort
        if not self._is_busy:
            self._ending = _COMPLETED
        self._session_id = self._session_id or (await self._server.call("/session", {}))["id"]
        self._report(events.HistoryNamed(self._session_id))
        images = [
            {"type": "file", "mime": it.media_type, "url": it.data_url} for it in prompt.images
        ]
        body: Json = {"agent": self._controls.agent} | ({"variant": effort} if effort else {})
        word, _, rest = prompt.text.partition(" ")
        if is_compaction(prompt, "OpenCode"):
            await self._server.call(f"/session/{self._session_id}/summarize", _model_field(model))
        elif word.startswith("/") and word[1:] in self._commands:
            if "!`" in rest:
                hint = "Put a space after the !, or send it without the slash command."
                raise LinkCodeError("OpenCode would run !`…` in a shell without asking.", hint)
            body |= {"command": word[1:], "arguments": rest, "model": model, "parts": images}
            await self._server.call(f"/session/{self._session_id}/command", body)
        else:
            body["model"] = _model_field(model)
            body["parts"] = [{"type": "text", "text": prompt.text}, *images]
            await self._server.call(f"/session/{self._session_id}/prompt_async", body)

    async def interrupt(self) -> None:
        self._ending = events.TurnEnded("interrupted")
        # An abort before OpenCode is busy would be lost, or end the turn without an event.
        if self._is_busy:
            await self.stop_task(self._session_id)

    async def title_for(self, conversation: str) -> str:
        """In a session of its own, without tools, which is then deleted."""
        if obstacle := self._controls.obstacle():
            raise LinkCodeError(obstacle.message, obstacle.hint)
        no_tools = [{"permission": "*", "pattern": "*", "action": "deny"}]
        session = await self._server.call("/session", {"title": "Title", "permission": no_tools})
        side = session["id"]
        self._side_sessions.add(side)
        body = {
            "system": TITLE_INSTRUCTIONS,
            "model": _model_field(self._controls.model),
            "parts": [{"type": "text", "text": conversation}],
        }
        try:
            reply = await self._server.call(f"/session/{side}/message", body)
        finally:
            await asyncio.shield(self._server.call(f"/session/{side}", method="DELETE"))
        return "".join(part["text"] for part in reply["parts"] if part["type"] == "text")

    async def stop_task(self, task_id: str) -> None:
        if task_id in self._background:
            self._background[task_id] = "stopped"
        await self._server.call(f"/session/{task_id}/abort", {})

    async def select(self, setting: Setting, value: str) -> None:
        self._controls.select(setting, value)
        self._announce()

    async def close(self) -> None:
        self._tasks.cancel()
        if self._reader:
            self._reader.cancel()
        await self._server.close()

    def _announce(self) -> None:
        self._report(self._controls.configured())
        provider = self._controls.model.partition("/")[0]
        self._report(events.AccountReported(self._payers.get(provider)))

    async def _read(self) -> None:
        try:
            async for event in self._server.events():
                self._listening.set()
                try:
                    self._handle(event["type"], event.get("properties") or {})
                except Exception:
                    log.exception("Could not handle %s", event.get("type"))
                    self._report(events.not_understood("OpenCode"))
        finally:
            self._listening.set()

    async def _serve_plugin(self) -> None:
        async for asked in self._server.plugins_requests():
            task_id = None if asked["sessionID"] == self._session_id else asked["sessionID"]
            self._tasks.start(self._approvals.custom_tool(asked, task_id))

    def _handle(self, kind: str, data: Json) -> None:
        session_id = data.get("sessionID")
        task_id = None if session_id == self._session_id else session_id
        match kind:
            case _ if session_id in self._side_sessions:
                pass
            case "session.updated" if not task_id:
                if not (title := data["info"]["title"]).startswith("New session - "):
                    self._report(events.TitleSuggested(title))
            case "message.part.delta" if stream := self._streams.get(data["partID"]):
                delta = events.TextDelta(data["partID"], stream, data["delta"])
                self._report(events.within(task_id, delta))
            case "message.updated":
                self._message(data["info"], task_id)
            case "message.part.updated" if task_id or (
                data["part"]["messageID"] not in self._cut_short
            ):
                self._part(data["part"], task_id)
            case "permission.asked":
                self._ask(data["id"], self._approvals.permission(data, task_id))
            case "question.asked":
                self._ask(data["id"], self._approvals.question(data, task_id))
            case "permission.replied" if task := self._asks.get(data["requestID"]):
                # Refusing one request makes OpenCode refuse the session's others too.
                task.cancel()
            case "session.error" if not task_id:
                self._failed(_failure(data.get("error") or {}), is_ours=bool(session_id))
            case "session.compacted" if not task_id and self._ending.outcome == "failed":
                # Compacting has mended the failure, which was an overflowing context.
                self._ending = _COMPLETED
            case "session.status" if not task_id:
                self._status(data["status"])
            case "session.error" if task_id in self._background:
                is_stopped = _failure(data.get("error") or {}).outcome == "interrupted"
                self._background[task_id] = "stopped" if is_stopped else "failed"
            case "session.status" if task_id and data["status"]["type"] == "idle":
                if ending := self._background.pop(task_id, None):
                    self._report(events.TaskChanged(task_id, ending))

    def _failed(self, ending: events.TurnEnded, *, is_ours: bool) -> None:
        # An error without a session, such as a plugin's or a skill's, ends no turn.
        if not is_ours:
            self._report(events.ItemReported(Notice(text=ending.message)))
        elif self._is_busy:
            self._ending = ending
        else:  # OpenCode never became busy, so it may send no idle status to end the turn.
            self._report(ending)

    def _ask(self, request_id: str, asking: Coroutine[Any, Any, None]) -> None:
        task = self._asks[request_id] = self._tasks.start(asking)
        task.add_done_callback(lambda _: self._asks.pop(request_id, None))

    def _message(self, info: Json, task_id: str | None) -> None:
        self._roles[info["id"]] = "summary" if info.get("summary") is True else info["role"]
        if info["role"] == "user":
            self._prompts.add(info["id"])
        self._approvals.agents[info["sessionID"]] = info["agent"]
        if not task_id and info.get("finish") and self._ending in (_COMPLETED, events.CUT_SHORT):
            self._ending = events.CUT_SHORT if info["finish"] == "length" else _COMPLETED
        if not task_id and (tokens := (info.get("tokens") or {}).get("total")):
            limit = self._controls.context_limit
            self._report(events.UsageReported(Usage(context_tokens=tokens, context_limit=limit)))

    def _part(self, part: Json, task_id: str | None) -> None:
        role = self._roles.get(part["messageID"], "assistant")
        if role == "summary" or (role == "user" and not task_id and part["type"] == "text"):
            return  # The thread's own prompts are shown as they are sent.
        if part["type"] in ("text", "reasoning"):
            self._streams[part["id"]] = "assistant" if part["type"] == "text" else "thinking"
        elif part["type"] == "tool":
            self._approvals.arguments[part["callID"]] = part["state"].get("input") or {}
        for event in events_of(part, role, self._launch.directory, task_id):
            self._report(event)
            if isinstance(event, events.TaskChanged) and event.in_background:
                self._background.setdefault(event.id, "done")

    def _status(self, status: Json) -> None:
        if status["type"] == "retry":
            text = f"{status['message'].rstrip('.')}. Retry {status['attempt']}."
            self._report(events.ItemReported(Notice(text=text), "retry"))
        elif status["type"] == "busy":
            if not self._is_busy:
                self._busy_since, self._is_busy = time.time(), True
                self._report(events.TurnStarted())
        elif self._is_busy:
            # An abort or a failure is followed by two idle statuses, and only the first counts.
            ending, self._ending = self._ending, _COMPLETED
            self._is_busy = False
            self._cut_short = set(self._roles) if ending.outcome == "interrupted" else set()
            self._tasks.start(self._look_for_other_writers(self._busy_since))
            for kept in (self._roles, self._streams, self._approvals.arguments):
                kept.clear()
            self._report(ending)
            self._tasks.start(self._read_cost())

    async def _look_for_other_writers(self, since: float) -> None:
        """Only this server's own prompts reach its events, but all of them reach the database."""
        with contextlib.suppress(LinkCodeError):
            stored = await asyncio.to_thread(self._history.prompts_since, self._session_id, since)
            if stored - self._prompts:
                self._report(events.ItemReported(_OTHER_WRITER))

    async def _read_cost(self) -> None:
        with contextlib.suppress(LinkCodeError):
            session = await self._server.call(f"/session/{self._session_id}")
            self._report(events.UsageReported(Usage(cost_usd=session.get("cost"))))


def _model_field(model: str) -> Json:
    return dict(zip(("providerID", "modelID"), model.split("/", 1), strict=True))


def _failure(error: Json) -> events.TurnEnded:
    if (name := error.get("name", "OpenCode's turn failed.")) == "MessageAbortedError":
        return events.TurnEnded("interrupted")
    if name == "MessageOutputLengthError":
        return events.CUT_SHORT
    details = error.get("data") or {}
    status = 401 if name == "ProviderAuthError" else details.get("statusCode")
    return events.failure("OpenCode", details.get("message") or name, status)
