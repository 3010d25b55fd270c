"""Claude Code's permission requests, held to what each policy promises."""

import asyncio
import re
from urllib.parse import urlsplit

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

from linkcode_tui.agents.base import Listener
from linkcode_tui.agents.claude import tools
from linkcode_tui.agents.claude.client import Client
from linkcode_tui.agents.claude.controls import Controls
from linkcode_tui.model.requests import (
    ALLOW_ONCE,
    DENY,
    DENY_AND_EXPLAIN,
    Access,
    Answer,
    Choice,
    Option,
    Question,
    Request,
)
from linkcode_tui.model.text import path_within
from linkcode_tui.wire.lines import Json

PLAN_IS_READ_ONLY = "Plan mode is read-only, and this could change something. Put it in the plan."
RULE_IN_PLAN_MODE = "Your own rules allow this, but Plan mode is read-only."

_BASH_RULE = re.compile(r"Bash(?:$|\(([^\s:*)]*))")
_PLAN_CHOICES = (
    Choice(decision="allow", label="Approve, and ask before each edit"),
    Choice(decision="accept-edits", label="Approve, and accept edits"),
    Choice(decision="deny", label="Keep planning"),
    Choice(decision="deny", label="Keep planning and say why", takes_message=True),
)


class Permissions:
    def __init__(
        self,
        directory: str,
        client: Client,
        controls: Controls,
        listener: Listener,
        denied: set[str],
    ) -> None:
        self._directory = directory
        self._client = client
        self._controls = controls
        self._listener = listener
        self._denied = denied

    async def decide(
        self, tool: str, arguments: Json, context: ToolPermissionContext
    ) -> PermissionResult:
        policy, action = self._controls.policy, tools.action_of(tool)
        # The plan file and commands known to be read-only never get here.
        writes = action in ("edit", "run") and context.decision_reason != RULE_IN_PLAN_MODE
        if policy == "plan" and writes:
            return self._deny(context, PLAN_IS_READ_ONLY)
        if policy == "accept-edits" and action == "edit" and _is_routine(context):
            return PermissionResultAllow()

        request = await self._request(tool, arguments, context)
        if policy == "plan" and action not in ("read", "search", "fetch"):
            request = request.but(access=None)
        request = request.but(call_id=context.tool_use_id or "")
        answer = await self._ask(request, unless_planning=writes)
        if answer is None:
            return self._deny(context, PLAN_IS_READ_ONLY)
        if answer.decision == "deny":
            said = f": {answer.message}" if answer.message else "."
            return self._deny(context, f"The user said no{said}")
        if request.kind == "plan":
            self._controls.accepts_edits = answer.decision == "accept-edits"
            leave = PermissionUpdate(type="setMode", mode="default", destination="session")
            return PermissionResultAllow(updated_permissions=[leave])
        if request.kind == "question":
            asked = (question.text for question in request.questions)
            answers = dict(zip(asked, answer.replies, strict=True))
            return PermissionResultAllow(updated_input={**arguments, "answers": answers})
        return PermissionResultAllow()

    async def before_command(
        self, hook: HookInput, call_id: str | None, context: HookContext
    ) -> HookJSONOutput:
        """In Plan mode, stop an allow rule or the sandbox from running a command unasked."""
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

    async def _ask(self, request: Request, *, unless_planning: bool) -> Answer | None:
        """None if the user switches to Plan mode instead of answering."""
        if not unless_planning:
            return await self._listener.ask(request)
        asked = asyncio.create_task(self._listener.ask(request))
        planning = asyncio.create_task(self._controls.planning.wait())
        try:
            await asyncio.wait([asked, planning], return_when=asyncio.FIRST_COMPLETED)
            return None if planning.done() else asked.result()
        finally:
            asked.cancel()
            planning.cancel()

    def _deny(self, context: ToolPermissionContext, message: str) -> PermissionResultDeny:
        self._denied.add(context.tool_use_id or "")
        return PermissionResultDeny(message=message)

    async def _request(self, tool: str, arguments: Json, context: ToolPermissionContext) -> Request:
        if tool == "AskUserQuestion":
            return _questions(arguments)
        if tool == "ExitPlanMode":
            plan = arguments.get("plan") or "Claude Code wants to leave Plan mode without a plan."
            title = "Approve this plan?"
            return Request(
                kind="plan", title=title, summary=plan, detail=plan, choices=_PLAN_CHOICES
            )

        label, target = tools.label_of(tool), tools.target_of(tool, arguments)
        request = Request(
            title=f"Allow {label}?",
            summary=f"{label} {target or tools.as_text(arguments)}".strip(),
            detail=tools.as_text(arguments),
            reason=(context.decision_reason or "").removeprefix("This command requires approval"),
            choices=(ALLOW_ONCE, DENY, DENY_AND_EXPLAIN),
            access=Access(tool=label, subject=target),
        )
        match tools.action_of(tool):
            case "run" if target:
                access = Access(tool=tool, subject=target, is_command=True)
                if arguments.get("dangerouslyDisableSandbox"):
                    access = access.but(tool=f"{tool} outside the sandbox")
                    request = request.but(reason="It would run outside the sandbox.")
                return request.but(
                    title="Run this command?",
                    summary=target,
                    command=target,
                    detail="",
                    access=access,
                )
            case "edit":
                path = path_within(target, self._directory)
                access = Access(tool="edits to", subject=target)
                if _is_routine(context):
                    access = Access(tool="edits to project files")
                request = request.but(
                    title="Make this edit?", summary=f"{label} {path}", access=access
                )
                diff = await asyncio.to_thread(tools.preview_edit, tool, arguments, self._directory)
                return request.but(diffs=(diff,), detail="") if diff else request
            case "fetch" if host := urlsplit(target).hostname:
                return request.but(access=Access(tool="fetching from", subject=host))
            case "search" if folder := arguments.get("path"):
                return request.but(access=Access(tool="searching in", subject=folder))
            case "other" | "run" if "command" in arguments or not target:
                # A tool that is not ours to read is allowed whole; a command within it is not.
                subject = str(arguments.get("command", ""))
                return request.but(access=Access(tool=label, subject=subject))
        return request


def _is_routine(context: ToolPermissionContext) -> bool:
    """Whether only the mode is in the way: no ask rule, sensitive file or outside path."""
    suggested = [suggestion.type for suggestion in context.suggestions]
    return suggested == ["setMode"] and not context.decision_reason and not context.blocked_path


def _questions(arguments: Json) -> Request:
    questions = tuple(
        Question(
            text=question["question"],
            options=tuple(map(Option.model_validate, question.get("options", ()))),
            multiple=bool(question.get("multiSelect")),
        )
        for question in arguments["questions"]
    )
    summary = "\n".join(
        f"{question.text} ({' / '.join(option.label for option in question.options)})"
        for question in questions
    )
    return Request(kind="question", title="Question", summary=summary, questions=questions)
