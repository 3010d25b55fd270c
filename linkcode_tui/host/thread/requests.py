"""A thread's pending requests, and the always-allow rules that answer some of them."""

import asyncio
from collections.abc import Callable

from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.model.approvals.requests import Answer, Request, check_answer
from linkcode_tui.model.approvals.rules import Rule, prefix_for
from linkcode_tui.store.database import Database

_ALLOW = Answer(decision="allow")


class Requests:
    """What one thread's agent is waiting to hear from the user."""

    def __init__(self, database: Database, state: ThreadState) -> None:
        self._database = database
        self._state = state
        self._waiting: dict[str, tuple[Request, asyncio.Future[Answer]]] = {}

    @property
    def pending(self) -> tuple[Request, ...]:
        return tuple(request for request, _ in self._waiting.values())

    async def ask(self, request: Request) -> Answer:
        if self._is_covered(request):
            return _ALLOW
        if rule := self._rule_for(request):
            request = request.but(
                choices=(request.choices[0], rule.choice(), *request.choices[1:]),
                rule_choices=tuple(rule.other_choices(self._earlier_rules(rule))),
            )
        reply: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting[request.id] = request, reply
        self._state.show_requests(self.pending)
        try:
            return await reply
        finally:
            if self._waiting.pop(request.id, None):
                self._state.show_requests(self.pending)

    def answer(self, request_id: str, answer: Answer) -> None:
        request, _ = self._waiting[request_id]
        check_answer(request, answer)
        if answer.decision == "always" and (rule := self._rule_for(request)):
            self._database.save_rule(self._chosen(rule, answer.pattern))
            answer = _ALLOW
        self._resolve(request_id, answer)
        self.apply_rules()

    def apply_rules(self) -> None:
        for request in filter(self._is_covered, self.pending):
            self._resolve(request.id, _ALLOW)

    def expire(self, unless: Callable[[Request], bool] = lambda request: False) -> None:
        for request in self.pending:
            if not unless(request):
                self._waiting.pop(request.id)[1].cancel()
        self._state.show_requests(self.pending)

    def _resolve(self, request_id: str, answer: Answer) -> None:
        _, reply = self._waiting.pop(request_id)
        if not reply.done():
            reply.set_result(answer)
        self._state.show_requests(self.pending)

    def _is_covered(self, request: Request) -> bool:
        if (access := request.access) is None:
            return False
        thread = self._state.thread
        return any(rule.covers(access, thread.directory) for rule in self._database.rules(thread))

    def _earlier_rules(self, offered: Rule) -> list[Rule]:
        thread = self._state.thread
        rules = self._database.rules(thread)
        return [it for it in rules if it.awaits_confirmation_for(offered.access, thread.directory)]

    def _chosen(self, offered: Rule, pattern: str | None) -> Rule:
        if pattern is None:
            return offered
        rule = offered.edited(pattern, self._state.thread.directory)
        confirmed = (earlier.but(confirmed=True) for earlier in self._earlier_rules(offered))
        same = (it for it in confirmed if rule.confirmed and it.pattern == rule.pattern)
        return next(same, rule)

    def _rule_for(self, request: Request) -> Rule | None:
        if request.access is None:
            return None
        return Rule(
            access=request.access,
            prefix=prefix_for(request.access, self._state.thread.directory),
            agent=self._state.thread.agent,
            directory=self._state.thread.workspace,
            thread_id=self._state.thread.id,
        )
