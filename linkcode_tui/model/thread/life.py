"""The life of a thread's agent, as a state machine."""

from dataclasses import dataclass, replace
from typing import Literal

from linkcode_tui.model.thread.summary import Status

Phase = Literal["stopped", "starting", "ready", "stopping", "restarting"]
"""`restarting` is `stopping`, with a new process wanted once the old one is gone."""

Happening = Literal["start", "started", "stop", "gone"]

TRANSITIONS: dict[tuple[Phase, Happening], Phase] = {
    ("stopped", "start"): "starting",
    ("starting", "started"): "ready",
    ("starting", "stop"): "stopping",
    ("ready", "stop"): "stopping",
    ("stopping", "start"): "restarting",
    ("stopping", "gone"): "stopped",
    ("restarting", "stop"): "stopping",
    ("restarting", "gone"): "starting",
}


@dataclass(frozen=True)
class Life:
    phase: Phase = "stopped"
    in_turn: bool = False
    """Apart from the phase, since a turn lasts until its agent is gone, and one that was
    scheduled can begin while the agent starts."""
    has_been_ready: bool = False

    def allows(self, happening: Happening) -> bool:
        return (self.phase, happening) in TRANSITIONS

    def after(self, happening: Happening) -> "Life":
        phase = TRANSITIONS[self.phase, happening]
        if happening == "gone":
            return Life(phase)
        return replace(self, phase=phase, has_been_ready=self.has_been_ready or phase == "ready")

    def with_turn(self, in_turn: bool) -> "Life":
        return replace(self, in_turn=in_turn)

    def status(self, *, is_asking: bool) -> Status:
        """A thread looks as it did until its agent is really gone."""
        if self.phase == "stopped":
            return "stopped"
        if not self.has_been_ready or self.phase == "restarting":
            return "starting"
        if is_asking:
            return "awaiting_input"
        return "running" if self.in_turn else "idle"
