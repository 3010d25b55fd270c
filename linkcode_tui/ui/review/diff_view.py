"""One file's diff, with a cursor. Only the lines in view are coloured and laid out."""

import itertools
from collections.abc import Callable, Sequence

from rich.segment import Segment
from textual import events
from textual.strip import Strip

from linkcode_tui.model.conversation.diffs import Line, numbered, side_by_side
from linkcode_tui.model.conversation.items import FileDiff
from linkcode_tui.ui.review.columns import beside
from linkcode_tui.ui.widgets.lines import Runs, hang
from linkcode_tui.ui.widgets.painted import Painted
from linkcode_tui.ui.widgets.transcript.blocks import Plain, diff_rows
from linkcode_tui.ui.widgets.transcript.code import highlight, language_of
from linkcode_tui.ui.widgets.transcript.markdown import Rows

COLOURED_TOGETHER = 60
LONGEST_LINE = 4_000
WHOLE_FILE = Line(0, 0, " ", "")
"""What a comment is on when no line is under the cursor."""

Row = tuple[Line | None, ...]
"""One line, or the old and the new side."""


class DiffView(Painted):
    def __init__(self) -> None:
        super().__init__()
        self.comment_on: Callable[[Line], str | None] = lambda line: None
        self.is_split = False
        self.cursor = 0
        self._top = 0
        self._diff: FileDiff | None = None
        self._note = ""
        self._entries: Sequence[Row] = ()
        self._number_width = 1
        self._coloured: dict[tuple[int, int], list[list[Segment]]] = {}
        self._shown: list[int] = []

    @property
    def line(self) -> Line | None:
        """The one under the cursor, on the new side if there is one."""
        sides = self._entries[self.cursor] if self._entries else ()
        return next((line for line in reversed(sides) if line and line.sign != "@"), None)

    @property
    def is_at_end(self) -> bool:
        return self.cursor >= len(self._entries) - 1

    def show(self, diff: FileDiff | None, note: str = "") -> None:
        """A newer diff of the same file keeps the cursor near its line."""
        kept = self.line if diff and self._diff and diff.path == self._diff.path else None
        above = self.cursor - self._top
        lines = list(numbered(diff)) if diff else []
        self._diff, self._note, self._coloured = diff, note, {}
        self._entries = list(side_by_side(lines)) if self.is_split else list(zip(lines))
        self._number_width = len(str(max(lines[-1][:2]))) if lines else 1
        self.cursor = self._place_of(kept) if kept else 0
        self._top = max(0, self.cursor - above)
        self.move(0)

    def toggle_split(self) -> None:
        self.is_split ^= True
        self.show(self._diff, self._note)

    def move(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self._entries) - 1))
        self._top = min(self._top, self.cursor)
        self.redraw()

    def page(self, direction: int) -> None:
        step = direction * max(1, len(set(self._shown)) - 1)
        if self._shown and (direction < 0 or self._shown[-1] < len(self._entries) - 1):
            self._top = max(0, self._top + step)
        self.move(step)

    def jump_to_change(self, direction: int) -> bool:
        """False if there is no other in that direction."""

        def is_changed(index: int) -> bool:
            return index >= 0 and any(it and it.sign in "+-" for it in self._entries[index])

        onward = range(
            self.cursor + direction, len(self._entries) if direction > 0 else -1, direction
        )
        found = next((it for it in onward if is_changed(it) and not is_changed(it - 1)), None)
        if found is not None:
            if found not in self._shown[:-3]:
                self._top = max(0, found - 3)
            self.move(found - self.cursor)
        return found is not None

    def scroll_lines(self, lines: int) -> None:
        self._top = max(0, min(self._top + lines, len(self._entries) - 1))
        self.move(lines)

    def on_click(self, event: events.Click) -> None:
        if event.y < len(self._shown):
            self.move(self._shown[event.y] - self.cursor)

    def draw(self, width: int, height: int) -> list[Strip]:
        note = Plain(self._note, "muted", " ").rows(width, self.look) if self._note else []
        note += self._comment_rows(WHOLE_FILE, width)
        room = height - len(note)
        self._scroll_to_cursor(width, room)
        rows = (
            (index, row)
            for index in range(self._top, len(self._entries))
            for row in self._rows_of(index, width, room)
        )
        shown = list(itertools.islice(rows, max(0, room)))
        self._shown = [self._top] * len(note) * bool(shown) + [index for index, _ in shown]
        return [*map(Strip, note), *(Strip(row) for _, row in shown)]

    def _place_of(self, wanted: Line) -> int:
        def is_reached(row: Row) -> bool:
            return any(it and it.old >= wanted.old and it.new >= wanted.new for it in row)

        return next(
            (n for n, row in enumerate(self._entries) if is_reached(row)), len(self._entries)
        )

    def _scroll_to_cursor(self, width: int, height: int) -> None:
        room = height
        for index in range(self.cursor, self._top - 1, -1) if self._entries else ():
            if (room := room - len(self._rows_of(index, width, height))) < 0:
                self._top = min(index + 1, self.cursor)
                return

    def _code(self, index: int, side: int) -> Runs:
        piece, place = divmod(index, COLOURED_TOGETHER)
        if (piece, side) not in self._coloured:
            rows = self._entries[index - place : index - place + COLOURED_TOGETHER]
            texts = (line.text.rstrip("\r") if (line := row[side]) else "" for row in rows)
            code = "\n".join(
                text[:LONGEST_LINE] + "…" * (len(text) > LONGEST_LINE) for text in texts
            )
            language = language_of(self._diff.path if self._diff else "")
            self._coloured[piece, side] = highlight(code, language, self.look)
        return self._coloured[piece, side][place]

    def _rows_of(self, index: int, width: int, most: int) -> Rows:
        look, sides = self.look, self._entries[index]
        each = (width - len(sides)) // len(sides)
        columns = []
        for side, line in enumerate(sides):
            number = 0 if line is None else line[side] if self.is_split else line.number
            lead, code = f"{number:{self._number_width}}", self._code(index, side)
            columns.append(diff_rows(lead, line.sign, code, each, look) if line else [])
        rows = beside(columns, each, Segment("│", look.border), look.text)
        for line in dict.fromkeys(filter(None, sides)):
            rows += self._comment_rows(line, width) if line.sign != "@" else ()
        if len(rows) > most > 1:
            rows[most - 1 :] = [[Segment("… the line is too long to show whole", look.muted)]]
        is_current = index == self.cursor
        mark = Segment(">" if is_current else " ", look.accent + look.strong.without_color)
        return hang(rows, [mark])

    def _comment_rows(self, line: Line, width: int) -> Rows:
        if (text := self.comment_on(line)) is None:
            return []
        lead = " " * (self._number_width + 1) + "┃ "
        return Plain(text, "warning", lead, "warning", repeat_lead=True).rows(width - 1, self.look)
