"""Textual's terminal driver, made to survive its terminal and to see input in bursts."""

import codecs
import contextlib
import os
import select
import signal
import sys
import threading
from collections.abc import Iterator
from typing import IO, Any, Protocol, cast

from textual.drivers.linux_driver import LinuxDriver

from linkcode_tui.client import job_control
from linkcode_tui.ui.terminal.input_parser import InputParser, Receipt
from linkcode_tui.ui.terminal.output import Output
from linkcode_tui.ui.terminal.pacing import QUERY

POLL_SECONDS = 0.1
# How long to wait for more of what may be a paste.
BURST_GAP_SECONDS = 0.004
BURST_LIMIT = 16 << 20
LAST_RECEIPT_SECONDS = 2

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


@contextlib.contextmanager
def _keeping_job_signals() -> Iterator[None]:
    """Textual's handlers would stop the whole process, and with it the host."""
    numbers = signal.SIGTSTP, signal.SIGCONT, signal.SIGTTIN, signal.SIGTTOU
    handlers = {number: signal.getsignal(number) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


class _App(Protocol):
    """What the driver needs of its app."""

    output: Output

    def hang_up(self) -> None: ...


class _File:
    """Textual's writer thread dies on an error, after which every paint would block."""

    def __init__(self) -> None:
        self._pending: list[str] = []

    def write(self, text: str) -> None:
        self._pending.append(text)

    def flush(self) -> None:
        data = "".join(self._pending).encode(errors="replace")
        self._pending.clear()
        with contextlib.suppress(OSError):
            while data:
                data = data[os.write(self.fileno(), data) :]

    def fileno(self) -> int:
        assert sys.__stderr__ is not None
        return sys.__stderr__.fileno()


class TerminalDriver(LinuxDriver):
    _may_ask = False
    _queries = _receipts = 0

    def __init__(self, *arguments: Any, **options: Any) -> None:
        with _keeping_job_signals():
            super().__init__(*arguments, **options)

    def start_application_mode(self) -> None:
        job_control.wait_for_foreground()
        self._file = cast(IO[str], _File())  # type: ignore[assignment]
        self._owner = cast(_App, self._app)
        self._pacer = self._owner.output.pacer
        self._pacer.reset()
        self._queries = self._receipts
        self._receipt_came = threading.Condition()
        with _keeping_job_signals():
            super().start_application_mode()  # type: ignore[no-untyped-call]
        self.write(_SAVE_TITLE)
        self._may_ask = self._owner.output.has_terminal = True

    def stop_application_mode(self) -> None:
        self._owner.output.has_terminal = False
        self.write(_RESTORE_TITLE)
        super().stop_application_mode()

    def write(self, data: str) -> None:
        is_paced = self._may_ask and threading.current_thread() is not self._key_thread
        if is_paced and self._pacer.wrote(len(data.encode(errors="replace"))):
            self._queries += 1
            data += QUERY
        super().write(data)

    def disable_input(self) -> None:
        """A receipt that came after this would be typed into the next program."""
        was_asking, self._may_ask = self._may_ask, False
        if was_asking and self._receipts:
            with self._receipt_came:
                self._receipt_came.wait_for(
                    lambda: self._receipts >= self._queries, LAST_RECEIPT_SECONDS
                )
        super().disable_input()

    def run_input_thread(self) -> None:
        parser = InputParser()
        decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
        while not self.exit_event.is_set():
            try:
                text = decode(self._read_burst())
            except (EOFError, OSError):  # A terminal can go away without sending a signal.
                self._count_receipts(sys.maxsize)  # Nothing is to wait for receipts now.
                self._owner.hang_up()
                return
            if job_control.in_background():
                self._count_receipts(sys.maxsize)
                self._loop.call_soon_threadsafe(self._leave_until_foreground)
                return
            for event in parser.events_of(text):
                if isinstance(event, Receipt):
                    self._count_receipts(1)
                    self._loop.call_soon_threadsafe(self._pacer.acknowledge)
                else:
                    self.process_message(event)

    def _leave_until_foreground(self) -> None:
        """The shell has taken the terminal back. Only the window waits, and the host goes on."""
        modes = self.attrs_before
        with self._app.suspend():
            job_control.wait_for_foreground()
        self.attrs_before = modes  # A shell may hand the terminal back in the window's own modes.

    def _count_receipts(self, count: int) -> None:
        with self._receipt_came:
            self._receipts += count
            self._receipt_came.notify()

    def _read_burst(self) -> bytes:
        data, patience = bytearray(), POLL_SECONDS
        while len(data) < BURST_LIMIT and select.select([self.fileno], [], [], patience)[0]:
            if job_control.in_background():  # What is typed now is the shell's.
                break
            if not (chunk := os.read(self.fileno, 1 << 16)):
                raise EOFError
            data += chunk
            patience = BURST_GAP_SECONDS if len(data) > 8 or b"\r" in data else 0
        return bytes(data)
