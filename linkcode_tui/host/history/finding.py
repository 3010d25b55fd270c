"""Finding a history that has moved, that was lost, or whose place a thread never noted."""

import time

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.thread.launcher import Launcher
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.thread.summary import HistoryPlace, LostHistory, Thread, variables_for

FEW_PROMPTS = 3


class HistoryFinder:
    def __init__(self, store: ThreadStore, launcher: Launcher) -> None:
        self._store = store
        self._launcher = launcher

    async def find(self, session: Session, variables: Variables) -> None:
        """Point the thread at the place where its history is now."""
        state, thread = session.state, session.thread
        if not self._launcher.history_of(thread, variables).has_times:
            return  # Such an agent would have to be started to be asked.
        for lost in thread.lost_histories:
            if not thread.at_work and self._is_worth_going_back(thread, lost):
                place = await self._place_of(thread, lost.source, lost.place, variables)
                if place is not None and not session.thread.at_work:
                    await _go_back(session, lost, place)
                    return
        if thread.history_id and thread.status == "stopped":
            place = await self._place_of(thread, thread.history_id, thread.history_place, variables)
            if place is not None:
                state.change(state.record.history.found_in(place))

    async def _place_of(
        self, thread: Thread, history_id: str, noted: HistoryPlace, variables: Variables
    ) -> HistoryPlace | None:
        """Looks where it was noted, where this client would, and where other threads do."""

        async def has_it(place: HistoryPlace) -> bool:
            there = variables_for(place, thread.directory, variables)
            return await self._launcher.history(thread.agent, there).find(history_id) is not None

        place_in = self._launcher.history_place
        own = place_in(thread.agent, variables_for(noted, thread.directory, variables))
        if await has_it(own):
            return own
        others = (it for it in self._store.threads.values() if it.agent == thread.agent)
        places = [place_in(thread.agent, variables), place_in(thread.agent, {})]
        places += [other.history_place for other in others if other.history_place]
        for place in {str(place): place for place in places if place != own}.values():
            if await has_it(place):
                return place
        return None

    def _is_worth_going_back(self, thread: Thread, lost: LostHistory) -> bool:
        """The agent can have only one of the two histories, so the longer one is kept."""
        indexes = [index for index, _ in self._store.database.prompts(thread.id)]
        since = sum(index >= lost.items for index in indexes)
        return since <= max(len(indexes) - since, FEW_PROMPTS)


async def _go_back(session: Session, lost: LostHistory, place: HistoryPlace) -> None:
    await session.lifecycle.stop()
    state, hint = session.state, ""
    if later := state.thread.history_id:
        hint = f"It lacks the turns since, which `linkcode import {later}` reopens."
    state.add_notice("The agent has its earlier history again.", hint)
    record = state.record
    state.change(record.history.back_to(lost, place, time.time()), record.turns.with_rewinds())
