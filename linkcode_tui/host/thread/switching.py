"""Changing a thread's model, effort, policy or credentials, live or through a restart."""

from linkcode_tui.agents.base import NeedsRestart, Variables
from linkcode_tui.host.thread.lifecycle import Lifecycle
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.model.errors import Rejected
from linkcode_tui.model.thread.selection import Selection, Setting


class Switching:
    def __init__(self, state: ThreadState, lifecycle: Lifecycle) -> None:
        self._state = state
        self._lifecycle = lifecycle

    async def select(self, setting: Setting, value: str, variables: Variables) -> None:
        agent = await self._lifecycle.start(variables)
        before = self._state.thread.chosen
        if before.value_of(setting) == value:
            return
        try:
            await self._lifecycle.switch(agent, lambda: agent.connection.select(setting, value))
        except NeedsRestart:
            self._choose(before.with_value(setting, value))
            if self._state.thread.at_work:
                self._restart_later(setting, variables)
                return
            await self._restart(variables)
            if self._state.thread.in_force.value_of(setting) != value:
                self._choose(before)
                await self._restart(variables)
                raise Rejected(f"The agent did not take {value} {setting}.") from None
        else:
            self._choose(self._state.thread.chosen.with_value(setting, value))

    async def reload_credentials(self, variables: Variables) -> None:
        """A running agent holds the old ones."""
        if not self._state.thread.at_work:
            await self._lifecycle.stop()
        elif self._lifecycle.agent:
            self._restart_later("sign-in", variables)

    def _choose(self, chosen: Selection) -> None:
        self._state.change(self._state.record.agent.choosing(chosen))

    async def _restart(self, variables: Variables) -> None:
        self._lifecycle.stop()
        await self._lifecycle.start(variables)

    def _restart_later(self, what: str, variables: Variables) -> None:
        self._lifecycle.restart_when_free(variables)
        has_tasks = self._state.thread.background_tasks > 0
        when = "once the background work has ended" if has_tasks else "from the next turn"
        self._state.add_notice(f"The new {what} applies {when}.")
