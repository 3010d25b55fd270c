"""Changed files and worktrees as text for dialogs."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.files.review import ChangedFile
from linkcode_tui.model.files.worktrees import Leftover
from linkcode_tui.model.text import OUTPUT_LIMIT, exact_path
from linkcode_tui.ui.widgets.lines import Runs, spread
from linkcode_tui.ui.widgets.theme import Look
from linkcode_tui.ui.widgets.transcript.blocks import Block, Divider, Plain
from linkcode_tui.ui.widgets.transcript.items import diff_blocks
from linkcode_tui.ui.widgets.transcript.markdown import Rows

MOST_LISTED = 500
PREVIEWED_FILES = 12
PREVIEWED_LINES = 400


def file_row(file: ChangedFile, look: Look, room: int) -> tuple[Runs, Runs]:
    """Its left and right ends. A long path loses its start."""
    colour = {"added": look.good, "deleted": look.bad}.get(file.status, look.accent)
    name, room = exact_path(file.label), max(2, room - len(file.size) - 3)
    if len(name) > room:
        name = "…" + name[1 - room :]
    left = [Segment(f"{file.letter} ", colour), Segment(name, look.text)]
    return left, [Segment(file.size, look.muted)]


@dataclass(frozen=True)
class FileLine(Block):
    file: ChangedFile

    def rows(self, width: int, look: Look) -> Rows:
        return [list(spread(*file_row(self.file, look, width), width, Segment(" ", look.text)))]


def file_blocks(files: Sequence[ChangedFile], most: int = MOST_LISTED) -> list[Block]:
    more = [Plain(f"and {len(files) - most:,} more", "muted")] if files[most:] else []
    return [*map(FileLine, files[:most]), *more]


def leftover_blocks(leftover: Leftover) -> list[Block]:
    name = f"The worktree of {leftover.worktree.branch}"
    if leftover.threads:
        return [Plain(f"{name} is used by {', '.join(leftover.threads.values())}.")]
    if not leftover.losses:
        return [Plain(f"{name} holds nothing that is not elsewhere too.")]
    losses = (Plain(exact_path(loss), lead="  - ") for loss in leftover.losses)
    return [Plain(f"{name} holds what exists nowhere else:", "warning"), *losses]


async def diffs_of(ref: ThreadRef, files: Sequence[ChangedFile]) -> list[Block]:
    """As many as make a short read."""
    chosen, room = [], PREVIEWED_LINES
    for file in files[:PREVIEWED_FILES]:
        if 0 < file.added + file.removed <= room:
            chosen.append(file)
            room -= file.added + file.removed
    blocks: list[Block] = []
    for diff in await ref.environment.diffs(ref.id, chosen) if chosen else ():
        if diff and len(diff.hunks) < OUTPUT_LIMIT:
            blocks += [Block(), Divider(exact_path(diff.path)), *diff_blocks(diff)]
    return blocks
