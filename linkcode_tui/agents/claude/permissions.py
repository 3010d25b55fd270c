"""Claude Code's permission requests, held to what each policy promises."""

import asyncio
import re

from claude_agent_sdk import (
    HookContext,
    HookInput,
    HookJSONOutput,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    PermissionUpdate,
    ToolPermissionContext,
)

from linkcode_tui.agents.claude.client import Client
from linkcode_tui.agents.claude.controls import Controls
from linkcode_tui.agents.claude.transcript import Transcript
from linkcode_tui.agents.gate import Gate, refusal
from linkcode_tui.agents.tools import command_request, question_request, run_in
from linkcode_tui.model.agent_tools import is_our_tool
from linkcode_tui.model.approvals.requests import (
    Choice,
    Question,
    Request,
)
from linkcode_tui.model.text import path_within
from linkcode_tui.wire.lines import Json

RULE_IN_PLAN_MODE = "Your own rules allow this, but Plan mode is read-only."

# An empty input means unchanged. Without it the SDK would send back our copy of the input, in which
# keys are redacted.
_ALLOW_AS_ASKED = PermissionResultAllow(updated_input={})
_BASH_RULE = re.compile(r"Bash(?:$|\(([^\s:*)]*))")
_PLAN_CHOICES = (
    Choice(decision="allow", label="Approve, and ask before each edit"),
    Choice(decision="accept-edits", label="Approve, and accept edits"),
    Choice(decision="deny", label="Keep planning"),
    Choice(decision="deny", label="Keep planning and say why", takes_message=True),
)


class Permissions:
    """Answers Claude Code's requests to use a tool, by the policy or by asking the user."""

    def __init__(
        self, client: Client, controls: Controls, gate: Gate, transcript: Transcript, directory: str
    ) -> None:
        self._client = client
        self._controls = controls
        self._gate = gate
        self._transcript = transcript
        self._directory = directory
        self._moved: dict[str | None, str] = {}
        """Where the shell is for each command, which only the hook is told. `cd` goes unasked."""

    async def decide(
        self, tool: str, arguments: Json, context: ToolPermissionContext
    ) -> PermissionResult:
        """The plan file and commands known to be read-only never get here."""
        # In Plan mode Claude Code asks about our tools, although a rule allows them.
        if is_our_tool(tool):
            return _ALLOW_AS_ASKED
        action = self._transcript.tools[tool].action
        if context.decision_reason == RULE_IN_PLAN_MODE:
            action = "other"
        request = (await self._request(tool, arguments, context)).but(
            call_id=context.tool_use_id or "",
            task_id=self._transcript.task_calls.get(context.agent_id or ""),
        )
        if place := self._moved.pop(request.call_id, None):
            request = run_in(place, request, self._directory)
        edits = [self._transcript.tools.target(tool, arguments)] if _is_routine(context) else []
        answer = await self._gate.ask(request, action, edits=edits)
        if answer.decision == "deny":
            self._transcript.denied.add(request.call_id)
            return PermissionResultDeny(message=refusal(answer))
        if request.kind == "plan":
            self._controls.accepts_edits = answer.decision == "accept-edits"
            leave = PermissionUpdate(type="setMode", mode="default", destination="session")
            return PermissionResultAllow(updated_permissions=[leave])
        if request.kind == "question":
            asked = (question.text for question in request.questions)
            answers = dict(zip(asked, answer.replies, strict=True))
            return PermissionResultAllow(updated_input={**arguments, "answers": answers})
        return _ALLOW_AS_ASKED

    async def before_command(
        self, hook: HookInput, call_id: str | None, context: HookContext
    ) -> HookJSONOutput:
        """In Plan mode, stop an allow rule or the sandbox from running a command unasked."""
        if hook["cwd"] != self._directory:
            self._moved[call_id] = path_within(hook["cwd"], self._directory)
        if hook["hook_event_name"] != "PreToolUse" or self._controls.policy != "plan":
            return {}
        settings = (await self._client.control("get_settings")).get("effective", {})
        command = hook["tool_input"].get("command", "")
        rules = settings.get("permissions", {}).get("allow", ())
        programs = [rule[1] or "" for text in rules if (rule := _BASH_RULE.match(text))]
        if settings.get("sandbox", {}).get("enabled") or any(name in command for name in programs):
            return {
                "hookSpecificOutput": {
                    "hookEventName": "PreToolUse",
                    "permissionDecision": "ask",
                    "permissionDecisionReason": RULE_IN_PLAN_MODE,
                }
            }
        return {}

    async def _request(self, tool: str, arguments: Json, context: ToolPermissionContext) -> Request:
        if tool == "AskUserQuestion":
            return _questions(arguments)
        if tool == "ExitPlanMode":
            plan = arguments.get("plan") or "Claude Code wants to leave Plan mode without a plan."
            title = "Approve this plan?"
            return Request(
                kind="plan", title=title, summary=plan, detail=plan, choices=_PLAN_CHOICES
            )

        request = await asyncio.to_thread(self._transcript.tools.request, tool, arguments)
        if request.command and arguments.get("dangerouslyDisableSandbox"):
            request = command_request(request.command, "Run outside the sandbox")
            return request.but(reason="It would run outside the sandbox.")
        reason = (context.decision_reason or "").removeprefix("This command requires approval")
        return request.but(reason=reason)


def _is_routine(context: ToolPermissionContext) -> bool:
    """Whether only the mode is in the way: no ask rule, sensitive file or outside path."""
    suggested = [suggestion.type for suggestion in context.suggestions]
    return suggested == ["setMode"] and not context.decision_reason and not context.blocked_path


def _questions(arguments: Json) -> Request:
    return question_request(
        Question(
            text=asked["question"],
            options=asked.get("options", ()),
            multiple=bool(asked.get("multiSelect")),
        )
        for asked in arguments["questions"]
    )
