"""The record of what each turn, and each rewind, did to a thread's files."""

from typing import Literal

from linkcode_tui.model.base import Value


class Step(Value):
    number: int
    kind: Literal["turn", "rewind"] = "turn"
    position: int = 0
    """The index of the turn's first item."""
    is_rewound: bool = False
    """Its turn has left the conversation."""
    started_at: float
    ended_at: float | None = None
    checkout: str
    before: str
    """The working tree, as the id of a git tree."""
    after: str | None = None
    own: tuple[str, ...] = ()
    """Changed files that the thread is known to have written, from the top of the checkout."""
    unsure: tuple[str, ...] = ()
    """Those that one of its commands may have changed."""
    mixed: tuple[str, ...] = ()
    """Those of its own that may hold someone else's work too."""
    left_out: tuple[str, ...] = ()
    private: tuple[str, ...] = ()

    @property
    def touched(self) -> tuple[str, ...]:
        return self.own + self.unsure

    def is_turn_at(self, position: int) -> bool:
        return self.kind == "turn" and not self.is_rewound and self.position == position
