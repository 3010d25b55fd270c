"""Choosing the subcommand, and reporting how it ended."""

import importlib
import logging
import sys
from typing import NoReturn

import click

from linkcode_tui import __version__
from linkcode_tui.cli.foreground import Foreground
from linkcode_tui.cli.program import FAILED, Program, tell
from linkcode_tui.model.errors import LinkCodeError

# Each is loaded only when used, which keeps the others off the launch path.
_COMMANDS = {
    "open": "window:open_window",
    "demo": "window:demo",
    "run": "turns:run",
    "wait": "turns:wait",
    "answer": "turns:answer",
    "list": "threads:list_threads",
    "show": "threads:show",
    "thread": "organising:thread",
    "diff": "reviewing:diff",
    "commit": "reviewing:commit",
    "push": "reviewing:push",
    "pr": "reviewing:pull_request",
    "rewind": "rewinding:rewind",
    "worktrees": "worktrees:worktrees",
    "race": "racing:race",
    "search": "organising:search",
    "import": "importing:import_history",
    "serve": "host:serve",
    "doctor": "host:doctor",
}

log = logging.getLogger(__name__)


class _Commands(click.Group):
    """Loads a subcommand when it is named, and implies `open` when none is."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(importlib.import_module(f"{__package__}.{module}"), name)
        if ctx.resilient_parsing:  # The shell is asking for completions.
            # It brings pydantic, which takes 100 ms that a window's first paint would wait for.
            from linkcode_tui.cli.completion import add_completions

            add_completions(command)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names_command = args and args[0] in (*_COMMANDS, "--help", "-h", "--version")
        implied = [] if names_command or ctx.resilient_parsing else ["open"]
        return super().parse_args(ctx, [*implied, *args])


@click.group(
    cls=_Commands,
    options_metavar="[DIR] [--agent NAME] |",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="linkcode %(version)s")
def linkcode() -> None:
    """One terminal workspace for coding agents. With no command, opens the app.

    Exit status: 0 done, 1 failed or refused, 2 wrong usage, 3 the thread awaits input.
    """


def run(foreground: Foreground) -> NoReturn:
    program = Program(foreground)
    try:
        status = linkcode.main(prog_name="linkcode", obj=program, standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except LinkCodeError as error:
        tell(f"linkcode: {error}")
        status = FAILED
    except SystemExit as exit_request:  # click exits after completing, or on a closed pipe.
        status = exit_request.code if isinstance(exit_request.code, int) else FAILED
    except Exception as error:
        log.exception("linkcode %s failed", sys.argv[1:2])
        tell(f"linkcode: {error!r}. The details are in {program.machine.paths.log_file}.")
        status = FAILED
    program.finish(status)
