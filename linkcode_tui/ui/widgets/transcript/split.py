"""Cutting Markdown into pieces that render on their own, so that only the last one changes.

Pieces are bounded in size, which keeps a huge table, code block or paragraph as quick as any.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

PIECE_LINES = 60
PIECE_CHARACTERS = 4_000

_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])\s")
_TABLE_RULE = re.compile(r"[ |:]*-[ |:-]*\|[ |:-]*\s*$|\|[ :]*-[ :-]*\s*$")


class Fence(NamedTuple):
    """The opening line of a fenced code block."""

    indent: int
    marker: str
    language: str


class Piece(NamedTuple):
    """A part of a Markdown text that can be rendered by itself."""

    start: int
    text: str
    fence: Fence | None = None
    """Set if this is code, in which case `text` lacks the fence lines."""
    table_head: str = ""
    """The first two lines of the table that this goes on with."""
    continues: bool = False
    """It was cut from the piece before only for size."""


def line_spans(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    """Each line with its newline. An overlong one comes in parts, cut at a space if possible."""
    while start < len(text):
        limit = start + PIECE_CHARACTERS
        stop = text.find("\n", start, limit) + 1
        if not stop:
            stop = len(text) if len(text) <= limit else text.rfind(" ", start, limit) + 1 or limit
        yield start, stop
        start = stop


def chunks(text: str) -> Iterator[str]:
    """Plain text in bounded pieces, without their last newline."""
    first = lines = 0
    for start, stop in line_spans(text):
        if lines >= PIECE_LINES or stop - first > PIECE_CHARACTERS:
            yield text[first:start].removesuffix("\n")
            first, lines = start, 0
        lines += 1
    if text:
        yield text[first:].removesuffix("\n")


def _closes(line: str, fence: Fence) -> bool:
    bare = line.strip()
    indent = len(line) - len(line.lstrip(" "))
    is_marker = bare.startswith(fence.marker) and not bare.strip(fence.marker[0])
    return is_marker and indent < fence.indent + 4


def _begins_block(line: str, before: list[str]) -> bool:
    goes_on_with_list = _LIST_ITEM.match(line) and _LIST_ITEM.match(before[0])
    return not before[-1].strip() and not line[0].isspace() and not goes_on_with_list


def _table_head(piece: Piece, lines: list[str]) -> str:
    if not lines[-1].strip() or "|" not in lines[-1]:
        return ""
    for number in range(len(lines) - 1, 0, -1):
        if _TABLE_RULE.match(lines[number]):
            return lines[number - 1] + lines[number]
    return piece.table_head


def _pieces(text: str, piece: Piece) -> Iterator[Piece]:
    """From `piece`, whose text is yet to be read, to the end."""
    lines: list[str] = []
    for start, stop in line_spans(text, piece.start):
        line, following = text[start:stop], None
        at_line_start = start == 0 or text[start - 1] == "\n"
        if piece.fence:
            if at_line_start and _closes(line, piece.fence):
                following, line = Piece(stop, ""), ""
        elif at_line_start and (opening := _FENCE.match(line)):
            fence = Fence(len(opening[1]), opening[2], opening[3])
            following, line = Piece(stop, "", fence), ""
        elif lines and _begins_block(line, lines):
            following = Piece(start, "")
        is_full = len(lines) >= PIECE_LINES or stop - piece.start > PIECE_CHARACTERS
        if following is None and lines and is_full:
            if piece.fence:
                following = Piece(start, "", piece.fence, continues=True)
            # A list is better cut between items, if one comes soon enough.
            elif not line[0].isspace() or stop - piece.start > 2 * PIECE_CHARACTERS:
                following = Piece(start, "", None, _table_head(piece, lines), continues=True)
        if following:
            if piece.fence or "".join(lines).strip():
                yield piece._replace(text="".join(lines))
            piece, lines = following, []
        if line:
            lines.append(line)
    if piece.fence or "".join(lines).strip():
        yield piece._replace(text="".join(lines))


class Splitter:
    """Splits a text that may grow, reading again only its end."""

    def __init__(self) -> None:
        self._text = ""
        self._pieces: list[Piece] = []

    def split(self, text: str) -> tuple[int, list[Piece]]:
        """How many leading pieces are as before, and all of them."""
        # A half-arrived line can make a boundary that the rest of it takes back.
        kept = len(self._pieces) - 3 if text.startswith(self._text) else 0
        if kept > 0:
            self._pieces[kept:] = _pieces(text, self._pieces[kept])
        else:
            kept, self._pieces = 0, list(_pieces(text, Piece(0, "")))
        self._text = text
        return kept, self._pieces


def code_blocks(markdown: str) -> list[str]:
    blocks: list[str] = []
    for piece in Splitter().split(markdown)[1]:
        if piece.fence:
            before = blocks.pop() if piece.continues else ""
            blocks.append(before + dedent(piece.text, piece.fence.indent))
    return [block.removesuffix("\n") for block in blocks]


def dedent(code: str, indent: int) -> str:
    return re.sub(f"(?m)^ {{1,{indent}}}", "", code) if indent else code
