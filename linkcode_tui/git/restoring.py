"""Taking back what steps did to files, and nothing else. Everything here blocks."""

import contextlib
import os
import stat
import sys
import uuid
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from linkcode_tui.git.checkout import Checkout, Stamp, is_within, stamp_of
from linkcode_tui.git.files import ALL_READ, Files, is_private, parents_of
from linkcode_tui.git.objects import Objects
from linkcode_tui.git.program import GitFailed
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import (
    EXECUTABLE,
    FILE,
    LINK,
    UNKNOWN,
    Entry,
    FileChange,
    Step,
    changes_by_path,
    name_of,
)

CHANGED_SINCE = "changed since by someone else"
LET_GO = "its checkpoint was let go to make room"
OBSTRUCTED = "something else is in its place"
MOST_NAMED = 10


class Plan(NamedTuple):
    """What a rewind would write. Each change leads from a file as it is to the file as it was."""

    sure: list[FileChange]
    whole: list[FileChange]
    """The alternative to `sure`, which also takes back what may be someone else's work."""
    kept: dict[str, str]
    """Files that stay as they are, and why."""
    stamps: dict[bytes, Stamp | None]
    private: set[bytes]
    """Those that only their owner could read."""


class _Kept(Exception):
    """A file cannot be taken back, for the reason in the message."""


def plan(files: Files, objects: Objects, steps: list[Step]) -> Plan:
    """`objects` can read the steps' blobs."""
    checkout, history = files.checkout, changes_by_path(steps)
    stamps = {path: stamp_of(checkout.file(path)) for path in history}
    present = files.read(history, 2 * ALL_READ)
    stored = objects.sizes(blob for step in steps for it in step.files for blob in it.blobs)
    wanted: dict[bytes, Entry | None] = {}
    kept: dict[bytes, str] = {}
    for path, changes in history.items():
        try:
            entry = _taken_back(files, objects, present[path], changes, stored)
            if entry != present[path]:
                wanted[path] = entry
        except _Kept as reason:
            kept[path] = str(reason)
    kept |= dict.fromkeys(_obstructed(checkout, wanted, present), OBSTRUCTED)
    wanted = {path: entry for path, entry in wanted.items() if path not in kept}
    sure = {p: it for p, it in wanted.items() if all(c.authorship == "own" for c in history[p])}
    for path, changes in _latest_own_edits(steps).items():
        if path not in sure and path not in kept and len(changes) < len(history[path]):
            with contextlib.suppress(_Kept):
                sure[path] = _taken_back(files, objects, present[path], changes, stored)
    for path in _obstructed(checkout, sure, present):
        del sure[path]

    def changes_to(entries: Mapping[bytes, Entry | None]) -> list[FileChange]:
        return [
            FileChange.of(path, present[path], entry).but(was_private=is_private(stamps[path]))
            for path, entry in sorted(entries.items())
            if entry != present[path]
        ]

    return Plan(
        sure=changes_to(sure),
        whole=changes_to(wanted),
        kept={name_of(path): why for path, why in sorted(kept.items())},
        stamps=stamps,
        private={path for path in history if any(it.was_private for it in history[path])},
    )


def _latest_own_edits(steps: list[Step]) -> dict[bytes, list[FileChange]]:
    """Each file's changes since the last that may be someone else's, or a rewind's."""
    latest: dict[bytes, list[FileChange]] = {}
    for step in steps:
        for change in step.files:
            is_own = step.kind == "turn" and change.authorship == "own"
            latest[change.path] = [*latest.get(change.path, ()), change] if is_own else []
    return latest


def _taken_back(
    files: Files,
    objects: Objects,
    present: Entry | None,
    changes: Sequence[FileChange],
    stored: Collection[str],
) -> Entry | None:
    entry = present
    for change in reversed(changes):
        if change.beyond_rewind:
            raise _Kept(change.beyond_rewind)
        if entry in (change.new, change.old):
            entry = change.old
        elif entry != UNKNOWN and not all(blob in stored for blob in change.blobs):
            raise _Kept(LET_GO)
        else:
            entry = _merged(files, objects, entry, change)
    is_lost = entry and entry.blob not in stored and any(entry == it.old for it in changes)
    if is_lost and entry != present:
        raise _Kept(LET_GO)
    return entry


