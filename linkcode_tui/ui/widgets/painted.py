"""Widgets that draw their own rows, and repaint only those that changed."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, cast

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.strip import Strip

from linkcode_tui.ui.terminal.output import Output, RowSource
from linkcode_tui.ui.widgets.lines import Runs, spread, tinted
from linkcode_tui.ui.widgets.theme import Look

WHEEL_LINES = 3
RIGHT_BUTTON = 3

_BLANK = Strip([])


class _App(Protocol):
    """What a painted widget needs of its app."""

    look: Look
    output: Output


class Painted(RowSource):
    """A widget that draws all its rows in `draw`. Call `redraw` when they may have changed."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._rows: Sequence[Strip] = ()
        self._drawn_for: object = None

    @property
    def look(self) -> Look:
        return cast(_App, self.app).look

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        raise NotImplementedError

    def scroll_lines(self, lines: int) -> None:
        """The mouse wheel turned."""

    def redraw(self) -> None:
        if not self.is_attached or not self.size.area:
            self._drawn_for = None
            return
        before = self._rows
        self._draw_now()
        pairs = enumerate(itertools.zip_longest(before, self._rows, fillvalue=_BLANK))
        if changed := [y for y, (old, new) in pairs if old is not new and old != new]:
            cast(_App, self.app).output.repaint(self, changed)

    @property
    def is_drawn(self) -> bool:
        return self._drawn_for == (self.size, self.look)

    def row(self, y: int) -> Strip:
        return self._rows[y] if y < len(self._rows) else _BLANK

    def _draw_now(self) -> None:
        self._drawn_for = self.size, self.look
        self._rows = list(self.draw(*self.size))

    def render_lines(self, crop: Region) -> list[Strip]:
        if not self.is_drawn:
            self._draw_now()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self.row(y).adjust_cell_length(self.size.width, self.look.text)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_lines(WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_lines(-WHEEL_LINES)


class Bar(Painted):
    """A few rows whose content is worked out elsewhere, such as a header or a border."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.content: Callable[[int], Sequence[Strip]] = lambda width: ()

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        return self.content(width)


class RowList(Painted):
    """A scrolling list with a cursor. Only the entries in view are drawn."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.cursor: int | None = 0
        self._top = 0

    @property
    def count(self) -> int:
        raise NotImplementedError

    def entry(self, index: int) -> Sequence[tuple[Runs, Runs]]:
        """The left and right end of each of its rows."""
        raise NotImplementedError

    def clicked(self, index: int) -> None:
        raise NotImplementedError

    def height_of(self, index: int) -> int:
        return 1

    def is_selectable(self, index: int) -> bool:
        return True

    @property
    def page(self) -> int:
        return max(1, self.size.height // self.height_of(self.count - 1))

    def _top_for(self, last: int) -> int:
        """The first entry in view when this one is the last."""
        top, room = last, self.size.height - self.height_of(last)
        while top > 0 and (room := room - self.height_of(top - 1)) >= 0:
            top -= 1
        return top

    def move_to(self, index: int, direction: int = 1) -> None:
        index = max(0, min(index, self.count - 1))
        onward = range(index, self.count) if direction > 0 else ()
        nearest = itertools.chain(onward, range(index, 0, -1))
        self.cursor = index = next(filter(self.is_selectable, nearest), 0)
        is_under_heading = index > 0 and not self.is_selectable(index - 1)
        self._top = min(self._top, index - 1 if is_under_heading else index)
        self._top = max(self._top, self._top_for(index)) if self.size.height else 0
        self.redraw()

    def move(self, step: int) -> None:
        self.move_to(0 if self.cursor is None else self.cursor + step, step)

    def scroll_lines(self, lines: int) -> None:
        self._top += int(lines / self.height_of(self.count - 1))
        self.redraw()

    def _in_view(self) -> Iterator[int]:
        """For each row, the entry that it belongs to."""
        rows = (i for i in range(self._top, self.count) for _ in range(self.height_of(i)))
        return itertools.islice(rows, self.size.height)

    def draw(self, width: int, height: int) -> list[Strip]:
        look, rows = self.look, []
        self._top = max(0, min(self._top, self._top_for(self.count - 1)))
        blank = Segment(" ", look.text)
        for index in dict.fromkeys(self._in_view()):
            selected = is_marked = index == self.cursor
            for left, right in self.entry(index):
                mark = Segment("> " if is_marked and left else "  ", look.accent)
                is_marked = is_marked and not left
                lead = mark if self.is_selectable(index) else blank
                row = spread([lead, *left], [*right, blank], width, blank)
                rows.append(Strip(tinted(row, look.raised), width) if selected and left else row)
        return rows

    def on_resize(self) -> None:
        if self.cursor is not None:
            self.move_to(self.cursor)

    def index_at(self, event: events.MouseEvent) -> int | None:
        offset = event.get_content_offset(self)
        return None if offset is None else dict(enumerate(self._in_view())).get(offset.y)

    def on_click(self, event: events.Click) -> None:
        if (index := self.index_at(event)) is not None:
            self.clicked(index)
