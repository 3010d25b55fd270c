"""Sending the terminal only the cells that changed, and letting it do the scrolling.

Textual rewrites a whole pane whenever its text moves, which over SSH is most of the traffic.
This keeps a copy of what the terminal shows.
"""

import collections
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len, split_graphemes
from rich.color import ColorSystem
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.geometry import Region

COMPARED_CELLS = 8
FEWEST_ROWS_WORTH_SCROLLING = 3

_UNKNOWN, _SECOND_HALF = "\1", "\0"
_FIRST_STAND_IN = 0xF0000
_RUN = re.compile(r"(.)\1*", re.DOTALL)
_ASCII_OR_ONE_CELL = re.compile("[ -~]+|[^\0]")
_NARROW = re.compile("[ -~\u00ae-\u02ff\u2010-\u2027\u2190-\u21ff\u2500-\u25fc✓✗⋮]*")
_ATTRIBUTES = {"bold": 1, "dim": 2, "italic": 3, "underline": 4, "reverse": 7, "strike": 9}


class Row(NamedTuple):
    """One character for each cell in both, so that comparing rows is comparing strings."""

    cells: str
    pens: str

    def part(self, start: int, stop: int) -> "Row":
        return Row(self.cells[start:stop], self.pens[start:stop])


class _Pen(NamedTuple):
    """A cell's attributes and colours, as the terminal's codes."""

    attributes: str = ""
    foreground: str = "39"
    background: str = "49"

    def after(self, before: "_Pen | None") -> str:
        if before is None or before.attributes != self.attributes:
            codes = ["0", *self]
        else:
            codes = [new for new, old in zip(self, before, strict=True) if new != old]
        return f"\x1b[{';'.join(filter(None, codes))}m" if codes else ""


