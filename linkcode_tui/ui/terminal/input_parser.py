"""Turning what arrives at once into events: keys, the terminal's receipts, and pastes.

Textual's parser takes a second for each megabyte, so pastes go around it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from textual import events
from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.message import Message

from linkcode_tui.ui.terminal.keys import text_of
from linkcode_tui.ui.terminal.pacing import RECEIPT

# More than anyone types while a link stalls.
LONGEST_TYPED_BURST = 1_000

_WHITESPACE = {"enter": "\r", "ctrl+j": "\n", "tab": "\t"}
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


class Receipt(events.Key):
    """The terminal's answer to a status query. The parser lets only keys through."""

    def __init__(self) -> None:
        super().__init__("receipt", None)


class InputParser(XTermParser):
    def __init__(self) -> None:
        super().__init__()
        self._paste: list[str] | None = None
        self._tail = ""
        """The end of the text so far, in case a paste's mark was cut in two."""

    def events_of(self, text: str) -> list[Message]:
        is_between_keys = self._paste is None and self._timeout_time is None
        bare = text.replace(RECEIPT, "")
        if is_between_keys and len(bare) > LONGEST_TYPED_BURST and not _CONTROL.search(bare):
            return _pasted(text)
        burst = list(self._split(text))
        receipts = [event for event in burst if isinstance(event, Receipt)]
        rest = [event for event in burst if not isinstance(event, Receipt)]
        return [*receipts, *fold_paste(rest), *self.tick()]

    def _split(self, text: str) -> Iterator[Message]:
        while text:
            mark = BRACKETED_PASTE_START if self._paste is None else BRACKETED_PASTE_END
            seen = self._tail + text
            before, found, after = seen.partition(mark)
            taken, text = text[: len(text) - len(after)], after
            self._tail = "" if found else before[-len(mark) :]
            if self._paste is None and found:
                self._paste = []
                parsed = self.feed(taken + BRACKETED_PASTE_END)
                yield from (e for e in parsed if not isinstance(e, events.Paste))
            elif self._paste is None:
                yield from self.feed(taken)
            else:
                self._paste.append(taken)
                if found:
                    yield from _pasted("".join(self._paste).removesuffix(mark))
                    self._paste = None

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if sequence == RECEIPT:
            return [Receipt()]
        return super()._sequence_to_key_events(sequence, alt)


def _pasted(text: str) -> list[Message]:
    receipts = (Receipt() for _ in range(text.count(RECEIPT)))
    return [*receipts, events.Paste(text.replace(RECEIPT, "").replace("\0", ""))]


def _typed(event: Message) -> str | None:
    if not isinstance(event, events.Key):
        return None
    return _WHITESPACE.get(event.key) or text_of(event)


def fold_paste(burst: Sequence[Message]) -> Sequence[Message]:
    """Events that arrived at once, as one paste if they are text with more after an Enter.

    Text that merely ends in Enter stays keys, since a slow link delivers typing that way.
    """
    characters = [_typed(event) for event in burst]
    text = "".join(character or "" for character in characters)
    if None not in characters and "\r" in text.rstrip():
        return [events.Paste(text)]
    return burst
