"""Standing a short label in for the middle of a long text, which the editor would choke on."""

import re

LONGEST_UNFOLDED = 30_000
SHOWN_AT_EACH_END = 200

_LABEL = re.compile(r"\[… fold \d+: [\d,]+ characters …\]")


class Folds:
    """Remembers the text behind each label."""

    def __init__(self) -> None:
        self._hidden: dict[str, str] = {}
        self._last_unfolded = "", ""

    def fold(self, text: str) -> str:
        if len(text) <= LONGEST_UNFOLDED:
            return text
        middle = text[SHOWN_AT_EACH_END:-SHOWN_AT_EACH_END]
        label = f"[… fold {len(self._hidden) + 1}: {len(middle):,} characters …]"
        self._hidden[label] = middle
        return text[:SHOWN_AT_EACH_END] + label + text[-SHOWN_AT_EACH_END:]

    def unfold(self, text: str) -> str:
        if not self._hidden:
            return text
        # The editor asks for the text with every row that it draws, so the last result is kept.
        if text != self._last_unfolded[0]:
            whole = _LABEL.sub(lambda label: self._hidden.get(label[0], label[0]), text)
            self._last_unfolded = text, whole
        return self._last_unfolded[1]

    def label_around(self, line: str, column: int) -> tuple[int, int]:
        """The span of the label that this column is inside, or else an empty one."""
        for label in _LABEL.finditer(line) if self._hidden else ():
            if label.start() < column < label.end() and label[0] in self._hidden:
                return label.span()
        return column, column
