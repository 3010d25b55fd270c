"""Matching text as it was typed, whatever its case and accents."""

import bisect
import re
import unicodedata

from linkcode_tui.model.base import Value
from linkcode_tui.model.text import one_line

SHORTEST_QUERY = 2
LONGEST_QUERY = 200
_BEFORE, _AFTER = 24, 160

# Accents only: other combining marks, such as Japanese voicing, make a different letter.
_ACCENT = re.compile("[\u0300-\u036f]")
_BLANK = str.maketrans("\n\r\t\0\1", "     ")


class Hit(Value):
    """A match in the item at `index`, with the text on either side."""

    thread_id: str
    index: int
    before: str
    match: str
    after: str

    @property
    def snippet(self) -> str:
        return self.before + self.match + self.after


def fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return text.casefold().translate(_BLANK)


def span_of(query: str, text: str) -> tuple[int, int] | None:
    """Where the query first occurs in the text as it is written."""
    wanted = fold(query)
    if not wanted or (start := fold(text).find(wanted)) < 0:
        return None
    if text.isascii():
        return start, start + len(wanted)

    def folded_length(length: int) -> int:
        return len(fold(text[:length]))

    lengths = range(len(text) + 1)
    first = bisect.bisect_right(lengths, start, key=folded_length) - 1
    last = bisect.bisect_right(lengths, start + len(wanted), key=folded_length) - 1
    return first, max(first + 1, last)


def hit_in(thread_id: str, index: int, query: str, text: str) -> Hit | None:
    if (span := span_of(query, text)) is None:
        return None
    start, stop = span
    lead = f"…{text[start - _BEFORE : start]}" if start > _BEFORE else text[:start]
    # `one_line` strips both ends, so a bar protects each space beside the match and is then cut.
    before, after = one_line(f"{lead}|")[:-1], one_line(f"|{text[stop : stop + _AFTER]}")[1:]
    return Hit(
        thread_id=thread_id,
        index=index,
        before=before,
        match=one_line(f"|{text[start:stop]}|")[1:-1],
        after=after,
    )
