"""What Codex asks of the user."""

from linkcode_tui.agents.codex.items import changed_paths, diffs_of
from linkcode_tui.agents.gate import Gate
from linkcode_tui.agents.tools import (
    as_text,
    command_request,
    edit_request,
    other_request,
    question_request,
)
from linkcode_tui.model.approvals.requests import ALLOW_ONCE, DENY, Access, Question, Request
from linkcode_tui.model.approvals.shell import unwrap
from linkcode_tui.model.conversation.items import ToolAction
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.rpc import METHOD_NOT_FOUND, RpcError


class Approvals:
    """Answers Codex's requests and questions, by the policy or by asking the user."""

    def __init__(self, directory: str, gate: Gate) -> None:
        self._directory = directory
        self._gate = gate
        self.edits: dict[str, Json] = {}
        """Edits under way, since the request to approve one does not describe it."""

    async def answer(self, method: str, asked: Json, task_id: str | None) -> Json:
        async def is_allowed(request: Request, action: ToolAction, *edits: str) -> bool:
            request = request.but(
                call_id=asked.get("itemId", ""),
                task_id=task_id,
                reason=asked.get("reason") or "",
                choices=(ALLOW_ONCE, DENY),  # Codex takes no reason with a refusal.
            )
            # Codex asks nothing under Bypass, except in the turn during which it was chosen.
            return (await self._gate.ask(request, action, edits=edits)).decision != "deny"

        match method:
            case "item/commandExecution/requestApproval":
                return _decision(await is_allowed(self._command(asked), "run"))
            case "item/fileChange/requestApproval":
                edit = self.edits[asked["itemId"]]
                paths = changed_paths(edit)
                request = edit_request(paths, diffs_of(edit, self._directory))
                return _decision(await is_allowed(request, "edit", *paths))
            case "item/permissions/requestApproval":
                request = other_request(
                    "more access for this turn", "", as_text(asked["permissions"])
                )
                allowed = await is_allowed(request.but(access=None), "run")
                return {"permissions": asked["permissions"] if allowed else {}, "scope": "turn"}
            case "mcpServer/elicitation/request":
                if (form := asked.get("requestedSchema")) is None or form.get("required"):
                    # LinkCode cannot show an MCP server's forms, web pages or challenges.
                    return {"action": "decline"}
                arguments = (asked.get("_meta") or {}).get("tool_params")
                detail = f"{asked['message']}\n{as_text(arguments)}"
                request = other_request(asked["serverName"], asked["message"], detail.strip())
                allowed = await is_allowed(request, "other")
                return {"action": "accept", "content": {}} if allowed else {"action": "decline"}
            case "item/tool/requestUserInput":
                return await self._questions(asked, task_id)
        raise RpcError(METHOD_NOT_FOUND, f"LinkCode does not offer {method}")

    def _command(self, asked: Json) -> Request:
        whole = asked.get("command") or ""
        request = command_request(unwrap(whole, ""))
        extras = {
            key: asked.get(key) for key in ("networkApprovalContext", "additionalPermissions")
        }
        extras["cwd"] = None if asked.get("cwd") == self._directory else asked.get("cwd")
        detail = as_text({key: value for key, value in extras.items() if value})
        # Only the system's own shell may be dropped from what the user sees and allows.
        if not whole.startswith(("/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/")):
            request = command_request(whole)
        access = Access(tool=f"Run {detail}".strip(), subject=request.command, is_command=True)
        summary = request.summary or detail
        return request.but(detail=detail, summary=summary, access=access, directory=extras["cwd"])

    async def _questions(self, asked: Json, task_id: str | None) -> Json:
        request = question_request(
            Question(text=found["question"], options=found.get("options") or ())
            for found in asked["questions"]
        )
        answer = await self._gate.ask(request.but(task_id=task_id), "other")
        replies = zip(asked["questions"], answer.replies, strict=False)
        return {"answers": {found["id"]: {"answers": [reply]} for found, reply in replies}}


def _decision(allowed: bool) -> Json:
    return {"decision": "accept" if allowed else "decline"}
