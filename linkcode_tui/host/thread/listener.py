"""What an agent reports and asks, on its way into its thread."""

import asyncio
import contextlib
import time
from collections.abc import Sequence

from linkcode_tui.agents import events
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.edits import Edits
from linkcode_tui.host.thread.lifecycle import Lifecycle
from linkcode_tui.host.thread.requests import Requests
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.thread.titles import Titles
from linkcode_tui.host.thread.turn_limits import TurnLimits
from linkcode_tui.model.approvals.requests import Answer, Request
from linkcode_tui.model.errors import LinkCodeError


class AgentListener:
    """The `Listener` that a thread's adapter is given."""

    def __init__(
        self,
        state: ThreadState,
        lifecycle: Lifecycle,
        requests: Requests,
        titles: Titles,
        edits: Edits,
        configuration: Configuration,
        store: ThreadStore,
    ) -> None:
        self._state = state
        self._lifecycle = lifecycle
        self._requests = requests
        self._titles = titles
        self._edits = edits
        self._configuration = configuration
        self._store = store
        self._limits = TurnLimits()
        self.history_named = asyncio.Event()

    def reset_limits(self) -> None:
        self._limits = TurnLimits()

    def report(self, event: events.Event) -> None:
        self._lifecycle.heard_from_agent()
        try:
            event = self._limits.admit(event)
        except LinkCodeError as excess:
            self._lifecycle.fail(excess.message)
            return
        if isinstance(event, events.TextDelta | events.ItemReported | events.InTask):
            if not self._state.record.is_draft:
                self._state.log.record(event, time.time())
        else:
            self._apply(event)

    async def ask(self, request: Request) -> Answer:
        self._lifecycle.heard_from_agent()
        try:
            self._limits.admit_request(request, self._requests.pending)
        except LinkCodeError as excess:
            self._lifecycle.fail(excess.message)
            return Answer(decision="deny")
        task = self._state.log.tasks.get(request.task_id or "")
        asker = (task.title if task else "") or ("unnamed" if request.task_id else "")
        return await self._requests.ask(request.but(asker=asker))

    async def risk_of_editing(self, paths: Sequence[str]) -> str | None:
        return await self._edits.risk_of(paths)

    def _apply(self, event: events.Event) -> None:
        state, agent = self._state, self._state.record.agent
        match event:
            case events.TurnStarted() if not state.record.is_draft:
                self._lifecycle.agent_began_turn()
            case events.TurnEnded():
                self._lifecycle.end_turn(event)
            case events.TaskChanged(task_id):
                state.change_task(event)
                if state.log.tasks[task_id].status != "running":
                    self._requests.expire(unless=lambda request: request.task_id != task_id)
            case events.HistoryNamed(history_id):
                self._name_history(history_id)
            case events.TitleSuggested(title) if self._configuration.settings.generate_titles:
                self._titles.suggest(title)
            case events.Configured(in_force, catalog):
                is_ready = self._lifecycle.life.has_been_ready
                state.change(agent.reporting(in_force, is_own_doing=is_ready))
                with contextlib.suppress(LinkCodeError):  # It is only a cache.
                    self._configuration.remember_catalog(agent.name, catalog)
            case events.CommandsListed(commands):
                with contextlib.suppress(LinkCodeError):  # It is only a cache.
                    self._configuration.remember_commands(state.thread, commands)
            case events.AccountReported(label):
                state.change(agent.paid_by(label))
            case events.UsageReported(usage):
                state.change(agent.having_used(usage))
            case events.QuotaWarned(subject, text, hint, until) if not state.record.is_draft:
                if agent.warned_until.get(subject, 0) < time.time():
                    state.change(agent.warned(subject, until))
                    state.add_notice(text, hint)

    def _name_history(self, history_id: str) -> None:
        state, history = self._state, self._state.record.history
        variables = state.thread.variables(self._lifecycle.variables)
        history = history.found_in(self._configuration.history_place(state.thread.agent, variables))
        if history_id == history.id:
            state.change(history)
            return
        state.change(history.pointed_at(history_id, time.time()))
        self._store.try_to_save()  # Without it the thread could not resume.
        self.history_named.set()
