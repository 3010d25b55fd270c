"""An ACP agent's conversations, which only the running agent can list or play back."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from linkcode_tui.agents.acp.connection import AcpConnection
from linkcode_tui.agents.base import Launch, Spawn
from linkcode_tui.agents.events import Event
from linkcode_tui.agents.history import History, Replay, moment_of
from linkcode_tui.model.agents import AgentInfo, HistoryEntry
from linkcode_tui.model.approvals.requests import Answer, Request
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import one_line


class _Onlooker:
    """The listener while a history is read: it passes events on and denies every request."""

    def __init__(self, replay: Replay | None) -> None:
        self._replay = replay

    def report(self, event: Event) -> None:
        if self._replay:
            self._replay.report(event)

    async def ask(self, request: Request) -> Answer:
        return Answer(decision="deny")

    async def risk_of_editing(self, paths: Sequence[str]) -> str | None:
        return "A history is only being read."


class AcpHistory(History):
    has_times = False

    def __init__(self, info: AgentInfo, spawn: Spawn | None) -> None:
        """`spawn` is None if the agent is not installed."""
        self._info = info
        self._spawn = spawn

    @contextlib.asynccontextmanager
    async def _connected(
        self, launch: Launch, replay: Replay | None
    ) -> AsyncIterator[AcpConnection]:
        if self._spawn is None:
            raise LinkCodeError(f"{self._info.label} is not installed.", "Install it first.")
        async with self._spawn(launch.directory) as process:
            connection = AcpConnection(self._info.label, process, launch, _Onlooker(replay))
            try:
                yield connection
            finally:
                await connection.close()

    async def entries(self) -> list[HistoryEntry]:
        if self._spawn is None:
            return []
        async with self._connected(Launch("", {}), None) as connection:
            sessions = await connection.list_sessions()
        return [
            HistoryEntry(
                agent=self._info.name,
                history_id=session["sessionId"],
                title=one_line(session.get("title") or session["sessionId"], 100),
                directory=session["cwd"],
                updated_at=moment_of({"timestamp": session.get("updatedAt")}),
            )
            for session in sessions
        ]

    async def replay(self, entry: HistoryEntry, replay: Replay, offset: int = 0) -> int:
        replay.at(entry.updated_at)
        launch = Launch(entry.directory, {}, history_id=entry.history_id)
        async with self._connected(launch, replay) as connection:
            await connection.replay()
        return 0
