"""Codex's running commands. One that outlives its turn goes on as a background task."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from linkcode_tui.agents.codex.items import command_of
from linkcode_tui.agents.codex.server import pages
from linkcode_tui.agents.events import Event, InTask, ItemReported, TaskChanged, within
from linkcode_tui.model.conversation.items import Notice, ToolCall
from linkcode_tui.model.conversation.tasks import TaskStatus
from linkcode_tui.model.text import OUTPUT_LIMIT
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.rpc import Peer, RpcError


@dataclass
class _Command:
    raw: Json
    thread_id: str
    task_id: str | None
    """The subagent that ran it."""
    in_background: bool = False
    is_stopped: bool = False


class Commands:
    """Follows the shell commands that Codex has running, shows them and stops them."""

    def __init__(self, peer: Peer, directory: str, report: Callable[[Event], None]) -> None:
        self._peer = peer
        self._directory = directory
        self._report = report
        self._open: dict[str, _Command] = {}
        self.interrupted: set[str] = set()
        """The threads whose latest turn was interrupted."""

    @property
    def in_background(self) -> list[str]:
        return [own for own, command in self._open.items() if command.in_background]

    def started(self, raw: Json, thread_id: str, task_id: str | None) -> None:
        raw = {"startedAtMs": 1000 * command_of(raw, self._directory).started_at} | raw
        command = self._open[raw["id"]] = _Command(raw, thread_id, task_id)
        if thread_id in self.interrupted:  # A command is announced a moment after it begins.
            command.is_stopped = True
            self._report(within(task_id, ItemReported(self._show(command), raw["id"])))
        else:
            self._show(command)

    def printed(self, item_id: str, text: str) -> None:
        if command := self._open.get(item_id):
            output = (command.raw.get("aggregatedOutput") or "") + text
            command.raw["aggregatedOutput"] = output[-OUTPUT_LIMIT:]
            self._show(command)

    def ended(self, raw: Json, task_id: str | None) -> None:
        command = self._open.pop(raw["id"], None) or _Command(raw, "", task_id)
        command.raw = command.raw | raw
        call = self._show(command)
        if command.in_background:
            status: TaskStatus = "done" if call.status == "done" else "failed"
            how = f"ended with {call.result}" if call.result else "ended"
            if command.is_stopped:
                status, how = "stopped", "was stopped"
            self._report(ItemReported(Notice(text=f"A background command {how}: {call.text}")))
            self._report(TaskChanged(raw["id"], status))

    def turn_ended(self, thread_id: str) -> None:
        """Call this before reporting the end, which cancels the calls that are still open."""
        for own, command in list(self._open.items()):
            if command.thread_id != thread_id or command.in_background or command.is_stopped:
                continue
            if not command.raw.get("processId"):  # It never began.
                del self._open[own]
                continue
            call = command_of(command.raw, self._directory)
            handed_over = call.but(status="done", result="in the background")
            self._report(within(command.task_id, ItemReported(handed_over, own)))
            self._report(
                TaskChanged(own, "running", call.text, command.task_id, in_background=True)
            )
            command.in_background = True
            self._show(command)

    async def stop(self, item_id: str) -> None:
        command = self._open[item_id]
        command.is_stopped = True
        await self._terminate(command.thread_id, lambda found: found == item_id)

    def mark_turn_interrupted(self, thread_id: str) -> None:
        """Count the turn's commands as stopped, so that none becomes a background task."""
        self.interrupted.add(thread_id)
        for command in self._open.values():
            if command.thread_id == thread_id and not command.in_background:
                command.is_stopped = True

    async def stop_those_of_the_turn(self, thread_id: str) -> None:
        """End this turn's commands, which an interrupt leaves running. Earlier ones go on."""
        await self._terminate(thread_id, lambda found: found not in self.in_background)

    async def _terminate(self, thread_id: str, is_meant: Callable[[str], bool]) -> None:
        thread = {"threadId": thread_id}
        with contextlib.suppress(RpcError):  # The thread may have ended meanwhile.
            listed = [
                it async for it in pages(self._peer, "thread/backgroundTerminals/list", thread)
            ]
            for terminal in listed:
                if is_meant(terminal["itemId"]):
                    process = thread | {"processId": terminal["processId"]}
                    await self._peer.call("thread/backgroundTerminals/terminate", process)

    def _show(self, command: _Command) -> ToolCall:
        call = command_of(command.raw, self._directory)
        if command.is_stopped:
            call = call.but(status="cancelled", result="")
        if command.in_background:
            self._report(InTask(call.call_id, ItemReported(call, call.call_id)))
        elif not command.is_stopped:  # The end of its turn has shown that one as cancelled.
            self._report(within(command.task_id, ItemReported(call, call.call_id)))
        return call
