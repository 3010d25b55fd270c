"""A thread's changes as they are reviewed, and the comments on them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from linkcode_tui.model.base import Value
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import one_line, plural

Scope = Literal["thread", "uncommitted"] | int
"""A number stands for the turn that began with the item at that index."""

UNSURE = "Someone else's changes may be among these."
TOO_LARGE = "Its changes are over 8 MB. Read them with git diff."


class Cancelled(LinkCodeError):
    """The user ended a commit, push or rewind that was under way."""


class ChangedFile(Value):
    """One file in a list of changes. Its blobs name the two versions, for asking for its diff."""

    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    added: int = 0
    removed: int = 0
    is_binary: bool = False
    note: str = ""
    """A change that is not one of lines, such as to its mode."""
    old_blob: str | None = None
    new_blob: str | None = None

    @property
    def label(self) -> str:
        return f"{self.old_path} → {self.path}" if self.old_path else self.path

    @property
    def letter(self) -> str:
        return self.status[0].upper()

    @property
    def size(self) -> str:
        return "binary" if self.is_binary else f"+{self.added} -{self.removed}"


class Changeset(Value):
    """The files that changed within a scope."""

    files: tuple[ChangedFile, ...] = ()
    left_out: tuple[str, ...] = ()
    """Files that are ignored, too large or too many, and nested repositories."""


class Turn(Value):
    """One of the user's messages."""

    index: int
    text: str
    files: int | None = None
    """How many its turn changed. None if it has no checkpoint."""

    @property
    def note(self) -> str:
        return "no checkpoint" if self.files is None else plural(self.files, "file")


class CommitPlan(Value):
    """What a commit of a thread's work would hold, and a suggested message."""

    message: str
    files: tuple[ChangedFile, ...]
    unsure: tuple[ChangedFile, ...]
    """Changed during its turns, by one of its commands or by someone else."""
    others: int
    """Uncommitted files that it leaves alone."""
    left_out: tuple[str, ...]
    versions: dict[str, str] = {}
    """Identifies each file's change, so that no other is committed."""

    @property
    def told_others(self) -> str:
        others = plural(self.others, "file")
        return f"It leaves out {others} with other changes." if self.others else ""


def told_left_out(paths: Sequence[str]) -> str:
    names = one_line(", ".join(paths), 120)
    return f"Left out, as ignored, too large or inside another repository: {names}" if names else ""


class GitStatus(Value):
    """Where a thread's checkout is."""

    ahead: int = 0
    behind: int = 0
    changed: int = 0
    revision: str = ""
    """Differs whenever the files do."""


def summary_of(files: Sequence[ChangedFile]) -> str:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{plural(len(files), 'file')} +{added:,} -{removed:,}" if files else "No changes"


class Overlap(Value):
    """Files that another active thread in the same repository has changed too."""

    thread_id: str
    files: tuple[str, ...]
    """The first few."""
    count: int

    def told(self, other: str) -> str:
        more = f" and {self.count - 1:,} more" if self.count > 1 else ""
        return f"{self.files[0]}{more} also changed by {other}"


class Comment(NamedTuple):
    """The user's remark on a line of a diff, kept until the comments are sent."""

    path: str
    line: int
    """0 for the file as a whole."""
    is_removed: bool
    """The line is numbered in the old version."""
    code: str
    text: str


def comments_message(comments: Sequence[Comment]) -> str:
    def told(comment: Comment) -> str:
        if not comment.line:
            return f"{comment.path}\n{comment.text}"
        place = f"{comment.path}:{comment.line}"
        if comment.is_removed:
            place += " (a removed line)"
        return f"{place}\n> {comment.code.strip()[:300]}\n{comment.text}"

    return "\n\n".join(["Please address these review comments.", *map(told, sorted(comments))])
