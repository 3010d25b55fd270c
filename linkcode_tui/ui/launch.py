"""Running the app in this terminal."""

import os
from collections.abc import Callable
from typing import Protocol

from linkcode_tui.ui.startup import Ending, Launch

__all__ = ["Launch", "show_window"]


class Foreground(Protocol):
    """The process's standing in its terminal: the signals that it got, and the way to let go."""

    signal: int | None
    on_signal: Callable[[], object]

    def hang_up(self) -> None: ...


def show_window(launch: Launch, foreground: Foreground) -> Ending:
    # Textual reads these on import. A high frame cap makes keys echo sooner; streams are
    # throttled where they are fetched. Agents must not inherit them.
    tuning = {"TEXTUAL_FPS": "240", "TEXTUAL_ANIMATIONS": "none"}
    tuning = {name: value for name, value in tuning.items() if name not in os.environ}
    os.environ.update(tuning)
    # This imports Textual, so it has to follow the variables above.
    from linkcode_tui.ui.app import LinkCodeApp

    for name in tuning:
        del os.environ[name]

    app = LinkCodeApp(launch, foreground.hang_up)
    foreground.on_signal = app.leave_soon
    ending = Ending() if foreground.signal else app.run()
    foreground.on_signal = lambda: None
    if app.return_code:
        return Ending(f"The window crashed. See {launch.machine.paths.log_file}.", failed=True)
    return ending or Ending()
