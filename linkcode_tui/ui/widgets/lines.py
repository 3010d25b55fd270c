"""Laying styled text out in rows. Text stays text here: nothing parses markup."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from rich._wrap import divide_line
from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

Runs = Sequence[Segment]


def width_of(runs: Runs) -> int:
    return sum(run.cell_length for run in runs)


def fit(runs: Runs, width: int) -> list[Segment]:
    """Cut to the width, with an ellipsis if anything is lost."""
    if width_of(runs) <= width:
        return list(runs)
    if width <= 1:
        return []
    kept = Segment.adjust_line_length(list(runs), width - 1)
    return [*kept, Segment("…", kept[-1].style)]


def spread(left: Runs, right: Runs, width: int, fill: Segment) -> Strip:
    """One row with something at each end. The left gives way first."""
    right = fit(right, width)
    left = fit(left, width - width_of(right) - (1 if right else 0))
    gap = width - width_of(left) - width_of(right)
    return Strip([*left, Segment(fill.text * gap, fill.style), *right], width)


def tinted(runs: Iterable[Segment], tint: Style) -> list[Segment]:
    return list(Segment.apply_style(runs, post_style=tint))


def _cut(line: Runs, offsets: Iterable[int]) -> Iterator[list[Segment]]:
    cuts = iter(offsets)
    cut, position = next(cuts, None), 0
    row: list[Segment] = []
    for text, style, _ in line:
        start = 0
        while cut is not None and cut < position + len(text):
            yield [*row, Segment(text[start : cut - position], style)]
            row, start, cut = [], cut - position, next(cuts, None)
        row.append(Segment(text[start:], style))
        position += len(text)
    yield row


def wrap(runs: Runs, width: int, *, at_words: bool = True) -> list[list[Segment]]:
    """Rows no wider than `width`. Code breaks anywhere instead, and loses no space."""
    width, rows = max(2, width), []
    for line in Segment.split_lines([*runs, Segment("\n")]):
        plain = "".join(run.text for run in line)
        if cell_len(plain) <= width:
            rows.append(line)
        elif at_words:
            pieces = _cut(line, divide_line(plain, width))
            rows += [Segment.adjust_line_length(row, width, pad=False) for row in pieces]
        else:
            rows += _cut(line, itertools.accumulate(map(len, chop_cells(plain, width))))
    return rows


def hang(rows: Iterable[Runs], first: Runs, rest: Runs | None = None) -> list[list[Segment]]:
    """Put `first` before the first row, and `rest` or blank space before the others."""
    if rest is None:
        rest = [Segment(" " * width_of(first), first[0].style)]
    return [[*(rest if number else first), *row] for number, row in enumerate(rows)]
