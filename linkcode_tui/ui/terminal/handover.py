"""Lending the terminal to another program, and getting text onto the user's clipboard."""

import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence

from linkcode_tui.client.mirror import Mirror
from linkcode_tui.client.ssh import RemoteMachine
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.startup import Ending
from linkcode_tui.ui.terminal.app import TerminalApp

# Each with the variable that shows it has a desktop to talk to.
_CLIPBOARD_PROGRAMS = (
    (["pbcopy"], "HOME"),
    (["wl-copy"], "WAYLAND_DISPLAY"),
    (["xclip", "-selection", "clipboard"], "DISPLAY"),
    (["xsel", "--clipboard", "--input"], "DISPLAY"),
)


def _prompt(text: str) -> str:
    with contextlib.suppress(OSError):  # The terminal may hang up meanwhile.
        os.write(2, text.encode())
        return sys.stdin.readline().strip().lower()
    return ""


def _run(command: Sequence[str], text: str = "") -> bool:
    quiet = subprocess.DEVNULL
    try:
        subprocess.run(
            command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=3, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def _copy_to_desktop(text: str) -> bool:
    if "SSH_TTY" in os.environ or "SSH_CONNECTION" in os.environ:
        return False
    return any(
        needed in os.environ and shutil.which(command[0]) and _run(command, text)
        for command, needed in _CLIPBOARD_PROGRAMS
    )


class Terminal:
    """What commands may do with the user's terminal."""

    def __init__(self, app: TerminalApp[Ending]) -> None:
        self._app = app

    def leave(self, ending: Ending | None = None) -> None:
        """Close the window."""
        self._app.exit(ending)

    @contextlib.contextmanager
    def _lent(self) -> Iterator[None]:
        """The screen waits meanwhile; agents go on."""
        previous = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the other program.
        try:
            with self._app.suspend():
                yield
        finally:
            signal.signal(signal.SIGINT, previous)
            self._app.output.frames.forget()

    def ask(self, text: str) -> str:
        """Print outside the app, where text can be selected, and read a line."""
        with self._lent():
            return _prompt(text)

    def hand_over(self, command: Sequence[str]) -> bool:
        """Run an interactive program. Returns whether it succeeded."""
        failure = None
        with self._lent():
            try:
                # It starts in the home directory, so that it loads no project's settings.
                status = subprocess.run(command, cwd=os.path.expanduser("~")).returncode
                if status > 0:
                    _prompt("\nPress Enter to go back to LinkCode.")
            except OSError as error:
                failure = LinkCodeError(f"Cannot run {command[0]}: {error.strerror}.")
        if failure:
            raise failure
        return status == 0

    def hand_over_there(self, mirror: Mirror, command: Sequence[str], directory: str = "") -> bool:
        """Run it on the mirrored host's machine."""
        if directory:
            command = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', directory, *command]
        if isinstance(mirror.machine, RemoteMachine):
            command = mirror.machine.terminal_command(command)
        return self.hand_over(command)

    async def copy(self, text: str) -> bool:
        """Returns whether the text is known to have arrived. A terminal never confirms it."""
        self._app.copy_to_clipboard(text)
        if await asyncio.to_thread(_copy_to_desktop, text):
            return True
        if "TMUX" in os.environ:  # By default tmux passes on only what is in its own buffers.
            await asyncio.to_thread(_run, ["tmux", "load-buffer", "-w", "-"], text)
        return False
