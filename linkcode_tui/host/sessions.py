"""The session manager: it hands out each thread's session, and closes threads."""

import asyncio
from collections import deque
from collections.abc import Callable
from weakref import WeakValueDictionary

from linkcode_tui.host.changes.managed_worktrees import ManagedWorktrees
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.thread.store import Observer, ThreadStore
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.record import ThreadRecord

RECENT_SESSIONS = 32
REMEMBERED_WITHDRAWALS = 10


class Sessions(Observer):
    """A session is freed once its thread is at rest, nothing uses it, and it is not recent."""

    def __init__(
        self, store: ThreadStore, worktrees: ManagedWorktrees, make: Callable[[str], Session]
    ) -> None:
        self._store = store
        self._worktrees = worktrees
        self._make = make
        self._known: WeakValueDictionary[str, Session] = WeakValueDictionary()
        self._live: dict[str, Session] = {}
        self._recent: deque[Session] = deque(maxlen=RECENT_SESSIONS)
        self.withdrawn: deque[str] = deque(maxlen=REMEMBERED_WITHDRAWALS)
        """Texts taken out of a queue, newest first. They can be recalled like sent ones."""

    def __getitem__(self, thread_id: str) -> Session:
        self._store.record(thread_id)
        if (session := self._known.get(thread_id)) is None:
            self._store.save_items_of(thread_id)  # An earlier session may have left some.
            session = self._known[thread_id] = self._make(thread_id)
            self._recent.append(session)
        return session

    @property
    def live(self) -> list[Session]:
        """Those with an agent, or with any work."""
        return list(self._live.values())

    def thread_changed(self, thread_id: str) -> None:
        thread, session = self._store.threads.get(thread_id), self._known.get(thread_id)
        if (
            thread
            and session
            and (thread.status != "stopped" or thread.at_work or thread.is_titling)
        ):
            self._live[thread_id] = session
        elif session := self._live.pop(thread_id, None):
            self._recent.append(session)

    def recover(self) -> None:
        """Close what the last host left open, if it was killed."""
        for thread_id, start in self._store.noted_unindexed.items():
            if thread_id in self._store.records:
                self[thread_id].state.conversation.reload(start)
        for record in list(self._store.records.values()):
            if record.unfinished:
                self[record.id].turns.recover()

    def add(self, record: ThreadRecord) -> Session:
        self._store.put(record)
        return self[record.id]

    def asking(self, request_id: str) -> Session:
        for session in self.live:
            if any(request.id == request_id for request in session.thread.requests):
                return session
        raise LinkCodeError("That request was already answered, or has expired.")

    def withdraw(self, thread_id: str, message_id: str) -> None:
        self.withdrawn.appendleft(self[thread_id].withdraw(message_id).text)

    async def close_with_worktree(self, thread_id: str) -> str | None:
        """That goes too if nothing would be lost. Returns what became of it."""
        state = self[thread_id].state
        await self.close(thread_id)
        if state.thread.is_draft or (worktree := state.thread.worktree) is None:
            return None
        try:
            return await self._worktrees.remove(worktree.path, ())
        except LinkCodeError as refusal:
            return str(refusal)

    async def close(self, thread_id: str) -> None:
        session = self[thread_id]
        await session.stop()
        if session.thread.wants_worktree and not session.thread.is_draft:
            await self._worktrees.made(thread_id)
        await session.checkpoints.drop()
        async with session.in_order:  # A fork may still be copying it.
            while session.thread.status != "stopped":  # Another client resumed it meanwhile.
                await session.stop()
            if not session.state.is_closed:
                await self._store.remove(thread_id)
                session.discard_queued_images()

    async def stop_all(self) -> None:
        await asyncio.gather(*(session.stop() for session in self.live))
        await self._worktrees.made()
        await asyncio.gather(*(it.checkpoints.taken() for it in list(self._known.values())))
