"""The widget: scrolling, the item cursor and mouse selection over a `Document`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.cache import LRUCache
from textual.strip import Strip

from linkcode_tui.ui.terminal.output import REMEMBERED_ROWS
from linkcode_tui.ui.widgets.lines import tinted
from linkcode_tui.ui.widgets.painted import RIGHT_BUTTON, Painted

if TYPE_CHECKING:
    from linkcode_tui.model.conversation.items import Item
    from linkcode_tui.ui.widgets.transcript.document import Document, Place

    Point = tuple[Place, int]

_SELECTED = Style(reverse=True)


class TranscriptView(Painted, can_focus=True):
    """Text has a column for the cursor on its left and one for the scrollbar on its right."""

    FOCUS_ON_CLICK = False

    def __init__(self) -> None:
        super().__init__("transcript")
        self.document: Document | None = None
        self.welcome: Callable[[int, int], Sequence[Strip]] = lambda width, height: ()
        self.on_menu: Callable[[], None] = lambda: None
        self._places: list[Place] = []
        self._selection: tuple[Point, Point] | None = None
        self._dragging_scrollbar = False
        self._framed: LRUCache[object, tuple[Strip, Strip]] = LRUCache(REMEMBERED_ROWS)

    def show(self, document: Document) -> None:
        self.document, self._selection, self._places = document, None, []
        self.redraw()

    @property
    def following(self) -> bool:
        return self.document is None or self.document.bookmark.top is None

    @property
    def _text_width(self) -> int:
        return max(4, self.size.width - 2)

    def _from(self, place: Place) -> Iterator[tuple[Place, Strip]]:
        assert self.document
        return self.document.rows_from(place, self._text_width, self.look)

    def _before(self, place: Place, count: int) -> list[tuple[Place, Strip]]:
        assert self.document
        rows = self.document.rows_before(place, self._text_width, self.look)
        return list(itertools.islice(rows, count))[::-1]

    def _in_view(self, document: Document, height: int) -> list[tuple[Place, Strip]]:
        if top := document.bookmark.top:
            rows = list(itertools.islice(self._from(top), height + 1))
            if len(rows) > height or any(place.item not in document.items for place, _ in rows):
                return rows[:height]
            document.bookmark.top = None  # The view reached the end, so it follows the end again.
        return self._before(document.end, height)

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        if (document := self.document) is None or not document.count:
            self._places = []
            return self.welcome(width, height)
        rows = self._in_view(document, height)
        self._places = [place for place, _ in rows]
        document.keep_near(self._places[0].item)
        thumb = self._thumb(document, height)
        cursor = document.bookmark.cursor if self.has_focus else None
        return [
            self._with_margins(
                self._with_selection(place, strip),
                width,
                has_cursor=place.item == cursor and place.block > 0,
                has_thumb=y in thumb,
            )
            for y, (place, strip) in enumerate(rows)
        ]

    def _with_margins(
        self, strip: Strip, width: int, *, has_cursor: bool, has_thumb: bool
    ) -> Strip:
        """The same strip as last time if the row only moved, which saves encoding it again."""
        key = id(strip), width, has_cursor, has_thumb
        if (known := self._framed.get(key)) is None:
            look = self.look
            left = Segment("┃", look.accent) if has_cursor else Segment(" ", look.text)
            right = Segment("▐", look.border) if has_thumb else Segment(" ", look.text)
            runs = Segment.adjust_line_length(list(strip), width - 2, look.text)
            known = self._framed[key] = strip, Strip([left, *runs, right], width)
        return known[1]

    def _thumb(self, document: Document, height: int) -> range:
        """An estimate, shown only away from the end."""
        if self.following:
            return range(0)
        size = max(1, height // 8)
        start = round(document.fraction_at(self._places[0]) * (height - size))
        return range(start, start + size)

    # Scrolling

    def scroll_lines(self, lines: int) -> None:
        if not self._places or self.document is None:
            return
        if lines < 0:
            passed = self._before(self._places[0], -lines)[:1]
        else:
            passed = list(itertools.islice(self._from(self._places[0]), lines + 1))[-1:]
        if passed:
            self.scroll_to_place(passed[0][0])

    def scroll_pages(self, pages: int) -> None:
        self.scroll_lines(pages * max(1, self.size.height - 2))

    def scroll_to_place(self, top: Place | None) -> None:
        if self.document:
            self.document.bookmark.top = top
            self.redraw()

    # The item cursor

    @property
    def current_item(self) -> Item | None:
        if self.document is None or (cursor := self.document.bookmark.cursor) is None:
            return None
        return self.document.items.get(cursor)

    def step(self, direction: int) -> None:
        """To the next item, after scrolling through the rest of a tall one."""
        if not self._places or (document := self.document) is None:
            return
        first, last, cursor = self._places[0], self._places[-1], document.bookmark.cursor
        if cursor is None or not first.item <= cursor <= last.item:
            document.bookmark.cursor = last.item
        elif direction < 0 and cursor == first.item and first[1:] > (1, 0):
            self.scroll_lines(-max(1, self.size.height // 2))
        elif direction > 0 and cursor == last.item and self._continues_below(last):
            self.scroll_lines(max(1, self.size.height // 2))
        else:
            document.bookmark.cursor = cursor = max(0, min(cursor + direction, document.count - 1))
            self._reveal(document.start_of(cursor), direction)
        self.redraw()

    def _continues_below(self, place: Place) -> bool:
        below = list(itertools.islice(self._from(place), 2))[1:]
        return bool(below) and below[0][0].item == place.item

    def _reveal(self, start: Place, direction: int) -> None:
        """Scroll as little as shows the item, or as much of it as fits."""
        height = self.size.height
        if direction < 0 and start < self._places[0]:
            above = self._before(self._places[0], height - 1)
            self.scroll_to_place(max(start, above[0][0]) if above else start)
        elif direction > 0:
            own = itertools.takewhile(lambda row: row[0].item == start.item, self._from(start))
            rows = list(itertools.islice(own, height))
            if rows and rows[-1][0] > self._places[-1]:
                above = self._before(rows[-1][0], height - 1)
                self.scroll_to_place(above[0][0] if above else start)

    def toggle(self, index: int) -> None:
        if self.document:
            bookmark = self.document.bookmark
            bookmark.toggled ^= {index}
            if self._places:  # The item's first row stays where it is.
                bookmark.top = min(self._places[0], self.document.start_of(index))
            self.redraw()

    def on_focus(self) -> None:
        self.redraw()

    def on_blur(self) -> None:
        self.redraw()

    # The mouse

    def _point(self, event: events.MouseEvent) -> Point:
        x, y = event.screen_offset - self.content_region.offset
        return self._places[max(0, min(y, len(self._places) - 1))], max(0, x - 1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._places and event.button == 1:
            point = self._point(event)
            self._dragging_scrollbar = point[1] >= self._text_width and not self.following
            self._selection = point, point
            self.capture_mouse()
            self.redraw()
        elif self._places and self.document and event.button == RIGHT_BUTTON:
            self.document.bookmark.cursor = self._point(event)[0].item
            self.screen.set_focus(self)
            self.on_menu()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is not self or not (self._selection and self.document):
            return
        y = event.screen_y - self.content_region.y
        if self._dragging_scrollbar:
            index = int(max(0, y) / self.size.height * self.document.count)
            self.scroll_to_place(self.document.start_of(index))
            return
        if not 0 <= y < self.size.height:
            self.scroll_lines(-1 if y < 0 else 1)
        self._selection = self._selection[0], self._point(event)
        self.redraw()

    def on_mouse_up(self) -> None:
        self.release_mouse()
        if self._selection and self._selection[0] == self._selection[1]:
            (place, _), self._selection = self._selection[0], None
            if place[1:] == (1, 0) and not self._dragging_scrollbar:  # The click was on a summary.
                self.toggle(place.item)

    def on_resize(self) -> None:
        self.clear_selection()  # The selected rows are about to be wrapped anew.

    def _selected_columns(self, place: Place, strip: Strip) -> tuple[int, int]:
        if self._selection is None or self._selection[0] == self._selection[1]:
            return 0, 0
        (first, start), (last, stop) = sorted(self._selection)
        if not first <= place <= last:
            return 0, 0
        return start if place == first else 0, stop + 1 if place == last else strip.cell_length

    def _with_selection(self, place: Place, strip: Strip) -> Strip:
        start, stop = self._selected_columns(place, strip)
        if start >= stop:
            return strip
        chosen = tinted(strip.crop(start, stop), _SELECTED)
        return Strip([*strip.crop(0, start), *chosen, *strip.crop(stop)])

    @property
    def selected_text(self) -> str:
        if self._selection is None:
            return ""
        (first, _), (last, _) = sorted(self._selection)
        rows = itertools.takewhile(lambda row: row[0] <= last, self._from(first))
        lines = (strip.crop(*self._selected_columns(place, strip)).text for place, strip in rows)
        return "\n".join(line.rstrip() for line in lines).strip("\n")

    def clear_selection(self) -> None:
        if self._selection:
            self._selection = None
            self.redraw()
