"""Finding a history that has moved, that was lost, or whose place a thread never noted."""

import time

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.threads import Manager
from linkcode_tui.model.thread.summary import LostHistory, Thread

Place = dict[str, str | None]

FEW_PROMPTS = 3


async def find_history(manager: Manager, session: Session, variables: Variables) -> None:
    """Point the thread at the place where its history is now."""
    thread = session.thread
    if not manager.launcher.history_of(thread, variables).has_times:
        return  # Such an agent would have to be started to be asked.
    for lost in thread.lost_histories:
        asking = thread.but(history_place=lost.place)
        if not thread.at_work and _is_worth_going_back(manager, thread, lost):
            place = await _place_of(manager, asking, lost.source, variables)
            if place is not None and not session.thread.at_work:
                await _go_back(session, lost, place)
                return
    if thread.history_id and thread.status == "stopped":
        place = await _place_of(manager, thread, thread.history_id, variables)
        if place is not None:
            session.state.update(history_place=place)


async def _place_of(
    manager: Manager, thread: Thread, history_id: str, variables: Variables
) -> Place | None:
    """Looks where the thread says, where this client would, and where other threads do."""

    async def has_it(place: Place) -> bool:
        history = manager.launcher.history_of(thread.but(history_place=place), variables)
        return await history.find(history_id) is not None

    place_in = manager.launcher.history_place
    if await has_it(own := place_in(thread.agent, thread.variables(variables))):
        return own
    others = (it for it in manager.records.threads.values() if it.agent == thread.agent)
    places = [place_in(thread.agent, variables), place_in(thread.agent, {})]
    places += [other.history_place for other in others if other.history_place]
    for place in {str(place): place for place in places if place != own}.values():
        if await has_it(place):
            return place
    return None


def _is_worth_going_back(manager: Manager, thread: Thread, lost: LostHistory) -> bool:
    """The agent can have only one of the two histories, so the longer one is kept."""
    indexes = [index for index, _ in manager.database.prompts(thread.id)]
    since = sum(index >= lost.items for index in indexes)
    return since <= max(len(indexes) - since, FEW_PROMPTS)


async def _go_back(session: Session, lost: LostHistory, place: Place) -> None:
    await session.lifecycle.stop()
    thread, hint = session.thread, ""
    if thread.history_id:
        hint = f"It lacks the turns since, which `linkcode import {thread.history_id}` reopens."
    session.state.add_notice("The agent has its earlier history again.", hint)
    session.state.update(
        lost_histories=thread.lost_histories[: thread.lost_histories.index(lost)],
        history_id=lost.history_id,
        forked_from=lost.forked_from,
        forked_at=lost.forked_at,
        history_place=place,
        history_missing=False,
        rewinds=(),
        synced_at=time.time(),
        synced_offset=0,
    )
