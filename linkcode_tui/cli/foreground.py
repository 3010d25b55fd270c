"""Letting the program outlive its terminal.

The process forks at its very start. The parent stands in for it towards the shell: it passes
signals on, and exits with the status it is sent. The child is the program, and can go on alone.
Job control stops only the parent, because the child may be the host of every other thread.
"""

import contextlib
import os
import signal
import sys
import termios
import threading
import time
from collections.abc import Callable
from typing import NoReturn, Self

from linkcode_tui.client import job_control

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
# Keyboard protocol, mouse, focus and paste reports off; wrapping, cursor and main screen back.
_RESET_TERMINAL = b"\x1b[<u\x1b[?1000;1003;1004;1006;1015;2004;2048l\x1b[?7;25h\x1b[?1049l"


class Foreground:
    """The child's tie to the shell: the signals that it gets, and the status that it owes."""

    def __init__(self, status_pipe: int, lifeline: int) -> None:
        self._status_pipe: int | None = status_pipe
        self.signal: int | None = None
        """The last signal that asked the program to end."""
        self.on_signal: Callable[[], object] = lambda: None
        for number in ENDING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # nohup's choice stands.
                signal.signal(number, self._signalled)
        self._was_suspended = False
        self._parent = os.getppid()
        # These are caught rather than ignored, since programs that it starts would inherit that.
        signal.signal(signal.SIGTSTP, self._note_suspension)
        signal.signal(signal.SIGCONT, self._note_suspension)
        signal.signal(signal.SIGTTIN, self._terminal_refused)
        signal.signal(signal.SIGTTOU, self._terminal_refused)
        threading.Thread(target=self._watch_parent, args=[lifeline], daemon=True).start()

    @classmethod
    def split(cls) -> Self:
        """Returns only in the child."""
        status_read, status_write = os.pipe()
        lifeline_read, lifeline_write = os.pipe()
        if child := os.fork():
            os.close(status_write)
            _stand_in_for(child, status_read)
        os.close(status_read)
        os.close(lifeline_write)
        return cls(status_write, lifeline_read)

    @property
    def is_suspended(self) -> bool:
        """Between Ctrl+Z and `fg` or `bg`, when the user expects no output."""
        return self._was_suspended and job_control.in_background()

    def hang_up(self) -> None:
        """The terminal is gone. Safe to call from any thread."""
        self._signalled(signal.SIGHUP)

    def leave(self, status: int) -> None:
        """Give the shell its prompt back, and go on without the terminal."""
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        _drop_terminal()
        os.chdir("/")
        os.setsid()
        pipe, self._status_pipe = self._status_pipe, None
        if pipe is not None:
            with contextlib.suppress(BrokenPipeError):
                os.write(pipe, bytes([status]))
        if self.signal and os.getppid() == self._parent:
            # A job that was told to end must not stay in the shell's list as stopped.
            with contextlib.suppress(OSError):
                os.kill(self._parent, signal.SIGCONT)

    def _signalled(self, number: int, _frame: object = None) -> None:
        if number == signal.SIGHUP:
            _drop_terminal()
        self.signal = number
        self.on_signal()

    def _note_suspension(self, number: int, _frame: object) -> None:
        self._was_suspended = number == signal.SIGTSTP

    def _terminal_refused(self, _number: int, _frame: object) -> None:
        """Python repeats the refused read or write, as under `stty tostop`, when this returns."""
        if self.signal:  # It was told to end, and must not wait for `fg`.
            _drop_terminal()
        else:
            time.sleep(job_control.POLL_SECONDS)

    def _watch_parent(self, lifeline: int) -> None:
        os.read(lifeline, 1)
        if self._status_pipe is not None:
            self.hang_up()


def _drop_terminal() -> None:
    with open(os.devnull, "r+b") as null:
        for descriptor in (0, 1, 2):
            os.dup2(null.fileno(), descriptor)


def _stand_in_for(child: int, status_pipe: int) -> NoReturn:
    def forward(number: int, _frame: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, number)

    for number in ENDING_SIGNALS:
        signal.signal(number, forward)
    modes = termios.tcgetattr(0) if os.isatty(0) else None
    if status := os.read(status_pipe, 1):
        os._exit(status[0])
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(OSError, termios.error):
        if modes and termios.tcgetattr(0) != modes:  # It was killed with the screen open.
            termios.tcsetattr(0, termios.TCSANOW, modes)
            os.write(2, _RESET_TERMINAL + b"LinkCode was killed. Your threads are stored.\n")
    os._exit(code if code >= 0 else 128 - code)