class Frames:
    """What the terminal shows and what it should show, and the bytes that lead there."""

    def __init__(self, console: Console) -> None:
        self.pins_cells = False
        """Tell the terminal the column of all that follows a character other than ASCII. It costs
        bytes, but then no glyph can move or cover other text, however wide it is drawn."""
        self._wanted: list[Row] = []
        self._shown: list[Row] = []
        self._pens = [_Pen()]
        self._pen_marks: dict[Style | None, str] = {}
        self._stand_ins: dict[str, str] = {}
        self._graphemes: dict[int, str] = {ord(_SECOND_HALF): ""}
        self._colours = console._color_system or ColorSystem.TRUECOLOR

    @property
    def region(self) -> Region:
        return Region(0, 0, len(self._wanted[0].cells) if self._wanted else 0, len(self._wanted))

    def forget(self) -> None:
        """Something else drew on the terminal, or resized it."""
        self._shown = []

    def take(self, update: object) -> bool:
        """Note what the screen should show. False for an update that is to be written as it is."""
        if isinstance(update, LayoutUpdate):
            width = update.region.width
            rows = (self.encode(run for strip in row for run in strip) for row in update.strips)
            self._wanted = [Row(r.cells.ljust(width), r.pens.ljust(width, "\0")) for r in rows]
        elif isinstance(update, ChopsUpdate) and len(update.chops) == len(self._wanted):
            self._patch(update)
        else:
            self.forget()
            return False
        return True

    def put(self, x: int, y: int, new: Row) -> None:
        cells, pens = self._wanted[y]
        new = new.part(0, len(cells) - x)
        end = x + len(new.cells)
        self._wanted[y] = Row(cells[:x] + new.cells + cells[end:], pens[:x] + new.pens + pens[end:])

    def difference(self, scrolling: Region, only_row: int | None = None) -> str:
        """All that changed since the last one, however many updates were taken meanwhile."""
        rows = slice(None) if only_row is None else slice(only_row, only_row + 1)
        if self._shown[rows] == self._wanted[rows] or not self._wanted[rows]:
            return ""
        unknown = Row(*[_UNKNOWN * len(self._wanted[0].cells)] * 2)
        if [len(row.cells) for row in self._shown] != [len(row.cells) for row in self._wanted]:
            self._shown = [unknown] * len(self._wanted)
        if only_row is not None:
            return "".join(self._repaint([only_row]))
        return self._scroll(scrolling, unknown) + "".join(self._repaint(range(len(self._wanted))))

    def _patch(self, update: ChopsUpdate) -> None:
        for y, start, stop in update.spans:
            for x, strip in update.chops[y].items():
                if strip is not None and x < stop and x + strip.cell_length > start:
                    self.put(x, y, self.encode(strip))

    def encode(self, runs: Iterable[Segment]) -> Row:
        cells, pens = [], []
        for text, style, _ in runs:
            if not _NARROW.fullmatch(text):
                text = "".join(self._cells_of(text[a:b]) for a, b, _ in split_graphemes(text)[0])
            cells.append(text)
            pens.append((self._pen_marks.get(style) or self._add_pen(style)) * len(text))
        return Row("".join(cells), "".join(pens))

    def _cells_of(self, grapheme: str) -> str:
        if _NARROW.fullmatch(grapheme):
            return grapheme
        if grapheme not in self._stand_ins:
            code = _FIRST_STAND_IN + len(self._stand_ins)
            width = cell_len(grapheme)
            self._stand_ins[grapheme] = (chr(code) + _SECOND_HALF * (width - 1))[:width]
            self._graphemes[code] = grapheme
        return self._stand_ins[grapheme]

    def _add_pen(self, style: Style | None) -> str:
        pen = _Pen()
        if style:
            codes = (str(code) for name, code in _ATTRIBUTES.items() if getattr(style, name))
            pen = pen._replace(attributes=";".join(codes))
            for side, colour in (("foreground", style.color), ("background", style.bgcolor)):
                if colour:
                    parts = colour.downgrade(self._colours).get_ansi_codes(side == "foreground")
                    pen = pen._replace(**{side: ";".join(parts)})
        if pen not in self._pens:
            self._pens.append(pen)
        mark = self._pen_marks[style] = chr(self._pens.index(pen))
        return mark

    def _scroll(self, region: Region, unknown: Row) -> str:
        """Move the region's rows if most of its text moved together."""
        top, bottom = region.y, min(region.bottom, len(self._wanted))
        old, new = (
            [row.cells[region.x : region.right - 1] for row in rows[top:bottom]]
            for rows in (self._shown, self._wanted)
        )
        was_at = {text: y for y, text in enumerate(old) if text.strip(" ┃")}
        votes = collections.Counter(
            was_at[text] - y for y, text in enumerate(new) if text in was_at
        )
        [(shift, rows)] = votes.most_common(1) or [(0, 0)]
        if not shift or rows < FEWEST_ROWS_WORTH_SCROLLING:
            return ""
        kept, fresh = self._shown[top:bottom], [unknown] * abs(shift)
        self._shown[top:bottom] = kept[shift:] + fresh if shift > 0 else fresh + kept[:shift]
        move = (
            f"\x1b[{bottom}H" + "\x1bD" * shift
            if shift > 0
            else f"\x1b[{top + 1}H" + "\x1bM" * -shift
        )
        return f"\x1b[{top + 1};{bottom}r{move}\x1b[r"

    def _repaint(self, rows: Iterable[int]) -> Iterator[str]:
        pen = None
        for y in rows:
            old, new = self._shown[y], self._wanted[y]
            self._shown[y] = new
            if old == new:
                continue
            # A glyph that spills over must be followed by its neighbour, even an unchanged one.
            spans = [(0, len(new.cells))] if self.pins_cells else _changed_spans(old, new)
            for start, stop in spans:
                misplaced = True
                for run in _RUN.finditer(new.pens, start, stop):
                    if misplaced:
                        yield f"\x1b[{y + 1};{run.start() + 1}H"
                    cells, wanted = new.cells[run.start() : run.end()], self._pens[ord(run[1])]
                    if pen and not wanted.attributes and not cells.strip(" "):
                        wanted = wanted._replace(foreground=pen.foreground)
                    text = cells if cells.isascii() else self._text_of(cells, run.start())
                    yield wanted.after(pen) + text
                    # Terminals disagree on some widths, which must not shift the borders.
                    pen, misplaced = wanted, text != cells
        if pen:
            yield "\x1b[0m"

    def _text_of(self, cells: str, x: int) -> str:
        if not self.pins_cells:
            return cells.translate(self._graphemes)
        # Erased first, since a glyph that is drawn narrower would leave an old letter beside it.
        return f"\x1b[{len(cells)}X" + "".join(
            f"\x1b[{x + piece.start() + 1}G{piece[0].translate(self._graphemes)}"
            for piece in _ASCII_OR_ONE_CELL.finditer(cells)
        )


def _changed_spans(old: Row, new: Row) -> list[tuple[int, int]]:
    width = len(new.cells)
    if max(old.cells + new.cells) >= chr(_FIRST_STAND_IN):
        return [(0, width)]
    spans: list[tuple[int, int]] = []
    for start in range(0, width, COMPARED_CELLS):
        stop = start + COMPARED_CELLS
        if (
            old.cells[start:stop] != new.cells[start:stop]
            or old.pens[start:stop] != new.pens[start:stop]
        ):
            spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, stop))
    return spans
