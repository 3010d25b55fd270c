"""Rows of text side by side."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style

from linkcode_tui.ui.widgets.theme import Look
from linkcode_tui.ui.widgets.transcript.blocks import Block
from linkcode_tui.ui.widgets.transcript.markdown import Rows


def beside(columns: Sequence[Rows], width: int, between: Segment, fill: Style) -> Rows:
    """`width` is that of one column."""
    return [
        [
            run
            for cell in cells
            for run in (between, *Segment.adjust_line_length(cell, width, fill))
        ][1:]
        for cells in itertools.zip_longest(*columns, fillvalue=list[Segment]())
    ]


@dataclass(frozen=True)
class Columns(Block):
    columns: tuple[tuple[Block, ...], ...]

    def rows(self, width: int, look: Look) -> Rows:
        each = (width + 3) // len(self.columns) - 3
        columns = [[row for block in it for row in block.rows(each, look)] for it in self.columns]
        return beside(columns, each, Segment(" │ ", look.border), look.text)
