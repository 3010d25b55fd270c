"""What every command shares: the way to a host, and the way out of the process."""

from __future__ import annotations

import asyncio
import functools
import gc
import logging
import os
import signal
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any, NoReturn

import click

from linkcode_tui.cli.foreground import Foreground
from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import visible
from linkcode_tui.store.log import log_to
from linkcode_tui.store.paths import Paths

if TYPE_CHECKING:
    from linkcode_tui.client.channel import Channel

DONE, FAILED, AWAITS_INPUT = 0, 1, 3


class Program:
    """This process as a command sees it: its machine, its event loop and its exit."""

    def __init__(self, foreground: Foreground) -> None:
        self.foreground = foreground
        self.use(Paths.from_environment())

    def use(self, paths: Paths) -> None:
        self.machine = LocalMachine(paths)
        log_to(paths.log_file)

    async def connect(self, environment: str | None) -> Channel:
        if environment is None:
            return await self.machine.connect(window=False)
        # Both bring pydantic, which takes 120 ms that a window's first paint would wait for.
        from linkcode_tui.client.ssh import RemoteMachine
        from linkcode_tui.store.config_file import load_settings

        paths = self.machine.paths
        known = load_settings(paths.config_file).environments
        if environment not in known:
            raise LinkCodeError(
                f"There is no environment named {environment}.",
                f'Add [environments.{environment}] with ssh = "user@host" to {paths.config_file}.',
            )
        return await RemoteMachine(environment, known[environment], paths).connect(window=False)

    def run(self, work: Coroutine[Any, Any, int | None]) -> int:
        """Run until done, or until a signal cancels the work."""
        gc.freeze()
        gc.enable()

        async def cancellable() -> int:
            task, loop = asyncio.create_task(work), asyncio.get_running_loop()

            def cancel() -> None:
                # Ctrl+C arrives twice: from the terminal, and forwarded by the parent.
                self.foreground.on_signal = lambda: None
                loop.call_soon_threadsafe(task.cancel)

            self.foreground.on_signal = cancel
            if self.foreground.signal:
                cancel()
            try:
                return await task or DONE
            except asyncio.CancelledError:
                return 128 + (self.foreground.signal or signal.SIGINT)
            finally:
                self.foreground.on_signal = lambda: None

        return asyncio.run(cancellable())

    def finish(self, status: int) -> NoReturn:
        """Exit for the shell. A host that has work or other clients goes on behind it."""
        if host := self.machine.host:
            self.foreground.on_signal = self._end_host_if_told
            if not host.release():
                host.join()
        self.foreground.leave(status)
        if host:
            host.join()
        logging.shutdown()
        os._exit(status)  # This skips the interpreter's slow teardown.

    def _end_host_if_told(self) -> None:
        if self.foreground.signal == signal.SIGTERM and (host := self.machine.host):
            host.terminate()


def current_program() -> Program:
    program: Program = click.get_current_context().obj
    return program


def with_host(command: Callable[..., Awaitable[int | None]]) -> Callable[..., int]:
    """Give a subcommand a channel as its first argument, and the `--json` and `--env` options."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
    @click.option("--env", metavar="NAME", help="Act on a connected environment.")
    @click.pass_obj
    @functools.wraps(command)
    def connected(program: Program, /, env: str | None, **options: Any) -> int:
        async def work() -> int | None:
            channel = await program.connect(env)
            try:
                return await command(channel, **options)
            finally:
                await channel.close()

        return program.run(work())

    return connected


def tell(text: str) -> None:
    """A line for the user that is no part of the command's result."""
    click.echo(visible(text), err=True)
