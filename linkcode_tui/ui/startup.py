"""What a window is opened with, and what it ends with."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from linkcode_tui.client.mirror import Machine
    from linkcode_tui.store.paths import Paths

    class OwnMachine(Machine, Protocol):
        """The machine that the window runs on."""

        @property
        def paths(self) -> Paths: ...


class Launch(NamedTuple):
    """What the command line asked for."""

    machine: OwnMachine
    directory: str
    agent: str | None = None
    theme: str = ""
    is_demo: bool = False


class Ending(NamedTuple):
    """What to print once the window has closed."""

    farewell: str = ""
    failed: bool = False
