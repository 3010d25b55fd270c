"""Agents' own conversations: importing them, and keeping threads in step with them."""

import asyncio
import contextlib
import importlib
import logging
import os
import time
import uuid

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.history.finding import HistoryFinder
from linkcode_tui.host.history.replays import IntoPreview, IntoThread
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.launcher import Launcher
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.conversation.items import Item
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.history_link import HistoryLink
from linkcode_tui.model.thread.record import Agent, Filing, Place, ThreadRecord
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.wire.jobs import Cancellation

FILE_TRIES = 6

log = logging.getLogger(__name__)


class Histories:
    def __init__(
        self,
        store: ThreadStore,
        sessions: Sessions,
        configuration: Configuration,
        launcher: Launcher,
    ) -> None:
        self._store = store
        self._sessions = sessions
        self._configuration = configuration
        self._launcher = launcher
        self._finder = HistoryFinder(store, launcher)
        self._importing = asyncio.Lock()
        self._listed: dict[tuple[str, str], HistoryEntry] = {}
        self._checked: dict[str, float] = {}

    async def entries(self, agent: str, variables: Variables) -> list[HistoryEntry]:
        listed = await self._launcher.history(agent, variables).entries()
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
        if self._launcher.history(agent, variables).has_times:
            return []
        return [
            _entry_of(record)
            for record in self._store.database.threads(closed=True)
            if record.agent.name == agent and record.history.id
        ]

    def _threads_by_history(self, agent: str) -> dict[str, str]:
        return {
            history_id: thread.id
            for thread in self._store.threads.values()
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
        history = self._launcher.history(agent, variables)
        replaying = asyncio.create_task(history.replay(entry, preview))
        enough = asyncio.create_task(preview.is_full.wait())
        await asyncio.wait([replaying, enough], return_when=asyncio.FIRST_COMPLETED)
        enough.cancel()
        if not replaying.cancel():
            replaying.result()
        return list(preview.items.values())

    async def bring_in(self, agent: str, history_id: str, variables: Variables) -> Thread:
        """The thread for this conversation, imported if there is none yet."""
        async with self._importing:
            thread_id = self._threads_by_history(agent).get(history_id)
            thread_id = thread_id or await self._import(agent, history_id, variables)
        await self.catch_up(thread_id, variables)
        return self._store.thread(thread_id)

    async def _import(self, agent: str, history_id: str, variables: Variables) -> str:
        entry, now = await self._find(agent, history_id, variables), time.time()
        place = self._launcher.history_place(agent, variables)
        record = ThreadRecord(
            id=str(uuid.uuid4()),
            agent=Agent(agent),
            place=Place(os.path.realpath(entry.directory)),
            filing=Filing(entry.updated_at or now, now, resumed_at=now, title=entry.title),
            history=HistoryLink(history_id, place, imported_from=history_id),
        )
        # It is not listed until the import is whole.
        session = self._sessions.add(record.listed(False))
        state = session.state
        try:
            await self._replay(session, entry, variables)
            await self._store.all_saved()
            count = state.conversation.count
            state.become(
                state.record.with_parts(state.record.turns.read_up_to(count, of=count)).listed()
            )
            self._store.save()
        except BaseException:
            state.become(state.record.listed(False))
            await self._sessions.close(record.id)
            raise
        return record.id

    async def catch_up(self, thread_id: str, variables: Variables) -> None:
        """Add what was said in the agent's own app since the thread last saw its history."""
        session = self._sessions[thread_id]
        thread = session.thread
        has_history = thread.history_id or thread.lost_histories
        if not has_history or thread.in_turn or thread.status == "starting":
            return
        self._note_if_read_only(session, variables)
        try:
            if thread.lost_histories or thread.status == "stopped":
                async with session.in_order:
                    await self._finder.find(session, variables)
            if (thread := session.thread).history_id is None:
                return
            history = self._launcher.history_of(thread, variables)
            if not history.has_times or (history.is_exclusive and thread.status != "stopped"):
                return
            async with session.in_order:
                entry, thread = await history.find(thread.history_id), session.thread
                known = max(thread.synced_at, self._checked.get(thread.id, 0))
                is_unsure = session.state.record.history.uncompared and not history.is_exclusive
                if entry and (entry.updated_at > known or is_unsure) and not thread.in_turn:
                    self._checked[thread.id] = entry.updated_at
                    if await self._replay(session, entry, variables):
                        session.state.note_activity()
                        session.state.change(session.state.record.turns.with_news().with_rewinds())
                        await session.lifecycle.stop()  # It would not know of those turns.
        except (LinkCodeError, OSError) as error:
            log.warning("Could not catch up with %s: %s", thread.history_id, error)

    async def follow(self, thread_id: str, variables: Variables) -> None:
        """Catch up now, and whenever the history's file changes, until cancelled."""
        if thread_id not in self._store.threads:
            return
        session = self._sessions[thread_id]
        await asyncio.shield(self._catch_up_if_open(thread_id, variables))
        # A thread has no history until some way into its first turn.
        while (thread := session.thread).history_id is None:
            await session.listener.history_named.wait()
            session.listener.history_named.clear()
        with contextlib.suppress(LinkCodeError, OSError):
            history = self._launcher.history_of(thread, variables)
            # An agent names its history a moment before it writes the file.
            for _ in range(FILE_TRIES):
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
                await asyncio.shield(self._catch_up_if_open(thread_id, variables))

    async def own_cli_command(self, thread_id: str, inherited: Variables) -> list[str]:
        """Stops the thread's agent, so that the conversation has one writer."""
        session = self._sessions[thread_id]
        adapter = self._configuration.adapter(session.thread.agent)
        variables = session.thread.variables(inherited)
        arguments = adapter.cli_arguments(session.thread.history_id or "", variables)
        await self._launcher.require_sole_writer(session.thread, variables)
        await session.stop()
        return adapter.interactive(arguments, variables)

    async def _catch_up_if_open(self, thread_id: str, variables: Variables) -> None:
        if thread_id in self._store.threads:
            await self.catch_up(thread_id, variables)

    async def _replay(self, session: Session, entry: HistoryEntry, variables: Variables) -> bool:
        """Returns whether there was anything new."""
        state, thread = session.state, session.thread
        history = self._launcher.history_of(thread, variables)
        own_turns = state.record.history.uncompared
        if history.is_exclusive or (own_turns and own_turns.history_id != thread.history_id):
            own_turns = None
        replay = IntoThread(state.log, thread.synced_at, own_turns)
        offset = await history.replay(entry, replay, thread.synced_offset)
        replay.take_what_was_said_meanwhile()
        if replay.took_any and not await self._launcher.is_open_elsewhere(thread, variables):
            replay.close_open_work()
        if replay.turn_first_item is not None:
            state.change(state.record.turns.starting_at(replay.turn_first_item))
        state.change(state.record.history.caught_up(replay.latest or time.time(), offset))
        return replay.took_any

    def _note_if_read_only(self, session: Session, variables: Variables) -> None:
        adapter = self._configuration.adapters.get(session.thread.agent)
        reason = None
        if adapter is None:
            reason = f"{session.thread.agent} is no longer in config.toml."
        elif not adapter.locate(variables, session.thread.directory):
            reason = f"{adapter.info.label} is not installed. {adapter.install_hint}"
        session.state.change(session.state.record.agent.unavailable_since(reason))


def _entry_of(record: ThreadRecord) -> HistoryEntry:
    return HistoryEntry(
        agent=record.agent.name,
        history_id=record.history.id or "",
        title=record.filing.title,
        directory=record.place.directory,
        updated_at=record.filing.active_at,
    )
