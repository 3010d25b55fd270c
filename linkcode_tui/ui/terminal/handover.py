"""Lending the terminal to another program, and getting text onto the user's clipboard."""

import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence

from linkcode_tui.client.ssh import RemoteMachine
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import visible
from linkcode_tui.ui.mirror import Link
from linkcode_tui.ui.window import Window

# Each with the variable that shows it has a desktop to talk to.
_CLIPBOARD_PROGRAMS = (
    (["pbcopy"], "HOME"),
    (["wl-copy"], "WAYLAND_DISPLAY"),
    (["xclip", "-selection", "clipboard"], "DISPLAY"),
    (["xsel", "--clipboard", "--input"], "DISPLAY"),
)


@contextlib.contextmanager
def _lent(window: Window) -> Iterator[None]:
    """The screen waits meanwhile; agents go on."""
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the borrower
    try:
        with window.app.suspend():
            yield
    finally:
        signal.signal(signal.SIGINT, previous)
        window.app.output.frames.forget()


def _prompt(text: str) -> str:
    with contextlib.suppress(OSError):  # the terminal may hang up meanwhile
        os.write(2, text.encode())
        return sys.stdin.readline().strip().lower()
    return ""


def hand_over(window: Window, command: Sequence[str]) -> bool:
    """Run an interactive program. Returns whether it succeeded."""
    failure = None
    with _lent(window):
        try:
            # From home, so that no project's settings are loaded.
            status = subprocess.run(command, cwd=os.path.expanduser("~")).returncode
            if status > 0:
                _prompt("\nPress Enter to go back to LinkCode.")
        except OSError as error:
            failure = LinkCodeError(f"Cannot run {command[0]}: {error.strerror}.")
    if failure:
        raise failure
    return status == 0


def hand_over_there(
    window: Window, link: Link, command: Sequence[str], directory: str = ""
) -> bool:
    """On the machine that the link reaches."""
    if directory:
        command = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', directory, *command]
    if isinstance(link.machine, RemoteMachine):
        command = link.machine.terminal_command(command)
    return hand_over(window, command)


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


async def copy(window: Window, text: str) -> None:
    """A terminal never confirms a copy, so show the text until the user says that it works."""
    window.app.copy_to_clipboard(visible(text))
    if await asyncio.to_thread(_copy_to_desktop, visible(text)):
        window.say("Copied.")
        return
    if "TMUX" in os.environ:  # by default tmux passes on only what is in its own buffers
        await asyncio.to_thread(_run, ["tmux", "load-buffer", "-w", "-"], visible(text))
    if window.settings.terminal_clipboard:
        window.say("Sent to your terminal's clipboard.")
        return
    with _lent(window):
        reply = _prompt(
            f"\n{visible(text)}\n\n"
            "This was sent to your terminal's clipboard. If it did not arrive, select it above.\n"
            "Press Enter to go back, or y and Enter if it arrived, to skip this from now on: "
        )
    if reply in ("y", "yes"):
        await window.local.environment.change_setting(["terminal_clipboard"], True)
