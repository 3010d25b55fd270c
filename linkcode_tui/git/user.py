"""Running git as the user would: with their variables and hooks, for as long as they wait."""

import asyncio
import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import psutil

from linkcode_tui.git.program import GitFailed, GitTooSlow, environment, failure
from linkcode_tui.model.files.review import Cancelled
from linkcode_tui.wire.jobs import Cancellation, past_cancelling

HOOK_TIMEOUT_SECONDS = 3_600
POLL_SECONDS = 0.02
TIDYING_SECONDS = 20
GRACE_SECONDS = 1.5

# git opens its editor once it has read HEAD and the hooks have passed. This one asks LinkCode
# whether to go on, and fails if LinkCode is gone.
_ASKING_EDITOR = "echo linkcode-may-i && read answer #"

T = TypeVar("T")


class User:
    """Runs programs on behalf of the task that made it, and ends them if that is cancelled."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._cancellation = Cancellation()

    def git(
        self,
        directory: str,
        *arguments: str,
        index: str | None = None,
        when_editing: Callable[[], None] | None = None,
    ) -> None:
        """Blocks. `when_editing` is called in place of git's editor, and stops git by raising."""
        variables = environment(self._variables, index)
        if when_editing:
            variables["GIT_EDITOR"] = _ASKING_EDITOR
        self._run(f"git {arguments[0]}", ["git", *arguments], directory, variables, when_editing)

    def run_hook(self, directory: str, file: str, *arguments: str) -> None:
        """Blocks. Through a shell, since git also runs a script that names no interpreter."""
        command = ["/bin/sh", "-c", '"$0" "$@" >&2', file, *arguments]
        self._run(os.path.basename(file), command, directory, environment(self._variables, None))

    def _run(
        self,
        what: str,
        command: Sequence[str],
        directory: str,
        variables: Mapping[str, str],
        when_editing: Callable[[], None] | None = None,
    ) -> None:
        deadline = time.monotonic() + HOOK_TIMEOUT_SECONDS
        self._check(what, deadline)
        # A file, since a pipe would stay open for as long as a job that a hook left running.
        with tempfile.TemporaryFile() as printed:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=directory,
                    env=variables,
                    stdin=subprocess.PIPE if when_editing else subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=printed,
                    bufsize=0,
                    start_new_session=True,  # Nothing can then prompt on the terminal.
                )
            except (OSError, ValueError) as error:
                raise GitFailed(f"Cannot run {what} in {directory}: {error}.") from None
            with process:
                try:
                    output = self._attend(process, what, deadline, when_editing)
                except BaseException:
                    _end(process)
                    raise
            if process.returncode:
                printed.seek(0)
                raise failure(what, printed.read() + output)

    def _attend(
        self,
        process: subprocess.Popen[bytes],
        what: str,
        deadline: float,
        when_editing: Callable[[], None] | None,
    ) -> bytes:
        """Wait for its end, and return its standard output."""
        assert process.stdout
        output, sources = b"", [process.stdout]
        while process.poll() is None:
            self._check(what, deadline)
            if select.select(sources, [], [], POLL_SECONDS if sources else 0.002)[0]:
                chunk = process.stdout.read(1 << 16)
                output += chunk
                if not chunk:  # Its output has ended, so only its exit is left to wait for.
                    sources = []
            if when_editing and process.stdin and output.endswith(b"linkcode-may-i\n"):
                when_editing()
                self._check(what, deadline)
                output = b""
                process.stdin.write(b"\n")
        return output

    def _check(self, what: str, deadline: float) -> None:
        if self._cancellation.is_set():
            raise Cancelled(f"Cancelled {what}.")
        if time.monotonic() > deadline:
            raise GitTooSlow(f"{what} took over {HOOK_TIMEOUT_SECONDS} s.")


def _end(process: subprocess.Popen[bytes]) -> None:
    """End git and its hooks. They get time to tidy up, such as to restore what they stashed."""
    try:
        program = psutil.Process(process.pid)
        hooks, descendants = [program, *program.children()], program.children(recursive=True)
    except psutil.Error:
        hooks, descendants = [], []
    # If this process ignores SIGINT, as a script's background job does, then so do they.
    first = signal.SIGTERM if signal.getsignal(signal.SIGINT) == signal.SIG_IGN else signal.SIGINT
    stages: tuple[tuple[int, list[psutil.Process], float], ...] = (
        (first, hooks, TIDYING_SECONDS),
        (signal.SIGTERM, descendants, GRACE_SECONDS),
        (signal.SIGKILL, [], 0),
    )
    for number, awaited, seconds in stages:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, number)
        for descendant in descendants:
            with contextlib.suppress(psutil.Error, OSError):
                if os.getpgid(descendant.pid) != process.pid:
                    descendant.send_signal(number)
        deadline = time.monotonic() + seconds
        while any(map(_is_running, awaited)) and time.monotonic() < deadline:
            time.sleep(0.005)


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


async def as_user(variables: Mapping[str, str], work: Callable[[User], T]) -> T:
    """Do blocking work beside the loop. A cancellation reaches it as `Cancelled`."""
    return await past_cancelling(asyncio.to_thread(work, User(variables)))
