"""The record of what each turn, and each rewind, did to a thread's files."""

from typing import Literal, NamedTuple
from urllib.parse import quote_from_bytes, unquote_to_bytes

from linkcode_tui.model.base import Value

FILE, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"

Authorship = Literal["own", "commanded", "shared", "unsure"]
"""How sure it is that the thread, and nobody else, made a change.

own        Its edit tools account for every line, or a command removed or moved the file.
commanded  A command of its names the file, and nothing points to another writer.
shared     It wrote to the file, and someone else may have too.
unsure     One of its commands may have changed the file.
"""


class Entry(NamedTuple):
    """One version of a file, in git's terms."""

    mode: str
    blob: str

    @property
    def has_content(self) -> bool:
        return self.mode in (FILE, EXECUTABLE, LINK)


UNKNOWN = Entry("", "")
"""A version that was not read."""


def name_of(path: bytes) -> str:
    """For showing and comparing. A file name need not be UTF-8."""
    return path.decode(errors="backslashreplace")


class FileChange(Value):
    """A file's exact bytes before and after a step. None stands for no file."""

    quoted_path: str
    """From the top of the checkout, percent-encoded since it need not be UTF-8."""
    old: Entry | None
    new: Entry | None
    committed_as: str | None = None
    """The blob that HEAD had for `old`, which differs where git filters the file."""
    authorship: Authorship = "own"
    is_from_start: bool = True
    """Its old version is the one that the step began with, and not one read before an edit."""
    moves_uncommitted: bool = False
    """The new file was moved here, and was not committed where it came from."""
    was_private: bool = False
    """Only its owner could read it."""
    beyond_rewind: str | None = None
    """Why it cannot be taken back."""

    @classmethod
    def of(cls, path: bytes, old: Entry | None, new: Entry | None) -> "FileChange":
        return cls(quoted_path=quote_from_bytes(path), old=old, new=new)

    @property
    def path(self) -> bytes:
        return unquote_to_bytes(self.quoted_path)

    @property
    def name(self) -> str:
        return name_of(self.path)

    @property
    def is_known(self) -> bool:
        return UNKNOWN not in (self.old, self.new)

    @property
    def blobs(self) -> list[str]:
        return [entry.blob for entry in (self.old, self.new) if entry and entry.has_content]


class Step(Value):
    """A turn, the background work after one, a rewind, or a hook that refused a commit."""

    number: int
    kind: Literal["turn", "rewind", "hook"] = "turn"
    position: int = 0
    """The index of the turn's first item."""
    is_rewound: bool = False
    """Its turn has left the conversation."""
    started_at: float
    ended_at: float | None = None
    checkout: str
    files: tuple[FileChange, ...] = ()
    """Those that the thread wrote, or may have."""

    def is_turn_at(self, position: int) -> bool:
        return self.kind == "turn" and not self.is_rewound and self.position == position


def changes_by_path(steps: list[Step]) -> dict[bytes, list[FileChange]]:
    """Each file's changes, oldest first."""
    found: dict[bytes, list[FileChange]] = {}
    for step in steps:
        for change in step.files:
            found.setdefault(change.path, []).append(change)
    return found
