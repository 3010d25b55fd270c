"""One conversation with a running `codex app-server`."""

import asyncio
import contextlib
import logging
from typing import Any

from linkcode_tui.agents import events
from linkcode_tui.agents.base import COMPACT, Launch, Listener, Prompt, is_compaction
from linkcode_tui.agents.codex.account import payer_of, warnings_in
from linkcode_tui.agents.codex.approvals import Approvals
from linkcode_tui.agents.codex.commands import Commands
from linkcode_tui.agents.codex.controls import Controls
from linkcode_tui.agents.codex.items import events_of
from linkcode_tui.agents.codex.server import initialize
from linkcode_tui.agents.codex.titler import Titler
from linkcode_tui.agents.gate import Gate
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.agent_tools import SERVER
from linkcode_tui.model.conversation.items import Notice, Todo, TodoList, TodoStatus
from linkcode_tui.model.conversation.tasks import TaskStatus
from linkcode_tui.model.errors import (
    HistoryMissing,
    LinkCodeError,
    NeedsInterrupt,
    OpenElsewhere,
    Rejected,
)
from linkcode_tui.model.thread.selection import Offer, Setting
from linkcode_tui.model.thread.summary import Usage
from linkcode_tui.wire.jobs import BackgroundJobs
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.rpc import Peer, RpcError

_STEPS: dict[str, TodoStatus] = {"inProgress": "in_progress", "completed": "completed"}
_TASK_ENDS: dict[str, TaskStatus] = {"completed": "done", "failed": "failed"}

log = logging.getLogger(__name__)


