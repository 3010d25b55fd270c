"""Taking a thread back to one of the user's messages."""

import difflib
import re
from collections.abc import Sequence
from typing import Literal

from linkcode_tui.model.base import Value
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import ChangedFile

Files = Literal["none", "own", "all"]
"""Which to restore. `all` includes those that may hold someone else's work."""

_IMAGE_MARK = re.compile(r"\[(?:local)?image\]", re.IGNORECASE)


class RewindPreview(Value):
    """What going back to before the message `prompt` would take back."""

    prompt: str
    items: int
    """How many would leave the conversation."""
    files: tuple[ChangedFile, ...] = ()
    unsure: tuple[ChangedFile, ...] = ()
    """Restored only on request, since they may hold someone else's work."""
    kept: dict[str, str] = {}
    """Files that cannot be restored, and why."""
    token: str = ""
    """Identifies these changes, so that no others are made."""
    no_files: str | None = None
    no_conversation: str | None = None
    """Why that part cannot be rewound."""


class BeforeRewind(Value):
    """Where a thread's conversation stood before a rewind cut it."""

    history_id: str | None = None
    history_place: dict[str, str | None] = {}
    forked_from: str | None = None
    forked_at: str | None = None
    synced_at: float = 0
    synced_offset: int = 0
    turn_first_item: int = 0
    read_items: int = 0
    error: str | None = None
    interrupted: bool = False


class Rewound(Value):
    """What it takes to undo a rewind."""

    step: int | None = None
    start: int = 0
    """The first of the items that were set aside."""
    turns: tuple[int, ...] = ()
    cut_conversation: bool = False
    fields: BeforeRewind = BeforeRewind()


def place_in_history(ours: Sequence[str], target: int, theirs: Sequence[str]) -> int:
    """How many of the agent's prompts come before ours at `target`.

    The lists differ where a command was expanded, or a message never reached the agent.
    """

    # They are matched from the end, because a history may have lost its start.
    def backwards(prompts: Sequence[str]) -> list[str]:
        return [" ".join(_IMAGE_MARK.sub("", text).split()) for text in reversed(prompts)]

    matcher = difflib.SequenceMatcher(None, backwards(ours), backwards(theirs), autojunk=False)
    places = {
        len(ours) - 1 - block.a - step: len(theirs) - 1 - block.b - step
        for block in matcher.get_matching_blocks()
        for step in range(block.size)
    }
    if target == 0:
        return 0
    if target in places:
        return places[target]
    if target - 1 in places:
        return places[target - 1] + 1
    raise LinkCodeError("The agent's history does not have that message.", "Choose another.")
