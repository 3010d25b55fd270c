"""What the shell offers on Tab."""

import contextlib
from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem

from linkcode_tui.cli.program import Program
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import one_line
from linkcode_tui.model.thread.summary import Thread

SHORT_ID = 8


class _Id(click.types.StringParamType):
    """An argument that completes to ids, which `described` gives with a description of each."""

    def __init__(self, described: Callable[[Thread], Iterable[tuple[str, str]]]) -> None:
        self._described = described

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        start = incomplete.lower()
        length = SHORT_ID if len(start) <= SHORT_ID else None
        return [
            CompletionItem(found[:length], help=one_line(description, 60))
            for thread in _threads(ctx.obj, ctx.params.get("env"))
            for found, description in self._described(thread)
            if found.startswith(start)
        ]


def _threads(program: Program, environment: str | None) -> list[Thread]:
    """Newest first. Empty if the host is out of reach, since a message would garble the line."""
    threads: list[Thread] = []

    async def read() -> None:
        with contextlib.suppress(LinkCodeError):
            channel = await program.connect(environment)
            try:
                threads.extend((await channel.environment.changes()).threads)
            finally:
                await channel.close()

    program.run(read())
    return sorted((it for it in threads if not it.is_draft), key=lambda it: -it.created_at)


_BY_NAME = {
    "thread_id": _Id(lambda thread: [(thread.id, thread.title)]),
    "request_id": _Id(lambda thread: [(ask.id, ask.summary) for ask in thread.requests]),
    "directory": click.Path(file_okay=False),
    "images": click.Path(),
}


def add_completions(command: click.Command) -> None:
    """By parameter name, so that a new command needs to declare nothing."""
    for parameter in command.params:
        parameter.type = _BY_NAME.get(parameter.name or "", parameter.type)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            add_completions(subcommand)
