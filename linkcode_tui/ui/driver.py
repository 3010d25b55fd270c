"""Textual's terminal driver, made to survive its terminal and to see input in bursts."""

import codecs
import contextlib
import os
import select
import sys
from typing import IO, Protocol, cast

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from linkcode_tui.ui.bursts import fold_paste

POLL_SECONDS = 0.1
# How long to wait for more of what may be a paste.
BURST_GAP_SECONDS = 0.004
BURST_LIMIT = 16 << 20

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class _CanHangUp(Protocol):
    def hang_up(self) -> None: ...


class _Output:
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
    def start_application_mode(self) -> None:
        self._file = cast(IO[str], _Output())  # type: ignore[assignment]
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.write(_SAVE_TITLE)

    def stop_application_mode(self) -> None:
        self.write(_RESTORE_TITLE)
        super().stop_application_mode()

    def run_input_thread(self) -> None:
        parser = XTermParser()
        decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
        while not self.exit_event.is_set():
            try:
                text = decode(self._read_burst())
            except (EOFError, OSError):  # a terminal can go without sending a signal
                cast(_CanHangUp, self._app).hang_up()
                return
            burst = list(parser.feed(text)) if text else []
            for event in (*fold_paste(burst), *parser.tick()):
                self.process_message(event)

    def _read_burst(self) -> bytes:
        data, patience = bytearray(), POLL_SECONDS
        while len(data) < BURST_LIMIT and select.select([self.fileno], [], [], patience)[0]:
            if not (chunk := os.read(self.fileno, 1 << 16)):
                raise EOFError
            data += chunk
            patience = BURST_GAP_SECONDS if len(data) > 8 or b"\r" in data else 0
        return bytes(data)
