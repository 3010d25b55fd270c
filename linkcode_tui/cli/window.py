"""`linkcode` itself, and `linkcode demo`."""

import contextlib
import gc
import os
import signal
import sys
from pathlib import Path

import click

from linkcode_tui.cli.program import DONE, FAILED, Program, tell
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store import toml_file
from linkcode_tui.ui.launch import Launch, show_window


@click.command("open")
@click.argument("directory", metavar="[DIR]", required=False)
@click.option("--agent", metavar="NAME", help="Open on a new draft for this agent.")
@click.pass_obj
def open_window(program: Program, directory: str | None, agent: str | None) -> int:
    """Open the app. This is what `linkcode` does alone."""
    if not os.path.isdir(directory or "."):
        if directory and "/" not in directory and "." not in directory:
            message = f"{directory} is neither a command nor a directory."
            raise click.UsageError(message, click.get_current_context().parent)
        raise LinkCodeError(f"{directory} is not a directory.", "Check the path.")
    return _show(program, os.path.abspath(directory or "."), agent)


@click.command()
@click.pass_obj
def demo(program: Program) -> int:
    """Try the app with a scripted model. Needs no account."""
    # It takes 100 ms, which `linkcode` alone would pay too.
    from linkcode_tui.demo.stage import Stage

    _require_terminal()
    with Stage() as stage:
        os.environ.clear()
        os.environ.update(stage.variables)
        program.use(stage.paths)
        tell("Starting Claude Code with a scripted model, in a throwaway repository…")
        try:
            if status := program.run(stage.begin(program.machine)):
                return status
            return _show(program, str(stage.repository), None, is_demo=True)
        finally:
            if host := program.machine.host:
                host.terminate()
                host.join()


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise LinkCodeError("The app needs a terminal.", "In a script, use `linkcode run`.")


def _saved_theme(config_file: Path) -> str:
    """Read ahead of the other settings, so that the first paint has the right colours."""
    with contextlib.suppress(LinkCodeError):
        return str(toml_file.parse(config_file, toml_file.read_text(config_file)).get("theme"))
    return ""


def _show(program: Program, directory: str, agent: str | None, *, is_demo: bool = False) -> int:
    _require_terminal()
    gc.disable()  # Imports make no garbage. The app turns collection back on once it is up.
    sys.setswitchinterval(0.001)  # With this, a key never waits long for the host's thread.

    foreground, machine = program.foreground, program.machine
    theme = _saved_theme(machine.paths.config_file)
    ending = show_window(Launch(machine, directory, agent, theme, is_demo), foreground)
    if foreground.signal == signal.SIGTERM and machine.host:
        machine.host.terminate()
    if ending.farewell:
        tell(ending.farewell)
    return FAILED if ending.failed else DONE
