"""Taking back what steps did to files, and nothing else. Everything here blocks."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from linkcode_tui.git.checkout import Checkout, Snapshot
from linkcode_tui.git.diffing import LINK, SUBMODULE, Change, Entry, changes_between, set_entries
from linkcode_tui.git.program import GitFailed, ask, fields, git, name_of, terminated
from linkcode_tui.model.checkpoints import Step


class Plan(NamedTuple):
    now: Snapshot
    sure: str
    """The tree with only the thread's own files taken back."""
    whole: str
    kept: dict[str, str]
    private: set[str]


def plan(checkout: Checkout, steps: Sequence[Step]) -> Plan:
    now = checkout.snapshot()
    present = _entries(checkout, now)
    wanted: dict[bytes, Entry | None] = {}
    unsure: set[bytes] = set()
    kept: dict[bytes, str] = {}
    for step in reversed(steps):
        own, maybe = set(step.own), {*step.unsure, *step.mixed}
        left_out = {*step.left_out, *now.left_out}
        for change in changes_between(checkout.top, step.before, step.after or step.before):
            if (name := change.name) not in own and name not in maybe:
                continue
            unsure |= {change.path} if name in maybe else set()
            current = wanted.get(change.path, present.get(change.path))
            if any(entry and entry.mode == SUBMODULE for entry in (change.old, change.new)):
                kept[change.path] = "a submodule"
            elif name in left_out:
                kept[change.path] = "too large for a checkpoint"
            elif current in (change.new, change.old):
                wanted[change.path] = change.old
            elif merged := _merged(checkout, current, change):
                wanted[change.path] = merged
            else:
                kept[change.path] = "changed since by someone else"
    wanted = {p: entry for p, entry in wanted.items() if p not in kept and entry != present.get(p)}
    for path in wanted.keys() & present.keys():
        if not _is_held_exactly(checkout, path, present[path]):
            kept[path] = "git's filters or line endings would alter it"

    def tree_of(paths: Collection[bytes]) -> str:
        removed = {path for path in paths if wanted[path] is None}
        for path in paths:
            if path not in present and _is_obstructed(checkout, path, removed):
                kept[path] = "something else is in its place"
        return _tree_with(checkout, now.tree, {p: wanted[p] for p in paths if p not in kept})

    whole = tree_of(wanted)
    sure = tree_of(wanted.keys() - unsure) if unsure else whole
    private = {path for step in steps for path in step.private}
    return Plan(now, sure, whole, {name_of(path): why for path, why in kept.items()}, private)


def _entries(checkout: Checkout, snapshot: Snapshot) -> dict[bytes, Entry]:
    entries = {}
    for row in fields(git(checkout.top, "ls-tree", "-r", "-z", snapshot.tree)):
        about, _, path = row.partition(b"\t")
        mode, _kind, blob = about.decode().split()
        entries[path] = Entry(mode, blob)
    return entries


def _is_held_exactly(checkout: Checkout, path: bytes, entry: Entry) -> bool:
    """Whether git could write the file again as it is now."""
    if entry.mode in (LINK, SUBMODULE) or not os.path.isfile(file := checkout.file(path)):
        return True
    content = Path(os.fsdecode(file)).read_bytes()
    if hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() == entry.blob:
        return True
    as_written = "cat-file", "--filters", f"--path={os.fsdecode(path)}", entry.blob
    return git(checkout.top, *as_written) == content


def _merged(checkout: Checkout, current: Entry | None, change: Change) -> Entry | None:
    """The file as it is now, less this change, if later ones were to other lines."""
    versions = [entry for entry in (current, change.new, change.old) if entry]
    if len(versions) < 3 or any(entry.mode in (LINK, SUBMODULE) for entry in versions):
        return None
    with checkout.spare_index() as place:
        files = [f"{place}-{number}" for number in range(3)]
        for file, entry in zip(files, versions, strict=True):
            Path(file).write_bytes(git(checkout.top, "cat-file", "blob", entry.blob))
        try:
            merged = git(checkout.top, "merge-file", "--stdout", *files)
        except GitFailed:
            return None
    blob = git(checkout.top, "hash-object", "-w", "--stdin", stdin=merged).decode().strip()
    now, after, before = (entry.mode for entry in versions)
    return Entry(before if now == after else now, blob)


def _is_obstructed(checkout: Checkout, path: bytes, removed: set[bytes]) -> bool:
    """Whether creating it would replace something that stays, such as an ignored file."""
    parent = path
    while parent := os.path.dirname(parent):
        file = checkout.file(parent)
        if parent in removed:
            return False
        if os.path.islink(file) or os.path.isfile(file):
            return True
    if os.path.isdir(file := checkout.file(path)) and not os.path.islink(file):
        inside = (found for found in Path(os.fsdecode(file)).rglob("*") if not found.is_dir())
        return any(os.fsencode(it.relative_to(checkout.top)) not in removed for it in inside)
    return os.path.lexists(file)


def _tree_with(checkout: Checkout, tree: str, entries: dict[bytes, Entry | None]) -> str:
    if not entries:
        return tree
    with checkout.spare_index() as index:
        git(checkout.top, "read-tree", tree, index=index)
        set_entries(checkout.top, index, entries)
        return git(checkout.top, "write-tree", index=index).decode().strip()


def restore(checkout: Checkout, plan: Plan, target: str) -> None:
    changes = changes_between(checkout.top, plan.now.tree, target)
    rules = [change for change in changes if os.path.basename(change.path) == b".gitignore"]
    _write(checkout, target, [change for change in rules if change.new])
    for change in changes:
        # One that the old rules ignore may have been there all along, unseen.
        is_unseen = rules and ask(
            checkout.top, "check-ignore", "--", f"./{os.fsdecode(change.path)}"
        )
        if change.new is None and not is_unseen:
            os.unlink(checkout.file(change.path))
            _prune(checkout, change.path)
    _write(checkout, target, [change for change in changes if change.new and change not in rules])
    for change in changes:
        if change.new and change.new.mode != LINK and change.name in plan.private:
            os.chmod(file := checkout.file(change.path), os.stat(file).st_mode & stat.S_IRWXU)


def _prune(checkout: Checkout, path: bytes) -> None:
    with contextlib.suppress(OSError):
        while path := os.path.dirname(path):
            os.rmdir(checkout.file(path))


def _write(checkout: Checkout, tree: str, changes: list[Change]) -> None:
    """git makes each file anew, so one that was private is made private again."""
    if not changes:
        return
    same_kind = (c for c in changes if c.old and c.new and c.old.mode == c.new.mode != LINK)
    modes = {file: os.stat(file).st_mode for file in (checkout.file(c.path) for c in same_kind)}
    with checkout.spare_index() as index:
        git(checkout.top, "read-tree", tree, index=index)
        paths = terminated([change.path for change in changes])
        git(checkout.top, "checkout-index", "--force", "-z", "--stdin", stdin=paths, index=index)
    for file, mode in modes.items():
        os.chmod(file, stat.S_IMODE(mode))
