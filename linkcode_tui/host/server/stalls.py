"""Noticing that the host's process is stopped, as by `kill -STOP`, and so will never answer.

Silence proves nothing: a host may be busy, and a commit's hook may take an hour. So the system is
asked about the process, which also works for a host of any version.
"""

import asyncio
import contextlib
import os
import socket
import struct
import sys
from pathlib import Path

from linkcode_tui.model.errors import HostStalled

CHECK_SECONDS = 1
_MACOS_LOCAL_PEERPID = (0, 2)


def _stopped(pid: int) -> HostStalled:
    return HostStalled(
        f"LinkCode's host, process {pid}, is stopped.",
        f"Resume it with `kill -CONT {pid}`, or end it and its turns with `kill -KILL {pid}`.",
    )


def _silent(pid: int) -> HostStalled:
    return HostStalled(
        f"LinkCode's host, process {pid}, does not answer.",
        f"Try again, or end it and its turns with `kill -KILL {pid}`.",
    )


def _pid_behind(writer: asyncio.StreamWriter) -> int:
    """The process that listens on a Unix socket, or 0 if it cannot be seen from here."""
    connection: socket.socket = writer.get_extra_info("socket")
    try:
        if sys.platform == "darwin":
            return connection.getsockopt(*_MACOS_LOCAL_PEERPID)
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return int(struct.unpack("iII", credentials)[0])
    except OSError:
        return 0


async def fail_when_stopped(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Watch a connection until it closes. If its host stops, reading raises `HostStalled`."""
    pid = _pid_behind(writer)
    earlier = None
    while pid:
        await asyncio.sleep(CHECK_SECONDS)
        if writer.is_closing():
            return
        latest = await asyncio.to_thread(_time_used_if_stopped, pid)
        # A profiler or a CPU limiter also stops a process, but lets it run between two checks.
        if latest is not None and latest == earlier:
            reader.set_exception(_stopped(pid))
            writer.transport.abort()
            return
        earlier = latest


def _time_used_if_stopped(pid: int) -> float | None:
    try:
        import psutil  # It takes 8 ms, and most commands are over before the first check.
    except ImportError:  # LinkCode was reinstalled meanwhile, which need not end this client.
        return None
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_STOPPED:
            return float(sum(process.cpu_times()[:2]))
    return None


def stall_of_holder(lock_file: Path, *, is_overdue: bool) -> HostStalled | None:
    """For a host that takes no connection, and is known only by its lock. Slow, and blocks."""
    import psutil  # It takes 8 ms, and is needed only when the host cannot be reached.

    path = os.path.realpath(lock_file)
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            is_stopped = process.status() == psutil.STATUS_STOPPED
            if process.pid == os.getpid() or not (is_stopped or is_overdue):
                continue
            if any(file.path == path for file in process.open_files()):
                return _stopped(process.pid) if is_stopped else _silent(process.pid)
    return None
