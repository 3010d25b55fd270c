"""Applying a policy to what an agent asks, where LinkCode and not the agent decides."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from linkcode_tui.agents.base import Listener
from linkcode_tui.model.approvals.requests import ROUTINE_EDITS, Answer, Request
from linkcode_tui.model.conversation.items import ToolAction
from linkcode_tui.model.text import joined_lines

PLAN_IS_READ_ONLY = "Plan mode is read-only, and this could change something. Put it in the plan."


def inside(directory: str, path: str) -> Path | None:
    """The path from the directory on, if it stays inside it once links are followed."""
    if path.startswith(("~", "@", "file:")):  # Each agent expands these in its own way.
        return None
    real = Path(directory, path).resolve()
    return real.relative_to(directory) if real.is_relative_to(directory) else None


def refusal(answer: Answer) -> str:
    """What the model is told when its request is denied."""
    if answer.message == PLAN_IS_READ_ONLY:
        return answer.message
    return f"The user said no: {answer.message}" if answer.message else "The user said no."


class Gate:
    """Holds a thread's policy, and by it allows a request, denies it or asks the user."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._policy = "ask"
        self._planning = asyncio.Event()

    @property
    def policy(self) -> str:
        return self._policy

    @policy.setter
    def policy(self, policy: str) -> None:
        self._policy = policy
        if policy == "plan":
            self._planning.set()
        else:
            self._planning.clear()

    async def permit(
        self, request: Request, action: ToolAction, *, edits: Sequence[str] = ()
    ) -> Answer:
        """Like `ask`, but Bypass allows the request without asking."""
        if self._policy == "bypass":
            return Answer(decision="allow")
        return await self.ask(request, action, edits=edits)

    async def ask(
        self, request: Request, action: ToolAction, *, edits: Sequence[str] = ()
    ) -> Answer:
        """For what must be asked even under Bypass. An edit without `edits` is never routine."""
        if action == "edit" and edits:
            if risk := await self._listener.risk_of_editing(edits):
                request = request.but(reason=joined_lines(request.reason, risk))
            elif self._policy == "accept-edits":
                return Answer(decision="allow")
            else:
                request = request.but(access=ROUTINE_EDITS)
        if action not in ("edit", "run"):
            if self._policy == "plan" and action not in ("read", "search", "fetch"):
                request = request.but(access=None)
            return await self._listener.ask(request)
        if self._policy != "plan":
            # Switching to Plan mode while the user is being asked denies the request.
            asked = asyncio.create_task(self._listener.ask(request))
            planning = asyncio.create_task(self._planning.wait())
            try:
                await asyncio.wait([asked, planning], return_when=asyncio.FIRST_COMPLETED)
                if not planning.done():
                    return asked.result()
            finally:
                asked.cancel()
                planning.cancel()
        return Answer(decision="deny", message=PLAN_IS_READ_ONLY)
