"""Running the app in this terminal."""

import os
from collections.abc import Callable
from typing import NamedTuple, Protocol

from linkcode_tui.host.server.local import LocalMachine


class Launch(NamedTuple):
    machine: LocalMachine
    directory: str
    agent: str | None = None
    theme: str = ""
    is_demo: bool = False


class Ending(NamedTuple):
    farewell: str = ""
    failed: bool = False


class Terminal(Protocol):
    signal: int | None
    on_signal: Callable[[], object]

    def hang_up(self) -> None: ...


def show_window(launch: Launch, terminal: Terminal) -> Ending:
    # Textual reads these on import. A high frame cap makes keys echo sooner; streams are
    # throttled where they are fetched. Agents must not inherit them.
    tuning = {"TEXTUAL_FPS": "240", "TEXTUAL_ANIMATIONS": "none"}
    tuning = {name: value for name, value in tuning.items() if name not in os.environ}
    os.environ.update(tuning)
    from linkcode_tui.ui.app import LinkCodeApp

    for name in tuning:
        del os.environ[name]

    app = LinkCodeApp(launch, terminal.hang_up)
    terminal.on_signal = app.leave_soon
    ending = Ending() if terminal.signal else app.run()
    terminal.on_signal = lambda: None
    if app.return_code:
        return Ending(f"The window crashed. See {launch.machine.paths.log_file}.", failed=True)
    return ending or Ending()
