"""Whether the shell lets this process use the terminal.

Any LinkCode process may be the host, so none may be stopped as a background job that touches its
terminal would be. `cli/foreground.py` catches those signals, and whatever reads the terminal or
changes its modes first waits here for its turn.
"""

import asyncio
import contextlib
import os
import signal
import time
from collections.abc import Callable

POLL_SECONDS = 0.05


def in_background() -> bool:
    """False if there is no terminal, since then there is nothing to wait for."""
    for descriptor in (0, 2):
        try:
            return os.tcgetpgrp(descriptor) != os.getpgrp()
        except OSError:
            continue
    return False


async def wait_while(condition: Callable[[], bool]) -> None:
    """Polls, because no signal tells a running process that it has gained or lost the terminal."""
    while condition():  # noqa: ASYNC110
        await asyncio.sleep(POLL_SECONDS)


def wait_for_foreground() -> None:
    """Block only this thread until `fg`. Meanwhile the shell lists the job as stopped."""
    while in_background():
        # Only the parent that stands in for this process is stopped. A signal to the whole group
        # could stop a program that the host is just starting, and the host would wait for it.
        with contextlib.suppress(OSError):
            if os.getpgid(parent := os.getppid()) == os.getpgrp():
                os.kill(parent, signal.SIGTTIN)
        signal.raise_signal(signal.SIGTTIN)  # Its handler lets go if the job was told to end.
        time.sleep(POLL_SECONDS)
