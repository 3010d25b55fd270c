"""Numbered choices under a text, with nothing selected at first."""

import time
from collections.abc import Callable, Iterable, Sequence

from rich.segment import Segment
from textual import events
from textual.timer import Timer
from textual.widget import Widget

from linkcode_tui.model.text import visible
from linkcode_tui.ui.dialogs.base import CANCEL_KEYS, Dialog, DialogStack
from linkcode_tui.ui.dialogs.pager import PAGING_KEYS, Pager
from linkcode_tui.ui.terminal.clicks import ClickJudge
from linkcode_tui.ui.terminal.keys import Input, key_of, text_of
from linkcode_tui.ui.widgets.lines import Runs, hang, wrap
from linkcode_tui.ui.widgets.painted import RowList
from linkcode_tui.ui.widgets.transcript.blocks import Block

QUIET_SECONDS = 0.5
# The cursor's mark before a choice, and the gap and margin after it.
MARGIN_COLUMNS = 4
_OWN_KEYS = ("enter", "up", "down", "left", "right", *PAGING_KEYS)


class _Choices(RowList):
    """The numbered rows. They are dimmed, and take no answer, while not `armed`."""

    def __init__(self, labels: Sequence[str], multiple: bool, click: Callable[[int], None]) -> None:
        super().__init__()
        self.cursor = None
        self.labels = labels
        self.ticked: set[int] | None = set() if multiple else None
        self.armed = True
        self.room = 80
        self._click = click

    @property
    def count(self) -> int:
        return len(self.labels)

    def entry(self, index: int) -> list[tuple[Runs, Runs]]:
        look = self.look
        box = "" if self.ticked is None else "[x] " if index in self.ticked else "[ ] "
        number = Segment(f" {index + 1}  ", look.accent if self.armed else look.border)
        text = visible(self.labels[index]).replace("\n", " ").expandtabs(1)
        label = Segment(box + text, look.text if self.armed else look.muted)
        rows = wrap([label], self.room - MARGIN_COLUMNS - number.cell_length)
        return [(row, ()) for row in hang(rows, [number])]

    def height_of(self, index: int) -> int:
        """A label wraps, since the end of it may be what matters."""
        return len(self.entry(index))

    def clicked(self, index: int) -> None:
        self._click(index)


class ChoiceDialog(Dialog[list[int]], ClickJudge):
    """A digit or an arrow selects, and Enter confirms. Gives the chosen positions."""

    HINTS = "enter Confirm  esc Cancel"
    PINS_CELLS = True

    def __init__(
        self,
        stack: DialogStack,
        title: str,
        blocks: Sequence[Block],
        labels: Sequence[str],
        *,
        multiple: bool = False,
    ) -> None:
        super().__init__(stack, title, f"digits Tick  {self.HINTS}" if multiple else self.HINTS)
        self._pager = Pager(blocks)
        self.choices = _Choices(labels, multiple, self._clicked)

    def body(self) -> Iterable[Widget]:
        yield self._pager
        yield self.choices

    def fit(self, width: int, height: int) -> None:
        self.choices.room = width
        needed = sum(map(self.choices.height_of, range(self.choices.count)))
        self.choices.styles.height = rows = max(1, min(needed, height - 2))
        self._pager.fit(width, height - rows)

    def position_for(self, event: Input) -> int | None:
        digits = [str(number) for number in range(1, min(self.choices.count, 9) + 1)]
        return digits.index(text) if key_of(event) and (text := text_of(event)) in digits else None

    async def press(self, event: Input) -> None:
        key = key_of(event)
        if key in CANCEL_KEYS:
            self.close(None)
        elif key == "enter":
            self._confirm()
        elif key in ("up", "down"):
            self.choices.move(1 if key == "down" else -1)
        elif key in PAGING_KEYS:
            self._pager.page(key)
        elif (position := self.position_for(event)) is not None:
            self._select(position)

    def _select(self, position: int) -> None:
        if self.choices.ticked is not None:
            self.choices.ticked ^= {position}
        self.choices.move_to(position)

    def _confirm(self) -> None:
        if self.choices.ticked:
            self.close(sorted(self.choices.ticked))
        elif self.choices.cursor is not None:
            self.close([self.choices.cursor])

    def takes_press(self, event: events.MouseDown, *, is_repeat: bool) -> bool:
        """One double-click never both selects and confirms."""
        return not is_repeat

    def _clicked(self, position: int) -> None:
        if not self.choices.armed:
            return
        if position == self.choices.cursor and self.choices.ticked is None:
            self._confirm()
        else:
            self._select(position)


class GuardedDialog(ChoiceDialog):
    """For approvals, which ordinary typing and clicking must never decide."""

    HINTS = "enter Confirm  esc Later"
    _armed_at = float("inf")
    _timer: Timer | None = None

    def on_mount(self) -> None:
        self.add_class("-urgent")
        self.choices.armed = False
        self._digits = ""
        self.refit()
        self.call_after_refresh(self._wait_for_quiet)

    def _wait_for_quiet(self) -> None:
        def arm(armed: bool) -> None:
            self.choices.armed = armed
            self.choices.redraw()

        if self._timer:
            self._timer.stop()
        arm(False)
        self._armed_at = time.monotonic() + QUIET_SECONDS
        self._timer = self.set_timer(QUIET_SECONDS, lambda: arm(True))

    def takes_press(self, event: events.MouseDown, *, is_repeat: bool) -> bool:
        if event.time >= self._armed_at:
            return super().takes_press(event, is_repeat=is_repeat)
        if self._timer:  # Otherwise it is not yet drawn, and the wait is still to begin.
            self._wait_for_quiet()
        return False

    async def press(self, event: Input) -> None:
        key, behind = key_of(event), self.stack.behind
        is_digit = self.position_for(event) is not None
        # By when the key arrived, since it may have waited in the queue.
        is_armed = event.time >= self._armed_at
        if is_armed and (is_digit or key in _OWN_KEYS):
            self._digits += text_of(event) or ""
            await super().press(event)
            return
        if key in CANCEL_KEYS:
            self.close(None)
            return
        behind.focus_composer()
        if key in _OWN_KEYS:
            self._wait_for_quiet()
            before = behind.text
            await behind.press(event)
            if behind.text != before:
                self.close(None)
            return
        self.close(None)
        if self._digits and text_of(event):
            behind.type(self._digits)
        await behind.press(event)


async def confirm(stack: DialogStack, title: str, blocks: Sequence[Block], action: str) -> bool:
    return await ChoiceDialog(stack, title, blocks, [action, "Cancel"]).show() == [0]
