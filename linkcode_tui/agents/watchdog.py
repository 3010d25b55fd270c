"""Ending a host's agents when the host is killed outright."""

import subprocess
import sys

from linkcode_tui.agents import descendants


class Watchdog:
    """A shell that waits on a pipe from the host, and ends the agents if the pipe just closes."""

    def __init__(self, tag: str) -> None:
        sweep = [sys.executable, "-P", descendants.__file__, tag]
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", 'read dismissed || exec "$@"', "linkcode-watchdog", *sweep],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )

    def dismiss(self) -> None:
        self._shell.communicate(b"\n")
