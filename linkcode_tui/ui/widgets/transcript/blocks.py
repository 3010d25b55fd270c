"""The units that are rendered and cached. Each is small, and equal ones render alike."""

import functools
from dataclasses import dataclass
from typing import Literal

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from linkcode_tui.model.text import one_line
from linkcode_tui.ui.widgets.lines import Runs, fit, hang, spread, tinted, width_of, wrap
from linkcode_tui.ui.widgets.theme import Look
from linkcode_tui.ui.widgets.transcript.code import displayable, highlight
from linkcode_tui.ui.widgets.transcript.markdown import Rows, code_rows, markdown_rows
from linkcode_tui.ui.widgets.transcript.split import Piece, dedent

Tone = Literal["text", "strong", "muted", "accent", "good", "warning", "bad"]


@dataclass(frozen=True)
class Block:
    """By itself, a blank row."""

    def rows(self, width: int, look: Look) -> Rows:
        return [[]]


@functools.lru_cache(maxsize=400)
def render(block: Block, width: int, look: Look) -> list[Strip]:
    return [Strip(row) for row in block.rows(width, look) or [[]]]


@dataclass(frozen=True)
class Plain(Block):
    """Text in one tone, wrapped, after an optional lead such as a bullet."""

    text: str
    tone: Tone = "text"
    lead: str = ""
    lead_tone: Tone = "muted"
    repeat_lead: bool = False
    at_words: bool = True
    max_rows: int | None = None

    def rows(self, width: int, look: Look) -> Rows:
        lead = [Segment(self.lead, getattr(look, self.lead_tone))]
        runs, room = (
            [Segment(displayable(self.text), getattr(look, self.tone))],
            width - len(self.lead),
        )
        if self.max_rows:  # A preview gives each line one row.
            rows = [fit(line, room) for line in Segment.split_lines(runs)][: self.max_rows]
        else:
            rows = wrap(runs, room, at_words=self.at_words)
        return hang(rows, lead, lead if self.repeat_lead else None)


@dataclass(frozen=True)
class Prose(Block):
    """One piece of Markdown."""

    piece: Piece
    is_first: bool
    is_thought: bool = False

    def rows(self, width: int, look: Look) -> Rows:
        piece = self.piece
        gap: Rows = [] if self.is_first or piece.continues else [[]]
        if fence := piece.fence:
            indent = min(fence.indent, width // 4)
            code = dedent(piece.text, fence.indent).removesuffix("\n")
            rows = code_rows(code, fence.language, width - indent, look)
            return gap + hang(rows, [Segment(" " * indent, look.text)])
        style = look.muted + Style(italic=True) if self.is_thought else look.text
        rows = markdown_rows(piece.table_head + piece.text, width, look, style)
        return ([[]] if piece.table_head else gap) + rows


@dataclass(frozen=True)
class Divider(Block):
    """A rule with a label."""

    label: str
    tone: Tone = "muted"

    def rows(self, width: int, look: Look) -> Rows:
        left = [Segment("── ", look.border), Segment(f"{self.label} ", getattr(look, self.tone))]
        return [list(spread(left, [], width, Segment("─", look.border)))]


@dataclass(frozen=True)
class Summary(Block):
    """A tool call or to-do in one row."""

    state: str
    name: str
    text: str
    result: str = ""
    indent: int = 0

    def rows(self, width: int, look: Look) -> Rows:
        left = [
            Segment(" " * self.indent, look.text),
            Segment(look.glyph(self.state), look.style_of(self.state)),
            Segment(f" {one_line(self.name):5} " if self.name else " ", look.strong),
            Segment(displayable(self.text), look.text),
        ]
        right = [Segment(self.result, look.bad if self.state == "failed" else look.muted)]
        return [list(spread(left, fit(right, width // 2), width, Segment(" ", look.text)))]


@dataclass(frozen=True)
class Checkbox(Block):
    state: str
    text: str

    def rows(self, width: int, look: Look) -> Rows:
        style = {"done": look.muted, "running": look.strong}.get(self.state, look.text)
        mark = Segment(f"  {look.glyph(self.state)} ", look.style_of(self.state))
        return hang(wrap([Segment(displayable(self.text), style)], width - 4), [mark])


@dataclass(frozen=True)
class DiffLines(Block):
    """Some numbered lines of a diff."""

    lines: tuple[tuple[int, str, str], ...]
    """Line number, sign and text. The sign `@` stands between hunks."""
    language: str
    number_width: int
    indent: int

    def rows(self, width: int, look: Look) -> Rows:
        code = highlight(
            "\n".join(text.rstrip("\r") for *_, text in self.lines), self.language, look
        )
        margin = Segment(" " * self.indent, look.text)
        return [
            [margin, *row]
            for (number, sign, _), runs in zip(self.lines, code, strict=True)
            for row in diff_rows(
                f"{number:{self.number_width}}", sign, runs, width - self.indent, look
            )
        ]


def diff_rows(number: str, sign: str, code: Runs, width: int, look: Look) -> Rows:
    """One line of a diff."""
    if sign == "@":
        return [[Segment("…".rjust(len(number)), look.muted)]]
    colours = {"+": (look.good, look.added), "-": (look.bad, look.removed)}
    colour, tint = colours.get(sign, (look.muted, Style()))
    lead = [Segment(f"{number} {sign} ", colour)]
    rows = hang(wrap(code, width - len(number) - 3, at_words=False), lead)
    return [tinted([*row, Segment(" " * (width - width_of(row)), look.text)], tint) for row in rows]
