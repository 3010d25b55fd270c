"""Why a file cannot be used, and what to do about it."""

import contextlib
import errno
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from linkcode_tui.model.errors import LinkCodeError

_MAKE_ROOM = "Free some disk space."
_MAKE_WRITABLE = "Make it and its folder writable."
_HINTS = {
    sqlite3.SQLITE_FULL: _MAKE_ROOM,
    sqlite3.SQLITE_IOERR: "Free some disk space, or check the disk.",
    sqlite3.SQLITE_READONLY: _MAKE_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _MAKE_WRITABLE,
    sqlite3.SQLITE_BUSY: "Close the other program that has it open.",
}


class Damaged(LinkCodeError):
    """The database is corrupt. Waiting will not help, and writing could make it worse."""

    def __init__(self, message: str, hint: str = "") -> None:
        mend = (
            "Quit LinkCode, then restore it from a backup, or move it aside and bring your"
            " conversations back with `linkcode import`."
        )
        super().__init__(message, hint or mend)


def unusable(path: Path, error: sqlite3.Error | OSError) -> LinkCodeError:
    if isinstance(error, OSError):
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        hint = _MAKE_ROOM if is_full else _MAKE_WRITABLE
        return LinkCodeError(f"Cannot write {path}: {error.strerror}.", hint)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return Damaged(f"{path} is damaged: {error}.")
    hint = _HINTS.get(code, "If this goes on, quit LinkCode and move it aside.")
    return LinkCodeError(f"Cannot use {path}: {error}.", hint)


@contextlib.contextmanager
def using(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise unusable(path, error) from error
