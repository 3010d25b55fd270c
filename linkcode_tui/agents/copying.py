"""Copying a history that is kept as a file of JSON rows."""

from collections.abc import Callable
from pathlib import Path

from linkcode_tui.agents.history import Marked, Tree, living_rows
from linkcode_tui.model.errors import HistoryMissing
from linkcode_tui.wire.lines import Json


async def prompts_in(file: Path | None, tree: Tree, typed: Callable[[Json], str]) -> list[Marked]:
    """A mark is the offset of the last row to keep, so that no dead branch ends the copy."""
    if file is None:
        raise HistoryMissing("The agent no longer has this conversation.", "Rewind only the files.")
    prompts, previous = [], 0
    async for place, row in living_rows(file, tree, 0):
        if text := typed(row):
            prompts.append(Marked(text, str(previous)))
        previous = place
    return prompts


def copy_rows(file: Path, target: Path, old: str, new: str, mark: str | None) -> None:
    """Copy the whole rows up to and including the one at `mark`, with `new` in place of `old`."""
    place = 0
    target.touch(0o600)
    with file.open("rb") as rows, target.open("wb") as copy:
        for row in rows:
            if row.endswith(b"\n") and (mark is None or place <= int(mark)):
                copy.write(row.replace(old.encode(), new.encode()))
            place += len(row)
