"""What differs between two git trees. Everything here blocks."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from linkcode_tui.git.objects import Objects
from linkcode_tui.git.program import ask, commit_of, fields
from linkcode_tui.model.conversation.diffs import diff_from_patch
from linkcode_tui.model.conversation.items import FileDiff
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import EXECUTABLE, LINK, SUBMODULE, Entry, name_of
from linkcode_tui.model.files.review import ChangedFile

LARGEST_DIFFS = 8 << 20

_STATUSES: dict[str, Literal["added", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}


class Change(NamedTuple):
    """One row of git's raw diff format."""

    letter: str
    old_path: bytes
    path: bytes
    old: Entry | None
    new: Entry | None

    @property
    def name(self) -> str:
        return name_of(self.path)


def _changes(parts: Iterator[bytes], output: bytes) -> Iterator[Change]:
    for _ in range(len(re.findall(rb"(?:^|\0):\d{6} \d{6} [0-9a-f]{40}", output))):
        old_mode, new_mode, old_blob, new_blob, how = next(parts)[1:].decode().split()
        old_path = next(parts)
        yield Change(
            how[0],
            old_path,
            next(parts) if how[0] == "R" else old_path,
            Entry(old_mode, old_blob) if int(old_mode) else None,
            Entry(new_mode, new_blob) if int(new_mode) else None,
        )


def parse_changes(output: bytes) -> list[Change]:
    """From git's raw format."""
    return list(_changes(iter(fields(output)), output))


def _note(change: Change) -> str:
    modes = [entry.mode for entry in (change.old, change.new) if entry]
    if SUBMODULE in modes:
        commits = (entry.blob[:8] for entry in (change.old, change.new) if entry)
        return f"Submodule at {' → '.join(commits)}"
    if LINK in modes:
        return "Symbolic link"
    if len(set(modes)) == 2:
        return "Made executable" if modes[1] == EXECUTABLE else "No longer executable"
    return ""


def changed_files(objects: Objects, old: str, new: str) -> list[tuple[Change, ChangedFile]]:
    def blob(entry: Entry | None) -> str | None:
        return entry.blob if entry and entry.mode != SUBMODULE else None

    output = objects.git("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", old, new)
    parts, files = iter(fields(output)), []
    for change in list(_changes(parts, output)):
        added, removed, _ = next(parts).split(b"\t", 2)
        is_renamed = change.letter == "R"
        if is_renamed:  # Its two paths follow as fields of their own.
            next(parts)
            next(parts)
        is_binary = added == b"-"
        described = ChangedFile(
            path=change.name,
            status=_STATUSES.get(change.letter, "modified"),
            old_path=name_of(change.old_path) if is_renamed else None,
            added=0 if is_binary else int(added),
            removed=0 if is_binary else int(removed),
            is_binary=is_binary,
            note=_note(change),
            old_blob=blob(change.old),
            new_blob=blob(change.new),
        )
        files.append((change, described))
    return files


def files_between(
    objects: Objects, old: Mapping[bytes, Entry | None], new: Mapping[bytes, Entry | None]
) -> list[ChangedFile]:
    if old == new:
        return []
    return [file for _, file in changed_files(objects, objects.tree_of(old), objects.tree_of(new))]


def published(top: str, branch: str) -> str | None:
    """What a remote is known to have of a local branch."""
    upstream = commit_of(top, f"{branch}@{{upstream}}")
    return upstream or commit_of(top, f"refs/remotes/origin/{branch}")


def fork_point(top: str, base: str) -> str | None:
    """The commit at which the head left `base`, here or on its remote."""
    return ask(top, "merge-base", "--end-of-options", "HEAD", base, published(top, base) or base)


def diff_files(objects: Objects, files: Sequence[ChangedFile]) -> list[FileDiff | None]:
    """None for one that is too large. Two trees of numbered files let one git compare them all."""

    def tree_of(blobs: Iterable[str | None]) -> str:
        rows = [f"100644 blob {blob}\t{number}\n" for number, blob in enumerate(blobs) if blob]
        return objects.git("mktree", stdin="".join(rows).encode()).decode().strip()

    old, new = [file.old_blob for file in files], [file.new_blob for file in files]
    if not all(re.fullmatch("[0-9a-f]{40,64}", blob) for blob in (*old, *new) if blob):
        raise LinkCodeError("That is not a version of a file.")
    plain = "--patch", "--no-renames", "--no-ext-diff", "--no-textconv", "--text", "--unified=3"
    output = objects.git("diff-tree", *plain, tree_of(old), tree_of(new))
    _, *parts = re.split(rb"\ndiff --git a/(\d+) ", b"\n" + output)
    patches, room = dict(zip(map(int, parts[::2]), parts[1::2], strict=True)), LARGEST_DIFFS
    diffs: list[FileDiff | None] = []
    for number, file in enumerate(files):
        if len(patch := patches.get(number, b"")) > room:
            diffs.append(None)
        else:
            diffs.append(diff_from_patch(file.path, patch.decode(errors="replace")))
            room -= len(patch)
    return diffs
