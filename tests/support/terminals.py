"""The installed command on real terminals: tmux, and a bare pty that can stall or hang up."""

import contextlib
import fcntl
import os
import select
import struct
import subprocess
import tempfile
import termios
import threading
from pathlib import Path

import pyte
import pytest
from rich.console import Console
from rich.text import Text

from tests.support.machine import LINKCODE
from tests.support.waiting import require, until

# A prompt's numbers take this colour once it accepts answers.
ACCENT = "6cb6ff"


class _Screen:
    def shows(self, *texts):
        until(lambda: all(text in self.text for text in texts), lambda: self.text)

    def send(self, message):
        self.type(message)
        self.shows(message[-30:])
        self.type("\r")

    def click(self, x, y, times=1):
        self.type(f"\x1b[<0;{x + 1};{y + 1}M\x1b[<0;{x + 1};{y + 1}m" * times)

    def place_of(self, text):
        self.shows(text)
        lines = enumerate(self.text.split("\n"))
        return next((line.index(text), y) for y, line in lines if text in line)

    def answer(self, number):
        self.shows("esc Later")
        until(self.is_armed, lambda: self.text)
        self.type(f"{number}\r")


class Tmux(_Screen):
    """A shell in a tmux server of its own, with the default configuration."""

    def __init__(self, machine, size=(120, 32)):
        self._folder = tempfile.TemporaryDirectory()
        self._command = [require("tmux"), "-u", "-f", os.devnull, "-S", f"{self._folder.name}/s"]
        self._variables = machine.variables | {"PS1": "shell> ", "COLORTERM": "truecolor"}
        place = ["-x", str(size[0]), "-y", str(size[1]), "-c", str(machine.project)]
        self.run("new-session", "-d", *place, "sh")
        self.shows("shell>")

    def run(self, *arguments):
        command = [*self._command, *arguments]
        return subprocess.run(command, env=self._variables, capture_output=True, text=True).stdout

    def launch(self, *arguments):
        self.type(" ".join(["clear;", LINKCODE, *arguments, "; echo exit=$?\r"]))

    @property
    def text(self):
        return self.run("capture-pane", "-p")

    def is_armed(self):
        screen = Text.from_ansi(self.run("capture-pane", "-p", "-e"))
        at = screen.plain.find("┃   1  ")
        return at >= 0 and screen.get_style_at_offset(Console(), at + 4).color.name == f"#{ACCENT}"

    def type(self, keys):
        self.run("send-keys", "-H", *(f"{byte:x}" for byte in keys.encode()))

    def close(self):
        self.run("kill-server")
        self._folder.cleanup()


class _Emulator(pyte.Screen):
    def report_device_status(self, *_, **__):
        pass


class Pty(_Screen):
    """The program is the session leader, as under `ssh -t HOST linkcode`."""

    def __init__(self, machine, *arguments, size=(120, 32), program=(LINKCODE,), **variables):
        self._screen = _Emulator(*size)
        self._stream = pyte.ByteStream(self._screen)
        self._lock = threading.Lock()
        self.output = b""
        self._fd, child = os.openpty()
        fcntl.ioctl(self._fd, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.process = subprocess.Popen(
            [*program, *arguments],
            env=machine.variables | {"COLORTERM": "truecolor"} | variables,
            cwd=machine.project,
            stdin=child,
            stdout=child,
            stderr=child,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(child)
        self._reading = True
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while self._reading:
                if select.select([self._fd], [], [], 0.02)[0]:
                    data = os.read(self._fd, 1 << 16)
                    with self._lock:
                        self.output += data
                        self._stream.feed(data)

    @property
    def text(self):
        with self._lock:
            return "\n".join(self._screen.display)

    @property
    def title(self):
        return self._screen.title

    def is_armed(self):
        with self._lock:
            for y, line in enumerate(self._screen.display):
                if (x := line.find("┃   1  ")) >= 0:
                    return self._screen.buffer[y][x + 4].fg == ACCENT
        return False

    def type(self, keys):
        os.write(self._fd, keys.encode())

    def in_xterm_js(self, widths):
        """The screen in VS Code's terminal, with the widths of Unicode `6` or `11`, or `wide`."""
        bins = [Path(folder) for folder in os.get_exec_path()]
        modules = [str(it.parent) for it in bins if (it.parent / "@xterm/headless").is_dir()]
        if not modules:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("xterm.js is not installed")
        script, screen = Path(__file__).with_name("xterm.js"), self._screen
        return subprocess.check_output(
            [require("node"), script, str(screen.columns), str(screen.lines), widths],
            input=self.output,
            env={"NODE_PATH": modules[0]},
        ).decode()

    def stall(self):
        """Stop reading, as when a laptop sleeps."""
        self._reading = False
        self._reader.join()

    def hang_up(self):
        self.stall()
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    def exit_status(self):
        until(lambda: self.process.poll() is not None, lambda: self.text)
        return self.process.returncode
