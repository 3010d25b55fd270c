"""One conversation with a running Claude Code."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from typing import Any, Literal

from claude_agent_sdk import (
    AssistantMessage,
    ClaudeAgentOptions,
    ConversationResetMessage,
    HookMatcher,
    Message,
    RateLimitEvent,
    ResultMessage,
    StreamEvent,
    SystemMessage,
    UserMessage,
)

from linkcode_tui.agents import events
from linkcode_tui.agents.base import Launch, Listener, Prompt
from linkcode_tui.agents.claude import account, guards, quota
from linkcode_tui.agents.claude.client import Client, ProcessTransport
from linkcode_tui.agents.claude.controls import Controls
from linkcode_tui.agents.claude.permissions import Permissions
from linkcode_tui.agents.claude.schedules import Schedules, keep_in_conversation
from linkcode_tui.agents.claude.transcript import Transcript
from linkcode_tui.agents.gate import Gate
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.model.conversation.items import Notice
from linkcode_tui.model.errors import HistoryMissing, Rejected
from linkcode_tui.model.thread.selection import Offer, Setting
from linkcode_tui.model.thread.summary import Usage
from linkcode_tui.wire.jobs import BackgroundJobs
from linkcode_tui.wire.lines import Json

READ_BACK_SECONDS = 5

_COMPLETED = events.TurnEnded("completed")
_ERROR_STATUSES = {"authentication_failed": 401, "billing_error": 402, "rate_limit": 429}
_RETRY_CAUSES = {
    None: "Cannot reach the API",
    429: "The API's rate limit was reached",
    529: "The API is overloaded",
}

log = logging.getLogger(__name__)


class ClaudeConnection:
    def __init__(self, process: AgentProcess, launch: Launch, listener: Listener) -> None:
        self._process = process
        self._report = listener.report
        self._launch = launch
        self._schedules = schedules = Schedules(listener.report, launch)
        self._client = client = Client(transport=ProcessTransport(process, schedules.overhear))
        self._transcript = Transcript(launch.directory, listener.report, launch.todos)
        gate = Gate(listener)
        self._controls = Controls(client, listener.report, gate)
        permissions = Permissions(client, self._controls, gate, self._transcript, launch.directory)
        hooks: dict[Any, list[HookMatcher]] = {
            "PreToolUse": [
                HookMatcher("Bash|Monitor", [permissions.before_command]),
                HookMatcher("Agent|Task", [guards.before_subagent]),
                HookMatcher("CronCreate", [keep_in_conversation]),
            ],
            "WorktreeCreate": [HookMatcher(None, [guards.before_worktree])],
            "PostToolUse": [
                HookMatcher("CronCreate|CronDelete|ScheduleWakeup", [schedules.after_tool])
            ],
            "UserPromptSubmit": [HookMatcher(None, [schedules.before_prompt])],
            "Stop": [HookMatcher(None, [schedules.after_turn])],
        }
        client.options = ClaudeAgentOptions(
            can_use_tool=permissions.decide,
            hooks=hooks,
            forward_subagent_text=True,
        )
        self._tasks = BackgroundJobs()
        self._reader: asyncio.Task[None] | None = None
        self._ending = _COMPLETED
        self._key_is_fixed = False
        self._is_key_withheld = False
        self._retry_runs = 0
        self._prompts_in_turn = 0
        self._activity: Literal["idle", "unknown", "blocked", "turn"] = "idle"
        """Whether it runs for a turn, or only for a scheduled prompt that is blocked."""
        self._sent_command = False

    async def open(self) -> None:
        try:
            await self._client.connect()
        except Exception as error:
            await self._process.end()  # Only then has all of its stderr arrived.
            if "No conversation found" in self._process.stderr:
                raise HistoryMissing("Claude Code no longer has this conversation.") from error
            if "root/sudo" in self._process.stderr:
                raise Rejected("Claude Code does not allow Bypass permissions as root.") from error
            raise
        # Control requests stall behind unread messages, so reading never pauses.
        self._reader = asyncio.create_task(self._read())
        info = await self._client.get_server_info() or {}
        self._key_is_fixed = info.get("account", {}).get("apiKeySource") == account.KEY
        await self._controls.open(info)
        launch = self._launch
        guards.require_hooks(info, self._controls.settings, launch.variables)
        self._report(events.AccountReported(account.label_of(info.get("account", {}))))
        withheld = await asyncio.to_thread(account.withholding, launch.variables, launch.directory)
        self._is_key_withheld = bool(withheld)
        await self._schedules.open(info)
        commands = (
            Offer(id=f"/{c['name']}", label=c.get("argumentHint", ""), description=c["description"])
            for c in info.get("commands", ())
        )
        self._report(events.CommandsListed(tuple(commands)))
        self._tasks.start(self._measure_context())

    async def finished(self) -> None:
        if self._reader:
            await asyncio.shield(self._reader)

    async def send(self, prompt: Prompt) -> None:
        async def with_images() -> AsyncIterator[Json]:
            content: list[Json] = [
                {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}
                for kind, data in prompt.images
            ]
            content.append({"type": "text", "text": prompt.text})
            yield {"type": "user", "message": {"role": "user", "content": content}}

        self._prompts_in_turn += 1
        self._sent_command |= prompt.text.lstrip().startswith("/")
        await self._client.query(with_images() if prompt.images else prompt.text)

    async def title_for(self, conversation: str) -> str:
        reply = await self._client.control(
            "generate_session_title", description=conversation, persist=False
        )
        return reply.get("title") or ""

    async def stop_task(self, task_id: str) -> None:
        self._schedules.stop(task_id)
        for own_id, call_id in list(self._transcript.task_calls.items()):
            if call_id == task_id:
                await self._client.stop_task(own_id)

    async def interrupt(self) -> None:
        # A steering message is already in the conversation, so it must still reach the model.
        await self._client.control("interrupt", cancel_queued=self._prompts_in_turn < 2)

    async def select(self, setting: Setting, value: str) -> None:
        await self._controls.select(setting, value)

    async def close(self) -> None:
        self._tasks.cancel()
        await self._client.disconnect()

    async def _read(self) -> None:
        async for message in self._client.messages():
            try:
                self._handle(message)
            except Exception:
                log.exception("Could not handle a %s", type(message).__name__)
                self._report(events.not_understood("Claude Code"))
            if isinstance(message, ResultMessage) and self._sent_command:
                # It may have changed the model or effort, which must show when the turn ends.
                self._sent_command = self._prompts_in_turn > 1
                with contextlib.suppress(Exception):  # The process may end first.
                    await asyncio.wait_for(self._controls.refresh(), READ_BACK_SECONDS)

    def _handle(self, message: Message) -> None:
        match message:
            case StreamEvent(parent_tool_use_id=None):
                self._transcript.streamed(message.event)
            case AssistantMessage(error=str(error), parent_tool_use_id=None):
                text = " ".join(getattr(block, "text", "") for block in message.content)
                self._failed(error, text)
            case AssistantMessage():
                self._transcript.assistant(map(vars, message.content), message.parent_tool_use_id)
                self._count_context(message)
            case UserMessage(content=list(blocks)):
                task_id = message.parent_tool_use_id
                self._transcript.results(map(vars, blocks), message.tool_use_result, task_id)
            case SystemMessage():
                self._system(message.data)
            case ResultMessage():
                self._result(message)
            case RateLimitEvent():
                if warning := quota.warning_in(message.rate_limit_info.raw):
                    self._report(warning)
            case ConversationResetMessage():
                notice = Notice(kind="compaction", text="Context cleared")
                self._report(events.ItemReported(notice))

    def _count_context(self, message: AssistantMessage) -> None:
        """Keeps the figure moving during a long turn."""
        counts = (message.usage or {}).items()
        tokens = sum(count or 0 for name, count in counts if name.endswith("input_tokens"))
        if tokens and not message.parent_tool_use_id:
            self._report(events.UsageReported(Usage(context_tokens=tokens)))

    def _system(self, data: Json) -> None:
        match data:
            case {"subtype": "init", "session_id": history_id}:
                if self._schedules.was_blocked:
                    self._schedules.was_blocked = False
                    if self._activity == "unknown":
                        self._activity = "blocked"
                elif self._activity != "idle":
                    self._begin_turn()
                self._report(events.HistoryNamed(history_id))
                if notice := guards.out_of_sight(data.get("cwd", ""), self._launch.directory):
                    self._report(events.ItemReported(notice, key="out-of-sight"))
            case {"subtype": "session_state_changed", "state": "running"}:
                if self._activity == "idle":
                    self._activity = "unknown"
            case {"subtype": "session_state_changed", "state": "idle"} if (
                self._activity == "blocked"
            ):
                self._activity = "idle"  # A prompt sent meanwhile has its turn still to come.
            case {"subtype": "session_state_changed", "state": "idle"}:
                ending, self._ending = self._ending, _COMPLETED
                self._prompts_in_turn = 0
                self._activity = "idle"
                self._report(ending)
            case {"subtype": "status", "permissionMode": str(mode)}:
                self._controls.mode_changed(mode)
            case {"subtype": "compact_boundary"}:
                notice = Notice(kind="compaction", text="Context compacted")
                self._report(events.ItemReported(notice))
            case {"subtype": "permission_denied", "tool_use_id": call_id}:
                self._transcript.denied.add(call_id)
            case {"subtype": "api_retry"}:
                self._retrying(data)
            case {"subtype": "task_started", "task_id": own_id}:
                is_command = data.get("task_type") == "local_bash"
                is_foreground_command = is_command and not data.get("is_backgrounded")
                call_id = self._transcript.task_calls[own_id] = data.get("tool_use_id") or own_id
                if not is_foreground_command:
                    is_workflow = data.get("task_type") == "local_workflow"
                    background = bool(data.get("is_backgrounded", is_workflow))
                    self._transcript.task_began(call_id, data["description"], background)
            case {"subtype": "task_notification", "task_id": own_id, "status": status}:
                call_id = self._transcript.task_calls.get(own_id) or own_id
                self._transcript.task_ended(
                    call_id, status, data["summary"], data.get("output_file")
                )

    def _begin_turn(self) -> None:
        """A steering message that follows an interrupt is part of the same turn."""
        if self._activity != "turn":
            self._activity = "turn"
            self._report(events.TurnStarted())

    def _retrying(self, data: Json) -> None:
        attempt, status = data["attempt"], data.get("error_status")
        if status == 401:
            # A login's first retry renews its token, but a key stays wrong.
            if self._key_is_fixed or attempt > 1:
                self._failed("authentication_failed", "The API refused the credentials (401).")
                self._tasks.start(self.interrupt())
            return
        if attempt == 1:
            self._retry_runs += 1
        cause = _RETRY_CAUSES.get(status, f"The API answered with error {status}")
        delay = max(1, round(data["retry_delay_ms"] / 1000))
        text = f"{cause}. Retry {attempt} of {data['max_retries']} in {delay} s."
        self._report(events.ItemReported(Notice(text=text), key=f"retry-{self._retry_runs}"))

    def _failed(self, error: str, text: str) -> None:
        if error == "authentication_failed":
            # The rest of the text advises /login, a command that LinkCode does not have.
            text = text.partition(" · ")[0]
            if self._is_key_withheld:
                text = f"{text.rstrip('.')}, and {account.KEY} is not approved in claude"
        self._ending = events.failure("Claude Code", text, _ERROR_STATUSES.get(error))

    def _result(self, result: ResultMessage) -> None:
        self._report(events.HistoryNamed(result.session_id))
        self._report(events.UsageReported(Usage(cost_usd=result.total_cost_usd)))
        self._tasks.start(self._read_back())
        if not result.is_error:
            self._ending = _COMPLETED
        elif self._ending is _COMPLETED:
            if (result.terminal_reason or "").startswith("aborted"):
                self._ending = events.TurnEnded("interrupted")
            else:
                self._failed("", " ".join(result.errors or [result.result or result.subtype]))

    async def _measure_context(self) -> None:
        with contextlib.suppress(Exception):  # The process may end first.
            # Anything but the summary costs dozens of API calls.
            context = await self._client.control("get_context_usage", detail="summary")
            usage = Usage(context_tokens=context["totalTokens"], context_limit=context["maxTokens"])
            self._report(events.UsageReported(usage))

    async def _read_back(self) -> None:
        """A turn changes the context, and a skill may change the model or effort."""
        await self._measure_context()
        with contextlib.suppress(Exception):
            await self._controls.refresh()
