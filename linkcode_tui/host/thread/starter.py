"""The steps that start one thread's agent, and the second tries that some refusals earn."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import get_args

from linkcode_tui.agents.base import Listener, NeedsRestart, Variables
from linkcode_tui.host.thread.launcher import Launcher, RunningAgent
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.model.errors import HistoryMissing, Rejected
from linkcode_tui.model.thread.selection import Selection, Setting

# A prompt, the start of its reply, and the notice of its end.
FIRST_ITEMS = 5


class ThreadStarter:
    """The `Starter` of a thread's lifecycle."""

    def __init__(
        self,
        state: ThreadState,
        launcher: Launcher,
        listener: Callable[[], Listener],
        set_up: Callable[[Variables], Awaitable[None]],
    ) -> None:
        """`set_up` makes the thread's worktree ready."""
        self._state = state
        self._launcher = launcher
        self._listener = listener
        self._set_up = set_up

    @property
    def label(self) -> str:
        return self._launcher.label_of(self._state.thread.agent)

    async def prepare(self, variables: Variables) -> None:
        if self._state.thread.needs_setup and not self._state.thread.is_draft:
            await self._set_up(variables)

    async def launch(self, variables: Variables) -> RunningAgent:
        async def start(selection: Selection) -> RunningAgent:
            return await self._launcher.start(
                self._state.thread, selection, variables, self._listener()
            )

        chosen = self._state.thread.chosen
        try:
            return await start(chosen)
        except Rejected as refusal:  # The policy in the agent's own settings is not allowed here.
            self._state.add_notice(refusal.message, "It asks for permission instead.")
            return await start(chosen.with_value("policy", "ask"))
        except HistoryMissing as loss:
            if not self._state.thread.history_missing and not self._was_cut_off_at_its_start():
                raise self._first_miss(loss, variables) from loss
            await self._set_history_aside(loss)
            return await start(chosen)

    async def configure(self, agent: RunningAgent) -> None:
        """A stored or carried value that no longer holds must not lock the user out."""
        state = self._state
        for setting in get_args(Setting):
            value = state.thread.chosen.value_of(setting)
            if value is None or setting in agent.adapter.set_by_command:
                continue
            try:
                await agent.connection.select(setting, value)
            except (Rejected, NeedsRestart) as refusal:
                state.add_notice(str(refusal) or f"The agent did not take {value} {setting}.")
                # An unset policy could mean a looser one at the next start.
                fallback = state.thread.in_force.policy if setting == "policy" else None
                chosen = state.thread.chosen.with_value(setting, fallback)
                state.change(state.record.agent.choosing(chosen))

    def _first_miss(self, loss: HistoryMissing, variables: Variables) -> HistoryMissing:
        self._state.change(self._state.record.history.marked_missing(True))
        hint = "Restore its history if you can."
        if names := self._launcher.history_place(self._state.thread.agent, variables):
            hint = f"Restore its history, or set {' or '.join(names)} to where it is."
        otherwise = "Otherwise the next try goes on without its earlier context."
        return HistoryMissing(loss.message, f"{hint} {otherwise}")

    async def _set_history_aside(self, loss: HistoryMissing) -> None:
        state, history = self._state, self._state.record.history
        items = state.conversation.count
        hint = f"It goes on without the context above. The thread remembers {history.source}."
        state.add_notice(loss.message, hint)
        # The login is in the same place, so the thread stays there unless all of it is gone.
        folders = [folder for folder in history.place.values() if folder]
        is_there = await asyncio.to_thread(all, map(os.path.exists, folders))
        state.change(state.record.history.set_aside(items, keeps_place=is_there))

    def _was_cut_off_at_its_start(self) -> bool:
        """An agent names its history a moment before it writes any."""
        turns = self._state.record.turns
        is_young = turns.first_item == 0 and self._state.conversation.count <= FIRST_ITEMS
        return is_young and bool(turns.error or turns.interrupted)
