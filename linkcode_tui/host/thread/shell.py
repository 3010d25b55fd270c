"""The user's `!`, setup and check commands. They show in the thread; the agent is not told."""

import asyncio
import signal
import time
import uuid

from linkcode_tui.agents.events import TaskChanged
from linkcode_tui.agents.process import AgentProcess
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.model.conversation.items import ToolCall, ToolStatus
from linkcode_tui.model.conversation.tasks import USERS_TASK_PREFIX
from linkcode_tui.model.text import OUTPUT_LIMIT, one_line, tidy_output
from linkcode_tui.wire.jobs import BackgroundJobs

SHOW_EVERY_SECONDS = 0.1


def shell_command(shell: str, command: str) -> list[str]:
    return ["/bin/sh", "-c", 'exec "$0" -c -- "$1" 2>&1 </dev/null', shell, command]


class Shells:
    """The commands of one thread that LinkCode runs itself."""

    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self._jobs = BackgroundJobs()
        self.running: dict[str, AgentProcess] = {}
        self._stopped: set[AgentProcess] = set()

    def follow(self, process: AgentProcess, command: str, name: str = "Shell") -> asyncio.Task[int]:
        """The task's result is the exit status."""
        call = ToolCall(
            call_id=f"{USERS_TASK_PREFIX}{uuid.uuid4().hex}",
            name=name,
            action="run",
            text=one_line(command),
            detail=command,
            by_user=True,
            started_at=time.time(),
        )
        self.running[call.call_id] = process
        self._state.change_task(
            TaskChanged(call.call_id, "running", f"!{call.text}", in_background=True)
        )
        return self._jobs.start(self._show(process, call, self._state.conversation.put(call)))

    async def stop(self, task_id: str | None = None) -> None:
        chosen = [found for own, found in self.running.items() if task_id in (None, own)]
        self._stopped.update(chosen)
        await asyncio.gather(*(process.end() for process in chosen))
        if task_id is None:
            await self._jobs.wait()

    async def _show(self, process: AgentProcess, call: ToolCall, index: int) -> int:
        tail, dropped = b"", 0

        async def read() -> None:
            nonlocal tail, dropped
            while chunk := await process.read_some():
                dropped += max(0, len(tail) + len(chunk) - OUTPUT_LIMIT // 2)
                tail = (tail + chunk)[-OUTPUT_LIMIT // 2 :]

        def show(status: ToolStatus, result: str = "") -> None:
            note = f"… {dropped:,} bytes left out …\n" if dropped else ""
            output = tidy_output(note + tail.decode(errors="replace"))
            self._state.conversation.replace(
                index, call.but(status=status, result=result, output=output)
            )

        reading, exited = asyncio.create_task(read()), asyncio.create_task(process.exited.wait())
        while not (await asyncio.wait([exited], timeout=SHOW_EVERY_SECONDS))[0]:
            show("running")
        # The wait is short, since a child process may keep the pipe open.
        await asyncio.wait([reading], timeout=SHOW_EVERY_SECONDS)
        await process.end()
        reading.cancel()
        # A shell whose child was signalled first exits by itself, as if it had failed.
        code = -signal.SIGTERM if process in self._stopped else process.exit_status
        self._stopped.discard(process)
        show("cancelled" if code < 0 else "failed" if code else "done", f"exit {code}" * (code > 0))
        del self.running[call.call_id]
        self._state.change_task(
            TaskChanged(call.call_id, "stopped" if code < 0 else "failed" if code else "done")
        )
        return code
