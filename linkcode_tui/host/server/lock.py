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
    def __init__(self, paths: Paths, descriptor: int) -> None:
        self._file = paths.lock_file
        self._descriptor = descriptor
        self.leftover = HostRecord.read(paths)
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
        from linkcode_tui.store.failures import using  # SQLite stays off the launch path

        with using(self._file):
            os.ftruncate(self._descriptor, 0)
            os.pwrite(self._descriptor, json.dumps(self.record._asdict()).encode(), 0)

    def release(self) -> None:
        os.ftruncate(self._descriptor, 0)
        os.close(self._descriptor)
