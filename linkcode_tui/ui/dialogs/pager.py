"""Scrolling text that says how much of it is out of sight."""

import dataclasses
from collections.abc import Iterable, Sequence

from rich.segment import Segment
from textual.strip import Strip
from textual.widget import Widget

from linkcode_tui.model.text import plural
from linkcode_tui.ui.dialogs.base import CANCEL_KEYS, Dialog, DialogStack
from linkcode_tui.ui.terminal.keys import Input, key_of
from linkcode_tui.ui.widgets.painted import Painted
from linkcode_tui.ui.widgets.transcript.blocks import Block, DiffLines

# All of it is laid out to count the hidden lines, so a long diff is coloured only this far.
COLOURED_BLOCKS = 10
PAGING_KEYS = ("pageup", "pagedown", "home", "end")


class Pager(Painted):
    def __init__(self, blocks: Sequence[Block]) -> None:
        super().__init__()
        self.show(blocks)

    def show(self, blocks: Sequence[Block], *, keep_place: bool = False) -> None:
        self._blocks = [
            dataclasses.replace(block, language="")
            if number >= COLOURED_BLOCKS and isinstance(block, DiffLines)
            else block
            for number, block in enumerate(blocks)
        ]
        self._lines: list[list[Segment]] = []
        self._laid_out_for: object = None
        self._top: int = self._top if keep_place else 0
        self.redraw()

    def _lay_out(self, width: int) -> list[list[Segment]]:
        if self._laid_out_for != (width, self.look):
            self._laid_out_for = width, self.look
            self._lines = [row for b in self._blocks for row in b.rows(width - 2, self.look)]
        return self._lines

    def fit(self, width: int, room: int) -> None:
        """Its last row is blank, or tells of the hidden lines."""
        lines = len(self._lay_out(width))
        self.styles.height = min(lines + 1, max(2, room)) if lines else 0

    def draw(self, width: int, height: int) -> list[Strip]:
        lines, shown, look = self._lay_out(width), height - 1, self.look
        self._top = top = max(0, min(self._top, len(lines) - shown))
        rows = lines[top : top + shown]
        hidden = {"above": top, "below": len(lines) - top - len(rows)}
        if parts := [f"{plural(n, 'more line')} {where}" for where, n in hidden.items() if n]:
            rows.append([Segment(f" {', '.join(parts)}: pgup pgdn ", look.urgent)])
        return [Strip([Segment(" ", look.text), *row]) for row in rows]

    def scroll_lines(self, lines: int) -> None:
        self._top += lines
        self.redraw()

    def page(self, key: str) -> None:
        page, everything = max(1, self.size.height - 2), len(self._lines)
        steps = {"pageup": -page, "pagedown": page, "home": -everything, "end": everything}
        self.scroll_lines((steps | {"up": -1, "down": 1, "space": page}).get(key, 0))


class TextDialog(Dialog[None]):
    """Text to read, with nothing to choose."""

    def __init__(self, stack: DialogStack, title: str, blocks: Sequence[Block]) -> None:
        super().__init__(stack, title, "esc Close")
        self._pager = Pager(blocks)

    def body(self) -> Iterable[Widget]:
        yield self._pager

    def fit(self, width: int, height: int) -> None:
        self._pager.fit(width, height)

    async def press(self, event: Input) -> None:
        if key_of(event) in (*CANCEL_KEYS, "enter", "f1", "q"):
            self.close(None)
        self._pager.page(key_of(event))