class CodexConnection:
    def __init__(self, process: AgentProcess, launch: Launch, listener: Listener) -> None:
        self._launch = launch
        self._report = listener.report
        self._peer = Peer(process.write, self._requested, self._notified)
        self._reader = asyncio.create_task(self._peer.run(process.messages()))
        gate = Gate(listener)
        self._controls = Controls(self._peer, gate)
        self._approvals = Approvals(launch.directory, gate)
        self._titler = Titler(self._peer, launch.directory)
        self._tasks = BackgroundJobs()
        self._thread_id = ""
        self._turns: dict[str, str] = {}
        """The running turn of this thread and of each subagent's."""
        self._subagents: set[str] = set()
        self._commands = Commands(self._peer, launch.directory, listener.report)
        self._sending = asyncio.Lock()
        self._refusal: events.TurnEnded | None = None
        self._is_interrupting = False

    async def open(self) -> None:
        launch, call = self._launch, self._peer.call
        await initialize(self._peer)
        await self._controls.read_configuration(launch.directory)
        if launch.api_key:
            await call("account/login/start", {"type": "apiKey", "apiKey": launch.api_key})
        account = await call("account/read", {})
        if account.get("requiresOpenaiAuth") and not account.get("account"):
            raise LinkCodeError("Codex could not sign in: it has no login.", events.SIGN_IN_HINT)
        self._report(events.AccountReported(payer_of(account, self._controls.config)))
        await self._controls.read_models()
        opening = {
            "cwd": launch.directory,
            "model": launch.selection.model,
            **self._controls.opening(),
        }
        program, *arguments = launch.tools_command
        server = {"command": program, "args": arguments, "default_tools_approval_mode": "approve"}
        opening["config"] = {f"mcp_servers.{SERVER}": server}
        if launch.history_id:
            opening |= {"threadId": launch.history_id, "excludeTurns": True}
        if launch.fork_at:
            opening["lastTurnId"] = launch.fork_at
        if launch.fork:
            verb = "fork"
        elif launch.history_id:
            verb = "resume"
        else:
            verb = "start"
        try:
            reply = await call(f"thread/{verb}", opening)
        except RpcError as error:
            if "active writer" in str(error):
                raise OpenElsewhere(
                    "Another Codex has this conversation open.", "Fork it."
                ) from error
            if launch.history_id and ("no rollout" in str(error) or "not found" in str(error)):
                raise HistoryMissing("Codex no longer has this conversation.") from error
            raise
        self._thread_id = reply["thread"]["id"]
        # Codex stores a fork at once, but a new thread only with its first message.
        if launch.fork:
            self._report(events.HistoryNamed(self._thread_id))
        self._controls.opened(reply)
        # A resumed thread would otherwise keep the mode that it was left in.
        await self.select("policy", "ask")
        self._tasks.start(self._list_skills())

    async def finished(self) -> None:
        await asyncio.shield(self._reader)

    async def send(self, prompt: Prompt) -> None:
        """During a turn, starting one steers it."""
        content = [{"type": "text", "text": prompt.text}]
        content += [{"type": "image", "url": image.data_url} for image in prompt.images]
        thread = {"threadId": self._thread_id}
        async with self._sending:
            self._is_interrupting = False
            try:
                if is_compaction(prompt, "Codex"):
                    await self._peer.call("thread/compact/start", thread)
                else:
                    started = await self._peer.call("turn/start", {**thread, "input": content})
                    self._turns.setdefault(self._thread_id, started["turn"]["id"])
            except RpcError as error:
                raise LinkCodeError(f"Codex refused the message: {error}.") from error
        self._report(events.HistoryNamed(self._thread_id))

    async def interrupt(self) -> None:
        async with self._sending:
            self._is_interrupting = True
            await asyncio.gather(*map(self._stop_turn, {self._thread_id, *self._turns}))

    async def title_for(self, conversation: str) -> str:
        return await self._titler.title_for(
            conversation, self._controls.configured().in_force.model
        )

    async def stop_task(self, task_id: str) -> None:
        if task_id in self._commands.in_background:
            await self._commands.stop(task_id)
        else:
            await self._stop_turn(task_id)

    async def _stop_turn(self, thread_id: str) -> None:
        self._commands.mark_turn_interrupted(thread_id)
        with contextlib.suppress(RpcError):  # The turn may have ended meanwhile.
            if turn_id := self._turns.get(thread_id):
                await self._peer.call("turn/interrupt", {"threadId": thread_id, "turnId": turn_id})
        await self._commands.stop_those_of_the_turn(thread_id)

    async def select(self, setting: Setting, value: str) -> None:
        leaves_bypass = self._controls.leaves_bypass(setting, value)
        if leaves_bypass and self._thread_id in self._turns:
            raise NeedsInterrupt("Codex cannot leave Bypass while it works.", "Interrupt it first.")
        try:
            await self._controls.select(self._thread_id, setting, value)
        except RpcError as error:
            raise Rejected(f"Codex refused {value}: {error}.") from error
        if setting == "policy":
            for subagent in list(self._subagents):
                with contextlib.suppress(RpcError):  # It may have been closed.
                    await self._controls.apply_to_subagent(subagent)
        if leaves_bypass:
            await self._end_bypass()
        self._report(self._controls.configured())

    async def _end_bypass(self) -> None:
        """A turn keeps the sandbox that it began with, and so does a command."""
        if self._turns:
            await asyncio.gather(*map(self._stop_turn, list(self._turns)))
            text = "Subagents cannot leave Bypass while they work, so they were stopped."
            self._report(events.ItemReported(Notice(text=text)))
        if self._commands.in_background:
            text = "Background commands that began under Bypass go on outside the sandbox."
            self._report(events.ItemReported(Notice(text=text, hint="Stop them under Agents.")))

    async def close(self) -> None:
        self._tasks.cancel()
        self._peer.handlers.cancel()
        self._reader.cancel()

    async def _list_skills(self) -> None:
        with contextlib.suppress(RpcError, LinkCodeError):
            listing = await self._peer.call("skills/list", {"cwds": [self._launch.directory]})
            skills = (
                Offer(id=f"${skill['name']}", label="", description=skill["description"])
                for place in listing["data"]
                for skill in place["skills"]
                if skill["enabled"]
            )
            self._report(events.CommandsListed((COMPACT, *skills)))

    def _task_of(self, parameters: Json) -> str | None:
        """Subagents share the pipe, and differ only in their thread's id."""
        thread_id = parameters.get("threadId")
        return None if thread_id == self._thread_id else thread_id

    async def _requested(self, method: str, parameters: Json) -> Any:
        return await self._approvals.answer(method, parameters, self._task_of(parameters))

    def _notified(self, method: str, parameters: Json) -> None:
        try:
            if self._thread_id and not self._titler.takes(method, parameters):
                self._handle(method, parameters, self._task_of(parameters))
        except Exception:
            log.exception("Could not handle %s", method)
            self._report(events.not_understood("Codex"))

    def _handle(self, method: str, data: Json, task_id: str | None) -> None:
        def show(event: events.TextDelta | events.ItemReported) -> None:
            self._report(events.within(task_id, event))

        match method:
            case "item/agentMessage/delta":
                show(events.TextDelta(data["itemId"], "assistant", data["delta"]))
            case "item/reasoning/summaryTextDelta":
                show(events.TextDelta(data["itemId"], "thinking", data["delta"]))
            case "item/started" | "item/completed":
                self._item(data, task_id, is_open=method == "item/started")
            case "item/commandExecution/outputDelta":
                self._commands.printed(data["itemId"], data["delta"])
            case "account/rateLimits/updated":
                for warning in warnings_in(data["rateLimits"]):
                    self._report(warning)
            case "turn/plan/updated":
                steps = (
                    Todo(text=s["step"], status=_STEPS.get(s["status"], "pending"))
                    for s in data["plan"]
                )
                show(events.ItemReported(TodoList(entries=tuple(steps)), f"plan-{data['turnId']}"))
            case "thread/tokenUsage/updated" if not task_id:
                usage = data["tokenUsage"]
                tokens, limit = usage["last"]["totalTokens"], usage.get("modelContextWindow")
                self._report(
                    events.UsageReported(Usage(context_tokens=tokens, context_limit=limit))
                )
            case "error" if data["willRetry"]:
                if (ending := _failure(data["error"])).outcome == "signed_out":
                    self._refusal = ending
                    self._tasks.start(self.interrupt())
                else:
                    show(events.ItemReported(Notice(text=data["error"]["message"]), "retry"))
            case "turn/started":
                self._turns[data["threadId"]] = data["turn"]["id"]
                self._commands.interrupted.discard(data["threadId"])
                if task_id:
                    self._subagents.add(task_id)
                running = events.TaskChanged(task_id or "", "running", in_background=True)
                self._report(running if task_id else events.TurnStarted())
                # Codex refuses to interrupt a subagent's turn before it has started.
                if task_id and self._is_interrupting:
                    self._tasks.start(self._stop_turn(data["threadId"]))
            case "turn/completed":
                self._turns.pop(data["threadId"], None)
                self._commands.turn_ended(data["threadId"])
                self._turn_ended(data["turn"], task_id)
            case "model/rerouted":
                text = f"Codex answers with {data['toModel']} instead of {data['fromModel']}."
                show(events.ItemReported(Notice(text=text), "rerouted"))
            case "serverRequest/resolved":
                self._peer.abandon(data["requestId"])

    def _item(self, data: Json, task_id: str | None, *, is_open: bool) -> None:
        raw = data["item"]
        if raw["type"] == "commandExecution":
            if is_open:
                self._commands.started(raw, data["threadId"], task_id)
                if data["threadId"] in self._commands.interrupted:
                    self._tasks.start(self._commands.stop_those_of_the_turn(data["threadId"]))
                elif data["threadId"] not in self._turns:
                    self._commands.turn_ended(data["threadId"])
            else:
                self._commands.ended(raw, task_id)
            return
        if raw["type"] == "fileChange" and is_open:
            self._approvals.edits[raw["id"]] = raw
        else:
            self._approvals.edits.pop(raw["id"], None)
        # The thread's own prompts were already shown when they were sent.
        if raw["type"] != "userMessage" or task_id:
            for event in events_of(raw, self._launch.directory, task_id):
                self._report(event)

    def _turn_ended(self, turn: Json, task_id: str | None) -> None:
        if task_id:
            self._report(events.TaskChanged(task_id, _TASK_ENDS.get(turn["status"], "stopped")))
            return
        self._is_interrupting = False
        if refusal := self._refusal:
            self._refusal = None
            self._report(refusal)
        elif turn["status"] == "failed":
            self._report(_failure(turn.get("error") or {}))
        else:
            self._report(
                events.TurnEnded("completed" if turn["status"] == "completed" else "interrupted")
            )


def _failure(error: Json) -> events.TurnEnded:
    """The set of causes is open, and so is the shape of their details."""
    status = None
    match error.get("codexErrorInfo"):
        case "unauthorized":
            status = 401
        case str(cause) if cause.endswith("LimitExceeded"):
            status = 429
        case dict(causes):
            details = (found for found in causes.values() if isinstance(found, dict))
            status = next(details, {}).get("httpStatusCode")
    return events.failure("Codex", error.get("message") or "Codex's turn failed.", status)
