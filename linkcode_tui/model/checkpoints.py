"""The record of what each turn, and each rewind, did to a thread's files."""

from linkcode_tui.model.base import Value


class Step(Value):
    number: int
    position: int
    """The index of the message that began the turn, or that the rewind went back to."""
