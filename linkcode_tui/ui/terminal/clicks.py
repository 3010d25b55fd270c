"""Keeping a double-click, or a run of clicks, from acting on what its first click brought up."""

from typing import Any

from textual import events
from textual.screen import Screen

DOUBLE_CLICK_SECONDS = 0.5


class ClickJudge:
    """A screen that has a say in which presses of a mouse button count."""

    def takes_press(self, event: events.MouseDown, *, is_repeat: bool) -> bool:
        """`is_repeat` says that it closely follows another on the same row."""
        return True


class Clicks:
    """Sees every press and release before any widget does, timed by when it arrived."""

    def __init__(self) -> None:
        self._last: events.MouseDown | None = None
        self._aimed_at: Screen[Any] | None = None
        """The screen on which the present run of clicks began."""
        self._counts = True

    def counts(self, event: events.MouseDown | events.MouseUp, screen: Screen[Any]) -> bool:
        """A release counts if its press did."""
        if isinstance(event, events.MouseDown):
            last, self._last = self._last, event
            rows_moved = None
            if last and event.time - last.time < DOUBLE_CLICK_SECONDS:
                rows_moved = abs(event.screen_y - last.screen_y)
            if rows_moved not in (0, 1):  # A hand can slip by a row within a double-click.
                self._aimed_at = screen
            is_taken = not isinstance(screen, ClickJudge) or screen.takes_press(
                event, is_repeat=rows_moved == 0
            )
            self._counts = is_taken and screen is self._aimed_at
        return self._counts
