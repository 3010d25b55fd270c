"""The file lock that makes one process the host of a data folder, and says where to find it."""

import fcntl
import json
import os
import socket
import uuid
from typing import NamedTuple, Self

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store.paths import Paths, socket_folder


class HostRecord(NamedTuple):
    """What the lock file says about the host that holds it."""

    machine: str
    socket: str
    tag: str
    """Marks the processes of this host's agents."""

    @classmethod
    def read(cls, paths: Paths) -> Self | None:
        """None if no host wrote one, or the last one ended cleanly."""
        try:
            record = json.loads(paths.lock_file.read_text())
            return cls(*(str(record[field]) for field in cls._fields))
        except (OSError, ValueError, KeyError, TypeError):
            return None


class HostLock:
    """The right to be the host. The system takes it back if the process dies."""

    def __init__(self, paths: Paths, descriptor: int) -> None:
        self._file = paths.lock_file
        self._descriptor = descriptor
        self.leftover = HostRecord.read(paths)
        """The record of a host that was killed, whose agents may still run."""
        address = socket_folder(paths) / "host.sock"
        self.record = HostRecord(socket.gethostname(), str(address), uuid.uuid4().hex)

    @classmethod
    def acquire(cls, paths: Paths) -> Self | None:
        """None if another process is the host."""
        try:
            paths.create()
            descriptor = os.open(paths.lock_file, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return cls(paths, descriptor)
            except BaseException:
                os.close(descriptor)
                raise
        except BlockingIOError:
            return None
        except OSError as error:
            raise LinkCodeError(
                f"Cannot use {error.filename or paths.data}: {error.strerror}.",
                "Make it writable and leave it room, or set LINKCODE_HOME to another folder.",
            ) from error

    def publish(self) -> None:
        # It imports SQLite, which takes 2 ms that a window's first paint would wait for.
        from linkcode_tui.store.failures import using

        with using(self._file):
            os.ftruncate(self._descriptor, 0)
            os.pwrite(self._descriptor, json.dumps(self.record._asdict()).encode(), 0)

    def give_back(self) -> None:
        """For a process that never became the host. The leftover record stays for the next."""
        os.close(self._descriptor)

    def release(self) -> None:
        os.ftruncate(self._descriptor, 0)
        os.close(self._descriptor)
