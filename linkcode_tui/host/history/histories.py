"""Agents' own conversations: importing them, and keeping threads in step with them."""

import asyncio
import contextlib
import importlib
import logging
import os
import time
import uuid

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.history.finding import find_history
from linkcode_tui.host.history.replays import IntoPreview, IntoThread
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.threads import Manager
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.conversation.items import Item
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.wire.jobs import Cancellation

FILE_TRIES = 6

log = logging.getLogger(__name__)


class Histories:
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._importing = asyncio.Lock()
        self._listed: dict[tuple[str, str], HistoryEntry] = {}
        self._checked: dict[str, float] = {}

    async def entries(self, agent: str, variables: Variables) -> list[HistoryEntry]:
        listed = await self._manager.launcher.history(agent, variables).entries()
        found = {
            entry.history_id: entry for entry in (*await self._closed(agent, variables), *listed)
        }
        self._listed |= {(agent, history_id): entry for history_id, entry in found.items()}
        threads = self._threads_by_history(agent)
        return [
            entry.but(thread_id=threads[history_id]) if history_id in threads else entry
            for history_id, entry in found.items()
        ]

    async def _closed(self, agent: str, variables: Variables) -> list[HistoryEntry]:
        """For an agent that may be able to load a conversation without listing it."""
        if self._manager.launcher.history(agent, variables).has_times:
            return []
        return [
            _entry_of(thread)
            for thread in self._manager.database.threads(closed=True)
            if thread.agent == agent and thread.history_id
        ]

    def _threads_by_history(self, agent: str) -> dict[str, str]:
        return {
            history_id: thread.id
            for thread in self._manager.records.threads.values()
            if thread.agent == agent and not thread.is_draft
            for history_id in (thread.imported_from, thread.history_id)
            if history_id and all(lost.source != history_id for lost in thread.lost_histories)
        }

    async def _find(self, agent: str, history_id: str, variables: Variables) -> HistoryEntry:
        if (agent, history_id) not in self._listed:
            await self.entries(agent, variables)
        if (agent, history_id) not in self._listed:
            hint = "`linkcode import --list` shows them."
            raise LinkCodeError(f"{agent} has no conversation {history_id}.", hint)
        return self._listed[agent, history_id]

    async def preview(self, agent: str, history_id: str, variables: Variables) -> list[Item]:
        entry, preview = await self._find(agent, history_id, variables), IntoPreview()
        history = self._manager.launcher.history(agent, variables)
        replaying = asyncio.create_task(history.replay(entry, preview))
        enough = asyncio.create_task(preview.is_full.wait())
        await asyncio.wait([replaying, enough], return_when=asyncio.FIRST_COMPLETED)
        enough.cancel()
        if not replaying.cancel():
            replaying.result()
        return list(preview.items.values())

    async def bring_in(self, agent: str, history_id: str, variables: Variables) -> Session:
        """The thread for this conversation, imported if there is none yet."""
        async with self._importing:
            if thread_id := self._threads_by_history(agent).get(history_id):
                return self._manager.session(thread_id)
            entry = await self._find(agent, history_id, variables)
            thread = Thread(
                id=str(uuid.uuid4()),
                title=entry.title,
                agent=agent,
                directory=os.path.realpath(entry.directory),
                is_draft=True,  # unlisted until it is whole
                history_id=history_id,
                history_place=self._manager.launcher.history_place(agent, variables),
                imported_from=history_id,
                created_at=entry.updated_at or time.time(),
                active_at=time.time(),
                resumed_at=time.time(),
            )
            session = self._manager.add(thread)
            try:
                await self._replay(session, entry, variables)
                session.state.update(is_draft=False, read_items=session.state.conversation.count)
                self._manager.records.save()
            except BaseException:
                session.state.update(is_draft=True)
                await self._manager.close_thread(thread.id)
                raise
        self._note_if_read_only(session, variables)
        return session

    async def catch_up(self, session: Session, variables: Variables) -> None:
        """Add what was said in the agent's own app since the thread last saw its history."""
        thread = session.thread
        has_history = thread.history_id or thread.lost_histories
        if not has_history or thread.in_turn or thread.status == "starting":
            return
        self._note_if_read_only(session, variables)
        try:
            if thread.lost_histories or thread.status == "stopped":
                async with session.in_order:
                    await find_history(self._manager, session, variables)
            if (thread := session.thread).history_id is None:
                return
            history = self._manager.launcher.history_of(thread, variables)
            if not history.has_times or (history.is_exclusive and thread.status != "stopped"):
                return
            async with session.in_order:
                entry, thread = await history.find(thread.history_id), session.thread
                known = max(thread.synced_at, self._checked.get(thread.id, 0))
                is_unsure = thread.uncompared and not history.is_exclusive
                if entry and (entry.updated_at > known or is_unsure) and not thread.in_turn:
                    self._checked[thread.id] = entry.updated_at
                    if await self._replay(session, entry, variables):
                        session.state.note_activity()
                        session.state.update(unread=True, rewinds=())
                        await session.lifecycle.stop()  # It would not know of those turns.
        except (LinkCodeError, OSError) as error:
            log.warning("Could not catch up with %s: %s", thread.history_id, error)

    async def follow(self, session: Session, variables: Variables) -> None:
        """Catch up now, and whenever the history's file changes, until cancelled."""
        await asyncio.shield(self.catch_up(session, variables))
        while (thread := session.thread).history_id is None:  # a draft, or in its first turn
            await session.state.history_named.wait()
            session.state.history_named.clear()
        with contextlib.suppress(LinkCodeError, OSError):
            history = self._manager.launcher.history_of(thread, variables)
            for _ in range(FILE_TRIES):  # an agent names its history a moment before writing it
                if file := await asyncio.to_thread(history.file, thread.history_id):
                    break
                await asyncio.sleep(0.5)
            else:
                return
            watchfiles = await asyncio.to_thread(importlib.import_module, "watchfiles")
            # The timeout covers a change made while the watch was being set up, or to a file
            # that was replaced.
            async for _ in watchfiles.awatch(
                file,
                step=200,
                debounce=600,
                rust_timeout=1000,
                yield_on_timeout=True,
                stop_event=Cancellation(),
            ):
                await asyncio.shield(self.catch_up(session, variables))

    async def _replay(self, session: Session, entry: HistoryEntry, variables: Variables) -> bool:
        """Returns whether there was anything new."""
        state, thread = session.state, session.thread
        history = self._manager.launcher.history_of(thread, variables)
        own_turns = thread.uncompared
        if history.is_exclusive or (own_turns and own_turns.history_id != thread.history_id):
            own_turns = None
        replay = IntoThread(state.recorder, thread.synced_at, own_turns)
        offset = await history.replay(entry, replay, thread.synced_offset)
        replay.take_what_was_said_meanwhile()
        if replay.took_any and not await self._manager.launcher.is_open_elsewhere(
            thread, variables
        ):
            replay.close_open_work()
        if replay.turn_first_item is not None:
            state.update(turn_first_item=replay.turn_first_item)
        state.update(synced_at=replay.latest or time.time(), synced_offset=offset, uncompared=None)
        return replay.took_any

    def _note_if_read_only(self, session: Session, variables: Variables) -> None:
        adapter = self._manager.configuration.adapters.get(session.thread.agent)
        reason = None
        if adapter is None:
            reason = f"{session.thread.agent} is no longer in config.toml."
        elif not adapter.locate(variables, session.thread.directory):
            reason = f"{adapter.info.label} is not installed. {adapter.install_hint}"
        session.state.update(read_only=reason)


def _entry_of(thread: Thread) -> HistoryEntry:
    return HistoryEntry(
        agent=thread.agent,
        history_id=thread.history_id or "",
        title=thread.title,
        directory=thread.directory,
        updated_at=thread.active_at,
    )
