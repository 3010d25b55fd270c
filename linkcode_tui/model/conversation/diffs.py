"""Building the diffs that edits are shown as."""

import difflib
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from linkcode_tui.model.conversation.items import FileDiff

CONTEXT = 3
# difflib is quadratic at worst; a larger change is shown as one replacement.
MATCHING_LIMIT = 4_000

_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")


class Line(NamedTuple):
    """One row of a diff, with its number in the old and the new file."""

    old: int
    new: int
    sign: str
    text: str

    @property
    def number(self) -> int:
        return self.old if self.sign == "-" else self.new


def diff_from_lines(path: str, lines: Iterable[str]) -> FileDiff:
    rows = list(lines)
    return FileDiff(
        path=path,
        hunks="\n".join(rows),
        added=sum(row.startswith("+") for row in rows),
        removed=sum(row.startswith("-") for row in rows),
    )


def diff_from_patch(path: str, patch: str) -> FileDiff:
    """From a unified diff of one file, with or without its header."""
    lines = patch.removesuffix("\n").split("\n")
    hunks = itertools.dropwhile(lambda line: not line.startswith("@@"), lines)
    return diff_from_lines(path, (line for line in hunks if not line.startswith("\\")))


def diff_texts(path: str, old: str, new: str) -> FileDiff:
    return diff_from_lines(path, _hunks(_lines(old), _lines(new)))


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _shared(old: Iterable[str], new: Iterable[str]) -> int:
    """How many leading lines are too far from any change to be shown."""
    count = 0
    for before, after in zip(old, new, strict=False):
        if before != after:
            break
        count += 1
    return max(0, count - CONTEXT)


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    head = _shared(old, new)
    old, new = old[head:], new[head:]
    tail = _shared(reversed(old), reversed(new))
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    groups: Iterable[list[tuple[str, int, int, int, int]]]
    if min(len(old), len(new)) > MATCHING_LIMIT:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        groups = difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT)
    for group in groups:
        yield f"@@ -{head + group[0][1] + 1} +{head + group[0][3] + 1} @@"
        for tag, old_start, old_stop, new_start, new_stop in group:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_start:old_stop])
            else:
                yield from (f"-{line}" for line in old[old_start:old_stop])
                yield from (f"+{line}" for line in new[new_start:new_stop])


def numbered(diff: FileDiff) -> Iterator[Line]:
    """The sign `@` stands between hunks."""
    old = new = 1
    for position, line in enumerate(diff.hunks.split("\n") if diff.hunks else ()):
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            if position:
                yield Line(0, 0, "@", "")
            continue
        sign = line[:1] or " "
        yield Line(old, new, sign, line[1:])
        if sign != "+":
            old += 1
        if sign != "-":
            new += 1


def side_by_side(lines: Iterable[Line]) -> Iterator[tuple[Line | None, Line | None]]:
    """Removed lines face those that replace them."""
    for is_change, run in itertools.groupby(lines, lambda line: line.sign in "+-"):
        if is_change:
            changed = list(run)
            removed = [line for line in changed if line.sign == "-"]
            added = [line for line in changed if line.sign == "+"]
            yield from itertools.zip_longest(removed, added)
        else:
            yield from ((line, line) for line in run)
