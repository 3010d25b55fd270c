"""A thread's pending requests, and the always-allow rules that answer some of them."""

import asyncio
from collections.abc import Callable

from linkcode_tui.model.requests import Answer, Choice, Request, check_answer
from linkcode_tui.model.rules import Rule, prefix_for
from linkcode_tui.model.text import one_line
from linkcode_tui.model.threads import Thread
from linkcode_tui.store.database import Database

RULE_LABEL_LENGTH = 46
_ALLOW = Answer(decision="allow")


class Requests:
    def __init__(
        self, database: Database, thread: Callable[[], Thread], changed: Callable[[], None]
    ) -> None:
        self._database = database
        self._thread = thread
        self._changed = changed
        self._waiting: dict[str, tuple[Request, asyncio.Future[Answer]]] = {}

    @property
    def pending(self) -> tuple[Request, ...]:
        return tuple(request for request, _ in self._waiting.values())

    async def ask(self, request: Request) -> Answer:
        if self._is_covered(request):
            return _ALLOW
        if rule := self._rule_for(request):
            label = f"Allow {one_line(rule.label, RULE_LABEL_LENGTH)} for this thread"
            always = Choice(decision="always", label=label)
            request = request.but(choices=(request.choices[0], always, *request.choices[1:]))
        reply: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting[request.id] = request, reply
        self._changed()
        try:
            return await reply
        finally:
            if self._waiting.pop(request.id, None):
                self._changed()

    def answer(self, request_id: str, answer: Answer) -> None:
        request, _ = self._waiting[request_id]
        check_answer(request, answer)
        if answer.decision == "always" and (rule := self._rule_for(request)):
            self._database.save_rule(rule)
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

    def _resolve(self, request_id: str, answer: Answer) -> None:
        _, reply = self._waiting.pop(request_id)
        if not reply.done():
            reply.set_result(answer)
        self._changed()

    def _is_covered(self, request: Request) -> bool:
        if (access := request.access) is None:
            return False
        return any(rule.covers(access) for rule in self._database.rules(self._thread()))

    def _rule_for(self, request: Request) -> Rule | None:
        if request.access is None:
            return None
        return Rule(
            access=request.access,
            prefix=prefix_for(request.access),
            agent=self._thread().agent,
            directory=self._thread().workspace,
            thread_id=self._thread().id,
        )
