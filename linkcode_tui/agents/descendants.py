"""Finding and ending everything that an agent started.

Process groups miss a child that calls `setsid`, and parent links miss an orphan. So each agent
gets a tag in its environment, which descendants inherit. A reused process id does not have it.
"""

import contextlib
import os
import sys
import time

import psutil

TAG_VARIABLE = "LINKCODE_AGENT"
GRACE_SECONDS = 1.5


def _tag_of(process: psutil.Process) -> str:
    try:
        return process.environ().get(TAG_VARIABLE, "")
    except (psutil.Error, OSError):
        return ""


def inherited_tag(pid: int, prefix: str) -> str | None:
    """The tag of its furthest ancestor with this prefix, since a process can change its own."""
    try:
        process = psutil.Process(pid)
        tags = map(_tag_of, reversed([process, *process.parents()]))
        return next((tag for tag in tags if tag.startswith(prefix)), None)
    except psutil.Error:
        return None


def is_someone_elses(pid: int, tag: str) -> bool:
    """Whether the process is alive and does not belong to an agent with this tag."""
    try:
        return _is_alive(psutil.Process(pid)) and not inherited_tag(pid, tag)
    except (psutil.Error, ValueError):
        return False


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _tagged(tag: str) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if process not in found and _tag_of(process).startswith(tag):
                # Children count even if they cleared their environment.
                found.update([process], process.children(recursive=True))
    return {process for process in found if process.pid != os.getpid()}


def end_tagged(tag: str) -> None:
    """Ask every process under this tag to end, and kill those that stay. Blocks."""
    if not (processes := _tagged(tag)):
        return
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    # psutil.wait_procs would reap our own child, and asyncio would lose its exit status.
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)
    killed: set[psutil.Process] = set()
    # The search is repeated, since a process may start another just before it is killed.
    while survivors := (processes | _tagged(tag)) - killed:
        killed |= survivors
        for process in survivors:
            with contextlib.suppress(psutil.Error):
                process.kill()


if __name__ == "__main__":
    end_tagged(sys.argv[1])
