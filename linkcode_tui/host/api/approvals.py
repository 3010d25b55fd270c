"""Requests, always-allow rules and trust."""

from collections.abc import Callable

from linkcode_tui.host.api.caller import Caller, open_to_agents
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.launcher import Launcher
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.agents import TrustReport
from linkcode_tui.model.approvals.requests import Answer
from linkcode_tui.model.approvals.rules import Rule


class Approvals:
    def __init__(
        self, caller: Caller, store: ThreadStore, sessions: Sessions, launcher: Launcher
    ) -> None:
        self._caller = caller
        self._store = store
        self._sessions = sessions
        self._launcher = launcher

    async def answer(self, request_id: str, answer: Answer) -> None:
        self._sessions.asking(request_id).requests.answer(request_id, answer)

    async def rules(self, thread_id: str) -> list[Rule]:
        return self._store.database.rules(self._store.thread(thread_id))

    async def widen_rule(self, thread_id: str, rule_id: str) -> None:
        await self._change_rule(thread_id, rule_id, lambda rule: rule.but(thread_id=None))

    async def confirm_rule(self, thread_id: str, rule_id: str) -> None:
        await self._change_rule(
            thread_id, rule_id, lambda rule: rule.but(confirmed=True) if rule.is_dormant else rule
        )

    async def revoke_rule(self, rule_id: str) -> None:
        self._store.database.remove_rule(rule_id)

    @open_to_agents
    async def check(self, thread_id: str) -> None:
        await self._launcher.check(self._store.thread(thread_id), self._caller.variables)

    @open_to_agents
    async def untrusted(self, thread_id: str) -> TrustReport | None:
        return await self._launcher.trust.missing(
            self._store.thread(thread_id), self._caller.variables
        )

    async def trust(self, thread_id: str, digest: str) -> None:
        self._launcher.trust.grant(self._store.thread(thread_id), digest)

    async def _change_rule(
        self, thread_id: str, rule_id: str, change: Callable[[Rule], Rule]
    ) -> None:
        for rule in await self.rules(thread_id):
            if rule.id == rule_id:
                self._store.database.save_rule(change(rule))
        for session in self._sessions.live:
            session.requests.apply_rules()
