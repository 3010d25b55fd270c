"""Requests, always-allow rules and trust."""

from collections.abc import Callable

from linkcode_tui.host.api.base import Operations
from linkcode_tui.model.agents import TrustReport
from linkcode_tui.model.approvals.requests import Answer
from linkcode_tui.model.approvals.rules import Rule


class Approvals(Operations):
    async def answer(self, request_id: str, answer: Answer) -> None:
        self._client.require_user("answer requests")
        self._manager.session_asking(request_id).state.requests.answer(request_id, answer)

    async def rules(self, thread_id: str) -> list[Rule]:
        return self._manager.database.rules(self._manager.session(thread_id).thread)

    async def widen_rule(self, thread_id: str, rule_id: str) -> None:
        self._client.require_user("widen a rule")
        await self._change_rule(thread_id, rule_id, lambda rule: rule.but(thread_id=None))

    async def confirm_rule(self, thread_id: str, rule_id: str) -> None:
        """Put a dormant wildcard back in force."""
        self._client.require_user("confirm a rule")
        await self._change_rule(
            thread_id, rule_id, lambda rule: rule.but(confirmed=True) if rule.is_dormant else rule
        )

    async def _change_rule(
        self, thread_id: str, rule_id: str, change: Callable[[Rule], Rule]
    ) -> None:
        for rule in await self.rules(thread_id):
            if rule.id == rule_id:
                self._manager.database.save_rule(change(rule))
        for session in self._manager.live_sessions:
            session.state.requests.apply_rules()

    async def revoke_rule(self, rule_id: str) -> None:
        self._manager.database.remove_rule(rule_id)

    async def untrusted(self, thread_id: str) -> TrustReport | None:
        thread = self._manager.session(thread_id).thread
        return await self._manager.launcher.trust.missing(thread, self._client.variables)

    async def trust(self, thread_id: str, digest: str) -> None:
        """Accept the configuration that was shown, and no later one."""
        self._client.require_user("grant trust")
        self._manager.launcher.trust.grant(self._manager.session(thread_id).thread, digest)
