"""Syntax colours."""

import functools
import os

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound
from rich.segment import Segment
from rich.style import Style

from linkcode_tui.model.text import visible
from linkcode_tui.ui.widgets.theme import Look

# Some lexers are quadratic in the length of a line, and such a line is rarely source code.
LONGEST_COLOURED_LINE = 1_000
_LANGUAGE_OF_SUFFIX = {"h": "c", "hpp": "cpp", "cc": "cpp", "yml": "yaml", "mjs": "js", "txt": ""}


def displayable(text: str) -> str:
    return visible(text.replace("\r\n", "\n")).expandtabs(4)


def language_of(path: str) -> str:
    suffix = os.path.splitext(path)[1].removeprefix(".").lower()
    return _LANGUAGE_OF_SUFFIX.get(suffix, suffix)


@functools.lru_cache(maxsize=128)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False) if language else None
    except ClassNotFound:
        return None


@functools.cache
def _style(token: _TokenType, look: Look) -> Style:
    styles = {
        Token.Comment: look.muted,
        Token.Keyword: look.keyword,
        Token.Operator.Word: look.keyword,
        Token.String: look.good,
        Token.Number: look.warning,
        Token.Name.Function: look.accent,
        Token.Name.Class: look.accent,
        Token.Name.Builtin: look.accent,
        Token.Name.Tag: look.accent,
        Token.Name.Decorator: look.warning,
        Token.Generic.Inserted: look.good,
        Token.Generic.Deleted: look.bad,
        Token.Generic.Subheading: look.accent,
    }
    return next((style for kind, style in styles.items() if token[: len(kind)] == kind), look.text)


def highlight(code: str, language: str, look: Look) -> list[list[Segment]]:
    """One list of runs for each line."""
    lines = displayable(code).split("\n")
    if (lexer := _lexer(language)) is None or max(map(len, lines)) > LONGEST_COLOURED_LINE:
        return [[Segment(line, look.text)] for line in lines]
    tokens = lexer.get_tokens("\n".join([*lines, ""]))
    runs = Segment.simplify(Segment(text, _style(token, look)) for token, text in tokens)
    coloured = list(Segment.split_lines(runs))
    if ["".join(run.text for run in line) for line in coloured] != lines:
        return [[Segment(line, look.text)] for line in lines]  # A few lexers drop text.
    return coloured
