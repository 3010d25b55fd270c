"""Moving checkpoints of format 1 out of the user's repository. Everything here blocks.

They were whole trees, written through git's filters and kept under `refs/linkcode/THREAD/`.
"""

import os
import re
import time
from collections.abc import Collection
from pathlib import Path

from linkcode_tui.git.baseline import INEXACT, TOO_LARGE
from linkcode_tui.git.diffing import Change, parse_changes
from linkcode_tui.git.files import Files
from linkcode_tui.git.program import GitFailed, ask, fields, git, lines_of, terminated
from linkcode_tui.model.base import Value
from linkcode_tui.model.files.checkpoints import (
    EXECUTABLE,
    FILE,
    SUBMODULE,
    UNKNOWN,
    Authorship,
    Entry,
    FileChange,
)

SLOW_SECONDS = 600
_REFS = "refs/linkcode/"


class OldStep(Value):
    """A turn's checkpoint as format 1 stored it."""

    number: int
    checkout: str
    before: str
    after: str | None = None
    """None if a crash cut the turn off."""
    own: tuple[str, ...] = ()
    unsure: tuple[str, ...] = ()
    mixed: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    private: tuple[str, ...] = ()

    def authorship_of(self, name: str) -> Authorship:
        if name not in self.own:
            return "unsure"
        return "shared" if name in self.mixed else "own"

    def by_name_only(self) -> list[FileChange]:
        """For as long as its trees cannot be read."""
        why = "its repository cannot be read"
        changes = (FileChange.of(it.encode(), UNKNOWN, UNKNOWN) for it in self.own + self.unsure)
        return [change.but(authorship="shared", beyond_rewind=why) for change in changes]


def changes_of(step: OldStep, files: Files) -> list[FileChange]:
    """Call it with the checkout's lock held, until their blobs have been copied."""
    checkout = files.checkout
    touched = {*step.own, *step.unsure}
    if step.after and not touched:
        return []
    trees = step.before, step.after or checkout.snapshot().tree
    found = parse_changes(checkout.objects.git("diff-tree", "-r", "-z", "--no-renames", *trees))
    found = [change for change in found if step.after is None or change.name in touched]
    conversions = _conversions(checkout.top, [change.path for change in found])

    def moved(change: Change) -> FileChange:
        old, new, why = change.old, change.new, None
        if change.name in step.left_out:
            old, new, why = UNKNOWN, UNKNOWN, TOO_LARGE
        elif any(entry and entry.mode == SUBMODULE for entry in (old, new)):
            why = "it is a submodule"
        elif conversions.get(change.path) == "lossy":
            why = INEXACT
        elif change.path in conversions:
            try:
                old, new = (_as_checked_out(files, change.path, entry) for entry in (old, new))
            except GitFailed:
                why = INEXACT
        return FileChange.of(change.path, old, new).but(
            committed_as=change.old.blob if change.old else None,
            authorship=step.authorship_of(change.name),
            was_private=change.name in step.private,
            beyond_rewind=why,
        )

    return list(map(moved, found))


def _conversions(top: str, paths: list[bytes]) -> dict[bytes, str]:
    """The files whose blobs are not their bytes, and whether git can make those again."""
    everywhere = ask(top, "config", "--bool", "core.autocrlf") == "true"
    conversions = dict.fromkeys(paths if everywhere else (), "reversible")
    rows = fields(git(top, "check-attr", "--all", "-z", "--stdin", stdin=terminated(paths)))
    for path, name, value in zip(rows[::3], rows[1::3], rows[2::3], strict=True):
        if name == b"filter" and value not in (b"lfs", b"unset"):
            conversions[path] = "lossy"
        elif name in (b"filter", b"eol", b"ident", b"working-tree-encoding"):
            conversions.setdefault(path, "reversible")
    return conversions


def _as_checked_out(files: Files, path: bytes, entry: Entry | None) -> Entry | None:
    if entry is None or entry.mode not in (FILE, EXECUTABLE):
        return entry
    filtered = "cat-file", "--filters", f"--path={os.fsdecode(path)}", entry.blob
    return Entry(entry.mode, files.store(files.checkout.objects.git(*filtered)))


def remove_from(repository: str, thread_ids: Collection[str]) -> None:
    """These threads' refs, and the loose objects that nothing else leads to."""
    listing = git(repository, "for-each-ref", "--format=%(objectname) %(refname)", _REFS).decode()
    rows = (row.split() for row in listing.splitlines())
    if not (refs := {name: tree for tree, name in rows if name.split("/")[2] in thread_ids}):
        return
    started = time.time()
    walk = "rev-list", "--objects", "--missing=allow-any", "--no-object-names", "--stdin"
    ours = git(repository, *walk, stdin=lines_of(refs.values()), timeout=SLOW_SECONDS).split()
    git(repository, "update-ref", "--stdin", stdin=lines_of(f"delete {name}" for name in refs))
    # A dropped stash can still be recovered, and may hold the same file.
    commits = [name for name, kind in _unreachable(repository).items() if kind == "commit"]
    for name in _unreachable(repository, *commits).keys() & set(map(bytes.decode, ours)):
        file = Path(repository, "objects", name[:2], name[2:])
        # git touches an object that it is about to use again, so a newer one stays.
        if file.stat().st_mtime < started:
            file.unlink()


def _unreachable(repository: str, *also_from: str) -> dict[str, str]:
    """The kind of each loose object that git itself would prune."""
    listing = git(repository, "prune", "--dry-run", "--", *also_from, timeout=SLOW_SECONDS)
    return dict(re.findall(r"(?m)^([0-9a-f]{40,}) (\w+)$", listing.decode(errors="replace")))