def _merged(files: Files, objects: Objects, current: Entry | None, change: FileChange) -> Entry:
    """The file as it is now, less this change, if later ones were to other lines."""
    versions = [
        it for it in (current, change.new, change.old) if it and it.mode in (FILE, EXECUTABLE)
    ]
    if len(versions) < 3:
        raise _Kept(CHANGED_SINCE)
    contents = objects.contents((entry.blob for entry in versions), 3 * ALL_READ)
    if not all(entry.blob in contents for entry in versions):
        raise _Kept(LET_GO)
    with objects.spare_file() as place:
        names = [f"{place}-{number}" for number in range(3)]
        for name, entry in zip(names, versions, strict=True):
            Path(name).write_bytes(contents[entry.blob])
        try:
            merged = objects.git("merge-file", "--stdout", *names)
        except GitFailed:
            raise _Kept(CHANGED_SINCE) from None
    now, after, before = (entry.mode for entry in versions)
    return Entry(before if now == after else now, files.store(merged))


def _obstructed(
    checkout: Checkout, wanted: Mapping[bytes, Entry | None], present: Mapping[bytes, Entry | None]
) -> list[bytes]:
    """Files that cannot be made without replacing something that stays."""
    removed = {path for path, entry in wanted.items() if entry is None}

    def is_obstructed(path: bytes) -> bool:
        for parent in reversed(list(parents_of(path))):
            found = stamp_of(checkout.file(parent))
            if parent in removed:
                return False
            if wanted.get(parent) or (found and not stat.S_ISDIR(found.mode)):
                return True
        if stamp_of(folder := checkout.file(path)) is None:
            return False
        inside = Path(os.fsdecode(folder)).rglob("*")
        others = (it for it in inside if it.is_symlink() or not it.is_dir())
        return any(os.fsencode(it.relative_to(checkout.top)) not in removed for it in others)

    return [path for path, it in wanted.items() if it and not present[path] and is_obstructed(path)]


def restore(
    checkout: Checkout, objects: Objects, plan: Plan, changes: Sequence[FileChange], keep: bytes
) -> None:
    """Each file is replaced whole, and only if it still is as planned. The folder `keep` stays."""
    contents = objects.contents((it.new.blob for it in changes if it.new), sys.maxsize)
    missed = []
    # Removals come first, since a file may be in the way of a folder that comes back.
    for change in sorted(changes, key=lambda change: change.new is not None):
        file, found = checkout.file(change.path), stamp_of(checkout.file(change.path))
        is_folder = found is not None and stat.S_ISDIR(found.mode)
        expected = plan.stamps[change.path] if change.old else None
        if (None if is_folder else found) != expected:
            missed.append(change.name)
        elif change.new is None:
            os.unlink(file)
            _prune(checkout, change.path, keep)
        else:
            if is_folder:
                for folder, _, _ in os.walk(file, topdown=False):
                    os.rmdir(folder)
            content = contents[change.new.blob]
            _replace(file, change.new.mode, content, found, private=change.path in plan.private)
    if missed:
        raise LinkCodeError(f"{', '.join(missed[:MOST_NAMED])} changed meanwhile, and stays.")


def _prune(checkout: Checkout, path: bytes, keep: bytes) -> None:
    with contextlib.suppress(OSError):  # It ends at the first folder that is not empty.
        for parent in parents_of(path):
            if not is_within(keep, parent):
                os.rmdir(checkout.file(parent))


def _replace(file: bytes, mode: str, content: bytes, old: Stamp | None, *, private: bool) -> None:
    folder = os.path.dirname(file)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".linkcode-{uuid.uuid4().hex}".encode())
    try:
        if mode == LINK:
            os.symlink(content, draft)
        else:
            _write(draft, content, _permissions(mode, old, private=private), exactly=bool(old))
        os.replace(draft, file)
    except OSError:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def _permissions(mode: str, old: Stamp | None, *, private: bool) -> int:
    if old is None:
        bits = 0o666
    elif stat.S_ISREG(old.mode):
        bits = stat.S_IMODE(old.mode)
    else:
        bits = 0o644
    is_executable = bool(bits & stat.S_IXUSR)
    if mode == EXECUTABLE and not is_executable:
        bits |= (bits & 0o444) >> 2  # Whoever may read it may run it.
    elif mode != EXECUTABLE and is_executable:
        bits &= ~0o111
    return bits & 0o700 if private else bits


def _write(name: bytes, content: bytes, permissions: int, *, exactly: bool) -> None:
    """A new file's permissions are narrowed by the user's umask, and a replacement's are not."""
    with open(name, "xb", opener=lambda path, flags: os.open(path, flags, permissions)) as file:
        if exactly:
            os.fchmod(file.fileno(), permissions)
        file.write(content)
