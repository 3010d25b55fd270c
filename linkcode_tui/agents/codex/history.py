"""Codex's conversations: listed from its files, and played back by Codex itself."""

import asyncio
import contextlib
import glob
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import psutil

from linkcode_tui.agents.base import Spawn
from linkcode_tui.agents.codex.items import events_of
from linkcode_tui.agents.codex.server import initialize, pages
from linkcode_tui.agents.events import ItemReported, TaskChanged
from linkcode_tui.agents.history import FileHistory, Marked, Replay, rows_of
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import one_line
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.rpc import Peer, RpcError

# Context that Codex sends in the user's role.
_INJECTED = ("<", "# AGENTS.md")


class CodexHistory(FileHistory):
    is_exclusive = True

    def __init__(self, folder: Path, spawn: Spawn) -> None:
        self._folder = folder
        self._spawn = spawn

    def files(self) -> Iterable[Path]:
        return self._folder.glob("sessions/*/*/*/rollout-*.jsonl")

    def file(self, history_id: str) -> Path | None:
        pattern = f"sessions/*/*/*/rollout-*-{glob.escape(history_id)}.jsonl"
        return None if "/" in history_id else next(self._folder.glob(pattern), None)

    def holders(self, history_id: str) -> list[int]:
        """Codex keeps a lock file open for each thread that it has loaded."""
        holders = []
        for process in psutil.process_iter(["name"]):
            with contextlib.suppress(psutil.Error):
                files = process.open_files() if "codex" in (process.info["name"] or "") else ()
                if any("writer-locks" in f.path and history_id in f.path for f in files):
                    holders.append(process.pid)
        return holders

    def describe(self, file: Path) -> HistoryEntry | None:
        about: Json = next((row["payload"] for _, row in rows_of(file)), {})
        # Only a subagent's conversation has an object as its source.
        if "id" not in about or isinstance(about.get("source"), dict):
            return None
        for _, row in rows_of(file, mentioning=b'"user"'):
            if row["payload"].get("role") == "user":
                texts = (part.get("text", "").strip() for part in row["payload"]["content"])
                if title := next((t for t in texts if t and not t.startswith(_INJECTED)), ""):
                    return HistoryEntry(
                        agent="codex",
                        history_id=about["id"],
                        title=one_line(title, 100),
                        directory=about["cwd"],
                        updated_at=file.stat().st_mtime,
                    )
        return None

    async def prompts(self, history_id: str) -> list[Marked]:
        """A copy can end only with a whole turn."""
        prompts: list[Marked] = []
        previous = None
        async with self._asking() as peer:
            async for turn in _turns(peer, history_id):
                for event in (it for raw in turn["items"] for it in events_of(raw, "/", None)):
                    if isinstance(event, ItemReported) and event.item.kind == "user":
                        prompts.append(Marked(event.item.text, previous))
                        previous = None
                previous = turn["id"]
        return prompts

    async def replay(self, entry: HistoryEntry, replay: Replay, offset: int = 0) -> int:
        async def read(thread_id: str, task_id: str | None) -> None:
            async for turn in _turns(peer, thread_id):
                for raw in turn["items"]:
                    started_ms = raw.get("startedAtMs") or 1000 * (turn.get("startedAt") or 0)
                    replay.at(started_ms / 1000)
                    for event in events_of(raw, entry.directory, task_id):
                        replay.report(event)
                        if isinstance(event, TaskChanged) and event.id not in seen:
                            seen.add(event.id)
                            await read(event.id, event.id)
                            replay.report(TaskChanged(event.id, "done"))

        seen = {entry.history_id}
        async with self._asking() as peer:
            await read(entry.history_id, None)
        return 0

    @contextlib.asynccontextmanager
    async def _asking(self) -> AsyncIterator[Peer]:
        async with self._spawn("") as process:
            peer = Peer(process.write)
            reader = asyncio.create_task(peer.run(process.messages()))
            try:
                await initialize(peer)
                yield peer
            except RpcError as error:
                raise LinkCodeError(f"Codex cannot read that conversation: {error}.") from error
            finally:
                reader.cancel()


def _turns(peer: Peer, thread_id: str) -> AsyncIterator[Json]:
    listing = {"threadId": thread_id, "itemsView": "full", "sortDirection": "asc"}
    return pages(peer, "thread/turns/list", listing)
