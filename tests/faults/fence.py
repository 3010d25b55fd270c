"""Keeps random input from acting outside a scratch home, whatever commands the app gains."""

import contextlib
import errno
import functools
import os
import sys
from pathlib import Path

_CHANGING = ("os.mkdir", "os.remove", "os.rmdir", "os.chmod", "os.truncate", "shutil.rmtree")
_MOVING = ("os.rename", "os.link", "os.symlink")
_fences = []


class _Fence:
    def __init__(self, folders, programs):
        self._folders = folders
        self._programs = programs

    def allows(self, event, arguments):
        match event, arguments:
            case "open", (path, _, flags) if flags & (os.O_WRONLY | os.O_RDWR):
                return path == os.devnull or self._holds(path)
            case (("os.remove" | "os.rmdir"), (_, int(folder))) if folder >= 0:
                return True  # within a tree whose removal was allowed
            case _, (path, *_) if event in _CHANGING:
                return self._holds(path)
            case _, (source, target, *_) if event in _MOVING:
                return self._holds(source) and self._holds(target)
            case "socket.connect", (_, address):
                return isinstance(address, str) and self._holds(address)
            case "subprocess.Popen", (program, words, directory, _):
                if "-C" in words:
                    directory = words[words.index("-C") + 1]
                is_watchdog = "linkcode-watchdog" in words
                is_known = os.path.basename(program) in self._programs
                return is_watchdog or (is_known and self._holds(directory or "."))
        return event not in ("os.system", "os.exec", "webbrowser.open")

    def _holds(self, path):
        if isinstance(path, int):
            return True
        return any(map(Path(os.fsdecode(path)).resolve().is_relative_to, self._folders))


def _audit(event, arguments):
    if _fences and not _fences[0].allows(event, arguments):
        raise PermissionError(errno.EACCES, f"The fence stopped {event}")


@contextlib.contextmanager
def fenced(folders, programs):
    """This process may write, connect and start these programs only inside those folders."""
    _install()
    _fences.append(_Fence([folder.resolve() for folder in folders], programs))
    try:
        yield
    finally:
        _fences.clear()


@functools.cache
def _install():
    sys.addaudithook(_audit)  # which can never be removed
