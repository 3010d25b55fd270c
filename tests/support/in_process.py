"""The real commands in this process, for tests that are about something else.

Starting Python for each command takes far longer than the command.
"""

import asyncio
import contextlib
import subprocess
from types import SimpleNamespace

import click
from click.testing import CliRunner

from linkcode_tui.cli.main import linkcode
from linkcode_tui.cli.program import FAILED, Program
from linkcode_tui.model.errors import LinkCodeError
from tests.support.waiting import PATIENCE


class Commands(Program):
    """They share one host, so an agent runs on from one command to the next."""

    def __init__(self, local):
        self.machine = local
        self.foreground = SimpleNamespace(signal=None, is_suspended=False)

    def run(self, work):
        return super().run(asyncio.wait_for(work, PATIENCE))

    def __call__(self, arguments, directory, variables, stdin):
        with contextlib.chdir(directory):
            result = CliRunner().invoke(
                linkcode, arguments, stdin, variables, obj=self, standalone_mode=False
            )
        status, told = result.return_value or 0, result.stderr
        if isinstance(result.exception, LinkCodeError):
            status, told = FAILED, f"{told}{result.exception}"
        elif isinstance(result.exception, click.UsageError):
            status, told = result.exception.exit_code, result.exception.format_message()
        elif result.exception:
            raise result.exception
        return subprocess.CompletedProcess(arguments, status, result.stdout, told)
