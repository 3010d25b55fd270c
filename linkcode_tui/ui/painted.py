"""Widgets that draw their own rows, and repaint only those that changed."""

from collections.abc import Callable, Sequence
from typing import Protocol, cast

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from linkcode_tui.ui.lines import Runs, spread, tinted
from linkcode_tui.ui.look import Look

WHEEL_LINES = 3


class _HasLook(Protocol):
    look: Look


class Painted(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._rows: Sequence[Strip] = ()
        self._drawn_for: object = None

    @property
    def look(self) -> Look:
        return cast(_HasLook, self.app).look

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
        for y in range(max(len(before), len(self._rows))):
            if before[y : y + 1] != self._rows[y : y + 1]:
                self.refresh(Region(0, y, self.size.width, 1))

    def _draw_now(self) -> None:
        self._drawn_for = self.size, self.look
        self._rows = list(self.draw(*self.size))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_for != (self.size, self.look):
            self._draw_now()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        row = self._rows[y] if y < len(self._rows) else Strip([])
        return row.adjust_cell_length(self.size.width, self.look.text)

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

    ENTRY_HEIGHT = 1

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

    @property
    def page(self) -> int:
        return max(1, self.size.height // self.ENTRY_HEIGHT)

    def move_to(self, index: int) -> None:
        self.cursor = index = max(0, min(index, self.count - 1))
        self._top = max(min(self._top, index), index - self.page + 1) if self.size.height else 0
        self.redraw()

    def move(self, step: int) -> None:
        self.move_to(0 if self.cursor is None else self.cursor + step)

    def scroll_lines(self, lines: int) -> None:
        self._top += int(lines / self.ENTRY_HEIGHT)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Strip]:
        look, rows = self.look, []
        self._top = max(0, min(self._top, self.count - self.page))
        blank = Segment(" ", look.text)
        for index in range(self._top, min(self.count, self._top + self.page + 1)):
            selected = index == self.cursor
            for number, (left, right) in enumerate(self.entry(index)):
                mark = Segment("> " if selected and not number else "  ", look.accent)
                row = spread([mark, *left], [*right, blank], width, blank)
                rows.append(Strip(tinted(row, look.raised), width) if selected and left else row)
        return rows

    def on_resize(self) -> None:
        if self.cursor is not None:
            self.move_to(self.cursor)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self._top + offset.y // self.ENTRY_HEIGHT) < self.count:
            self.clicked(index)
