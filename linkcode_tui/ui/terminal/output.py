"""The way from widgets to the terminal: straight for painted rows, and paced for everything.

Textual's compositor would take half of a streaming frame's time, to put borders around rows
that have merely moved.
"""

import asyncio
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from textual.app import App
from textual.cache import LRUCache
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from linkcode_tui.ui.terminal.frames import Frames, Row
from linkcode_tui.ui.terminal.pacing import Pacer

REMEMBERED_ROWS = 300
# A change behind a dialog has the whole screen drawn and dimmed again.
BEHIND_DIALOG_SECONDS = 0.25

_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"


class RowSource(Widget):
    """A widget that has its rows ready, so that they can go to the terminal as they are."""

    @property
    def look(self) -> Hashable:
        """What its rows are styled by."""
        raise NotImplementedError

    @property
    def is_drawn(self) -> bool:
        """Whether its rows are for its present size and look."""
        raise NotImplementedError

    def row(self, y: int) -> Strip:
        raise NotImplementedError


class Output:
    """Collects what widgets change into frames, and sends them as the terminal keeps up."""

    def __init__(self, app: App[Any], scrolling_region: Callable[[], Region]) -> None:
        self._app = app
        self._scrolling_region = scrolling_region
        self.frames = Frames(app.console)
        self.pacer = Pacer(on_room=self._send)
        self.has_terminal = False
        self._changed: dict[RowSource, set[int]] = {}
        self._behind_dialog: set[RowSource] = set()
        # Each entry holds on to its strip, so that no other gets the same id.
        self._encoded: LRUCache[object, tuple[Strip, Row]] = LRUCache(REMEMBERED_ROWS)

    def write(self, sequence: str) -> None:
        if self._app._driver:
            self._app._driver.write(sequence)

    def show(self, update: object) -> bool:
        """False for what is not the compositor's, which is to be written as it is."""
        if is_taken := self.frames.take(update):
            self._send()
        return is_taken

    def repaint(self, widget: RowSource, rows: Iterable[int]) -> None:
        """All that changes in one turn of the event loop makes one frame."""
        if self._app.is_headless:
            _leave_to_textual(widget, rows)
            return
        if not self._changed:
            asyncio.get_running_loop().call_soon(self._paint_changes)
        self._changed.setdefault(widget, set()).update(rows)

    def _paint_changes(self) -> None:
        changed, self._changed = self._changed, {}
        if not self._app.screen_stack:
            return
        for widget, rows in changed.items():
            if not widget.is_attached:
                continue
            widget._styles_cache.clear()  # Otherwise Textual would draw the old rows again.
            if widget.screen is not self._app.screen:
                self._put_off(widget)
            elif self._is_in_plain_view(widget):
                self._paint(widget, rows)
            else:
                _leave_to_textual(widget, rows)
        self._send()

    def _put_off(self, widget: RowSource) -> None:
        def refresh_all() -> None:
            while self._behind_dialog:
                self._behind_dialog.pop().refresh()

        if not self._behind_dialog:
            asyncio.get_running_loop().call_later(BEHIND_DIALOG_SECONDS, refresh_all)
        self._behind_dialog.add(widget)

    def _is_in_plain_view(self, widget: RowSource) -> bool:
        screen = self._app.screen
        front_to_back = screen._compositor.visible_widgets
        if widget not in front_to_back or not widget.is_drawn or self._app._batch_count:
            return False
        region, clip = front_to_back[widget]
        for other, (others_region, _) in front_to_back.items():
            if other is widget:
                break
            if others_region.overlaps(region):
                return False
        return clip.contains_region(region) and self.frames.region.contains_region(region)

    def _paint(self, widget: RowSource, rows: Iterable[int]) -> None:
        area, look = widget.content_region, widget.look
        for y in filter(range(area.height).__contains__, rows):
            strip = widget.row(y)
            if (known := self._encoded.get(key := (id(strip), area.width, look))) is None:
                known = self._encoded[key] = strip, self._encode(widget, y)
            self.frames.put(area.x, area.y + y, known[1])

    def _encode(self, widget: RowSource, y: int) -> Row:
        runs, background = list(widget.render_line(y)), widget.background_colors[1]
        for line_filter in self._app.get_line_filters():  # NO_COLOR adds one.
            runs = line_filter.apply(runs, background)
        return self.frames.encode(runs)

    def _send(self) -> None:
        """While the terminal is behind, only the row that is being typed in."""
        app, pacer = self._app, self.pacer
        if not (self.has_terminal and app.screen_stack and (pacer.has_room or pacer.is_typing)):
            return
        x, y = app.size.clamp_offset(app.cursor_position)
        self.frames.pins_cells = getattr(app.screen, "PINS_CELLS", False)
        only_row = None if pacer.has_room else y
        if frame := self.frames.difference(self._scrolling_region(), only_row):
            frame += f"\x1b[{y + 1};{x + 1}H"  # An input method shows its text at the cursor.
            self.write(_BEGIN_FRAME + frame + _END_FRAME if app._sync_available else frame)


def _leave_to_textual(widget: RowSource, rows: Iterable[int]) -> None:
    width = widget.size.width
    if regions := [Region(0, y, width, 1) for y in rows]:
        widget.refresh(*regions)
