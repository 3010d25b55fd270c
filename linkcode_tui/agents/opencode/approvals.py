"""What OpenCode asks of the user."""

import asyncio
import contextlib
from typing import Any

from linkcode_tui.agents.gate import Gate, refusal
from linkcode_tui.agents.opencode.parts import TOOLS, diffs_of
from linkcode_tui.agents.opencode.rules import MARKER, Rule, unmarked, users_rules, verdict
from linkcode_tui.agents.opencode.server import Server
from linkcode_tui.agents.tools import (
    Toolbox,
    as_text,
    command_request,
    edit_request,
    other_request,
    question_request,
    run_in,
)
from linkcode_tui.model.agent_tools import is_our_tool
from linkcode_tui.model.approvals.requests import Answer, Question
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import path_within
from linkcode_tui.wire.lines import Json


class Approvals:
    """Answers OpenCode's requests, by the user's rules, by the policy or by asking the user."""

    def __init__(self, server: Server, directory: str, gate: Gate) -> None:
        self._server = server
        self._directory = directory
        self._gate = gate
        self._rules: dict[str, list[Rule]] = {}
        self._users_own: dict[str, list[Rule]] = {}
        self.agents: dict[str, str] = {}
        """Which of OpenCode's agents is at work in each session."""
        self.arguments: dict[str, Json] = {}
        """The arguments of the calls under way, which a permission request leaves out."""

    def learn_rules(self, config: Json, agents: list[Json]) -> None:
        for agent in agents:
            rules = agent["permission"]
            self._rules[agent["name"]] = [Rule(*(r[key] for key in Rule._fields)) for r in rules]
            settings = (config.get("agent") or {}).get(agent["name"]) or {}
            self._users_own[agent["name"]] = [*users_rules(config), *users_rules(settings)]

    async def permission(self, asked: Json, task_id: str | None) -> None:
        await self._reply(f"/permission/{asked['id']}/reply", await self._decide(asked, task_id))

    async def custom_tool(self, asked: Json, task_id: str | None) -> None:
        """Answer the plugin. It also asks about MCP tools, which pass, as OpenCode asks next."""
        reply: Json = {"reply": "reject", "message": "The call was cancelled."}
        try:
            is_custom = asked["permission"] in await self._server.call("/experimental/tool/ids")
            reply = await self._decide(asked, task_id) if is_custom else {"reply": "once"}
        finally:
            self._server.answer_plugin(reply | {"id": asked["id"]})

    async def _decide(self, asked: Json, task_id: str | None) -> Json:
        agent = self.agents.get(asked["sessionID"], "build")
        rules, users_own = self._rules.get(agent, []), self._users_own.get(agent, [])
        patterns = [found for found in asked["patterns"] if found != MARKER] or [">"]
        ruling = verdict(rules, users_own, asked["permission"], patterns)
        is_planning = self._gate.policy == "plan"
        # The reply is never `always`, which would cover other sessions too.
        reply: Json = {"reply": "once"}
        if ruling == "deny":
            reply = {"reply": "reject", "message": "A permission rule denies this."}
        elif (ruling == "ask" or is_planning) and not is_our_tool(asked["permission"]):
            answer = await self._ask(asked, task_id)
            if answer.decision == "deny":
                # Without a message a refusal would end the turn.
                reply = {"reply": "reject", "message": refusal(answer)}
        return reply

    async def _ask(self, asked: Json, task_id: str | None) -> Answer:
        metadata, call_id = asked.get("metadata") or {}, (asked.get("tool") or {}).get("callID", "")
        arguments = self.arguments.get(call_id, {})
        about: dict[str, Any] = {"call_id": call_id, "task_id": task_id}
        match asked["permission"]:
            case "bash":
                command = metadata.get("command") or "\n".join(asked["patterns"])
                request = command_request(unmarked(command))
                request = run_in(str(arguments.get("workdir") or "."), request, self._directory)
                return await self._gate.permit(request.but(**about), "run")
            case "edit":
                files = metadata.get("files") or [{"filePath": metadata["filepath"]}]
                paths = [
                    file[key] for file in files for key in ("filePath", "movePath") if file.get(key)
                ]
                names = (path_within(path, self._directory) for path in paths)
                request = edit_request(names, diffs_of(metadata, self._directory))
                return await self._gate.permit(request.but(**about), "edit", edits=paths)
            case "webfetch" | "websearch" as name if arguments:
                tools = Toolbox(TOOLS, self._directory)
                request = await asyncio.to_thread(tools.request, name, arguments)
                return await self._gate.permit(request.but(**about), tools[name].action)
        subject = " ".join(pattern for pattern in asked["patterns"] if pattern != "*")
        label = asked["permission"].replace("_", " ")
        request = other_request(label, subject, as_text(arguments or metadata))
        return await self._gate.permit(request.but(**about), "other")

    async def question(self, asked: Json, task_id: str | None) -> None:
        request = question_request(
            Question(text=q["question"], options=q["options"], multiple=bool(q.get("multiple")))
            for q in asked["questions"]
        )
        call_id = (asked.get("tool") or {}).get("callID", "")
        answer = await self._gate.ask(request.but(call_id=call_id, task_id=task_id), "other")
        verb = "reject" if answer.decision == "deny" else "reply"
        await self._reply(
            f"/question/{asked['id']}/{verb}", {"answers": [[r] for r in answer.replies]}
        )

    async def _reply(self, path: str, body: Json) -> None:
        with contextlib.suppress(LinkCodeError):  # The request may have been settled meanwhile.
            await self._server.call(path, body)
