"""A working tree: its status, and what a commit of all of it would hold. Everything here blocks.

All of it goes through copies of the user's index, which is never locked or written.
"""

import contextlib
import hashlib
import heapq
import os
import re
import shutil
import stat
import threading
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from linkcode_tui.git.location import Location
from linkcode_tui.git.objects import Objects, private_folder
from linkcode_tui.git.program import GitFailed, fields, git, lines_of, literally, terminated
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import name_of

LARGEST_UNTRACKED = 10 << 20
ALL_UNTRACKED = 50 << 20
MOST_UNTRACKED = 5_000
STATUS_SECONDS = 10
# Past this, the files that reviews have stored are let go and read anew.
REVIEW_BYTES = 100 << 20

_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-renames")
_FIELDS_BEFORE_PATH = {b"1": 8, b"u": 10, b"?": 1, b"!": 1}
# Each operation, by the file that marks it in the git folder.
# A rebase also leaves the marks of a cherry-pick.
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
    "BISECT_LOG": "bisect",
}


class Status(NamedTuple):
    """What `git status` says of a checkout."""

    branch: str | None
    head: str | None
    """None before the first commit."""
    ahead_and_behind: tuple[int, int] | None
    tracked: list[bytes]
    untracked: list[bytes]
    ignored: list[bytes]
    """Files and whole folders, if they were asked for."""
    removed: set[bytes]
    """From the index, though perhaps not from the disk."""
    conflicts: list[bytes]
    submodules: list[bytes]
    """Those with changes inside."""
    revision: str
    """Differs whenever the status or one of the listed files does."""


class Snapshot(NamedTuple):
    """The working tree as git would commit it, after its filters."""

    tree: str
    left_out: tuple[str, ...]
    head: str | None
    branch: str | None


class Scope(NamedTuple):
    """The part of a checkout that LinkCode looks at. Paths are from its top."""

    within: bytes = b""
    without: tuple[bytes, ...] = ()
    lists_untracked: bool = True

    @classmethod
    def of(cls, top: str, directory: str, own_folder: Path) -> "Scope":
        """A repository that holds the home folder is no project, and has secrets untracked."""
        home = Path.home().resolve()
        without: tuple[bytes, ...] = ()
        if own_folder.is_relative_to(top) and own_folder != Path(top):
            without = (os.fsencode(own_folder.relative_to(top)),)
        if not home.is_relative_to(top):
            return cls(without=without)
        return cls(path_from(top, directory), without, not home.is_relative_to(directory))

    @property
    def pathspecs(self) -> list[str]:
        excluded = (f":(top,literal,exclude){os.fsdecode(path)}" for path in self.without)
        return ["--", *([literally(self.within)] if self.within else []), *excluded]

    def __contains__(self, path: object) -> bool:
        assert isinstance(path, bytes)
        return is_within(path, self.within) and not any(is_within(path, it) for it in self.without)


def path_from(top: str, place: str) -> bytes:
    """Empty for the top itself."""
    return b"" if place == top else os.fsencode(os.path.relpath(place, top))


def is_within(path: bytes, folder: bytes) -> bool:
    return not folder or (path + b"/").startswith(folder + b"/")


class Stamp(NamedTuple):
    """Differs whenever a file has changed."""

    size: int
    mode: int
    modified_ns: int
    changed_ns: int
    inode: int

    @property
    def is_settled(self) -> bool:
        """A file can change again within a tick of the file system's clock, and keep its stamp."""
        tick_ns = 50_000_000 if self.changed_ns % 10**9 else 2_000_000_000
        return time.time_ns() - self.changed_ns > tick_ns


def stamp_of(path: str | bytes) -> Stamp | None:
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return Stamp(found.st_size, found.st_mode, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)


def require_no_operation(location: Location) -> None:
    """Changing a checkout in the middle of a merge or the like would become part of that."""
    marks = {mark for mark in _OPERATIONS if os.path.lexists(Path(location.git_folder, mark))}
    if Path(location.git_folder, "reftable").is_dir():
        # With that storage, these two marks are refs rather than files.
        asked = lines_of(["CHERRY_PICK_HEAD", "REVERT_HEAD"])
        found = git(location.top, "cat-file", "--batch-check", stdin=asked).decode()
        marks |= {mark for mark in asked.decode().split() if f"{mark} missing" not in found}
    if name := next((name for mark, name in _OPERATIONS.items() if mark in marks), None):
        hint = f"Finish it with git {name} --continue, or give it up with git {name} --abort."
        if name == "bisect":
            hint = "End it with git bisect reset."
        raise LinkCodeError(f"A git {name} is in progress in {location.top}.", hint)
    if git(location.top, "ls-files", "--unmerged"):
        raise LinkCodeError("There are conflicts.", "Resolve them, and git add those files.")


class Checkout:
    """One working tree, read through a private copy of its index and private objects."""

    def __init__(self, location: Location, scope: Scope, scratch: Path) -> None:
        folder = scratch / hashlib.sha256(repr((location, scope)).encode()).hexdigest()[:16]
        self.location = location
        self.top = location.top
        self.scope = scope
        self.folder = folder
        """Private, and holds nothing that has to last."""
        self.objects = Objects(location, folder / "reviewed")
        self.lock = threading.RLock()
        """Held for as long as the copy of the index, or an object in `folder`, is needed."""
        self.index = str(folder / "index")
        """The copy of the user's, as of the last status."""
        self.index_stamp: Stamp | None = None
        """That of the original."""
        self._untracked_index = str(self.objects.folder / "untracked")
        self._latest: tuple[object, Snapshot] | None = None

    def file(self, path: bytes) -> bytes:
        return os.path.join(os.fsencode(self.top), path)

    def status(self, *, with_ignored: bool = False) -> Status:
        listing = ["-uall", "--ignored=matching"] if with_ignored else ["-uall"]
        options = *(listing if self.scope.lists_untracked else ["-uno"]), *self.scope.pathspecs
        with self.lock:
            self._copy_index()
            output = git(self.top, *_STATUS, *options, index=self.index, timeout=STATUS_SECONDS)
        heads: dict[str, str] = {}
        listed: dict[bytes, list[bytes]] = {kind: [] for kind in _FIELDS_BEFORE_PATH}
        removed, submodules = set(), []
        for entry in fields(output):
            if (kind := entry[:1]) == b"#":
                key, _, value = name_of(entry[2:]).partition(" ")
                heads[key] = value
                continue
            path = entry.split(b" ", _FIELDS_BEFORE_PATH[kind])[-1]
            listed[kind].append(path)
            if entry.startswith(b"1 D"):
                removed.add(path)
            if re.match(rb"1 .. S.(M|.U)", entry):
                submodules.append(path)
        tracked, untracked = listed[b"1"] + listed[b"u"], listed[b"?"]
        shallowest = heapq.nsmallest(MOST_UNTRACKED, untracked, key=lambda path: path.count(b"/"))
        stamps = [stamp_of(self.file(path)) for path in (*tracked, *shallowest)]
        ahead, _, behind = heads.get("branch.ab", "").partition(" -")
        return Status(
            branch=None if heads["branch.head"] == "(detached)" else heads["branch.head"],
            head=None if heads["branch.oid"] == "(initial)" else heads["branch.oid"],
            ahead_and_behind=(int(ahead), int(behind)) if behind.isdigit() else None,
            tracked=tracked,
            untracked=untracked,
            ignored=listed[b"!"],
            removed=removed,
            conflicts=listed[b"u"],
            submodules=submodules,
            revision=hashlib.sha256(output + repr(stamps).encode()).hexdigest()[:16],
        )

    def snapshot(self) -> Snapshot:
        with self.lock:
            status = self.status()
            taken, left_out = self.affordable(status.untracked)
            stamps = [stamp_of(self.file(path)) for path in (*status.tracked, *taken)]
            if self._latest is None or self._latest[0] != (status.revision, stamps):
                stored = sum(file.stat().st_size for file in self.objects.folder.glob("*/*"))
                if stored > REVIEW_BYTES:
                    self.forget_snapshots()
                is_settled = all(stamp.is_settled for stamp in stamps if stamp)
                try:
                    snapshot = self._take(status, taken, left_out)
                except LinkCodeError:  # git may have pruned a blob that our own index names.
                    self.forget_snapshots()
                    raise
                version = (status.revision, stamps) if is_settled else None
                self._latest = version, snapshot
            return self._latest[1]

    def forget_snapshots(self) -> None:
        with self.lock:
            shutil.rmtree(self.objects.folder, ignore_errors=True)
            self._latest = None

    @contextlib.contextmanager
    def copy_of_index(self) -> Iterator[str]:
        """The user's, as of the last status."""
        with self.objects.spare_file() as index:
            self.link_index(index)
            yield index

    def link_index(self, name: str | Path) -> None:
        with self.lock, contextlib.suppress(FileNotFoundError):
            os.link(self.index, name)  # A link will do, as git never writes into an index.

    def affordable(self, untracked: Collection[bytes]) -> tuple[list[bytes], list[bytes]]:
        """Those to take, and those to leave. Deep ones, often generated, are left out first."""
        taken: list[bytes] = []
        left_out, room = [], ALL_UNTRACKED
        for path in sorted(untracked, key=lambda path: path.count(b"/")):
            file = self.file(path)
            found = stamp_of(file) if len(taken) < MOST_UNTRACKED else None
            is_readable = found and (
                stat.S_ISLNK(found.mode) or (stat.S_ISREG(found.mode) and os.access(file, os.R_OK))
            )
            if found and is_readable and found.size <= min(room, LARGEST_UNTRACKED):
                taken.append(path)
                room -= found.size
            else:
                left_out.append(path)
        return taken, left_out

    def _copy_index(self) -> None:
        """Kept while the original stands, so that git can note which files it has checked."""
        original = os.path.join(self.location.git_folder, "index")
        stamp = stamp_of(original)
        if stamp != self.index_stamp or not os.path.exists(self.index):
            try:
                private_folder(self.folder)
                Path(self.index).unlink(missing_ok=True)
                if stamp:
                    shutil.copy2(original, self.index)  # With its time, which git relies on.
            except OSError as error:
                raise GitFailed(f"Cannot copy {original}: {error}.") from error
            self.index_stamp = stamp

    def _take(self, status: Status, taken: list[bytes], left_out: list[bytes]) -> Snapshot:
        # A folder that took a file's place has entries of its own, unless it is a submodule.
        gone = {path for path in status.tracked if self._is_plain_folder(path)} | status.removed
        with self.copy_of_index() as index:
            self._update(index, gone, "--force-remove", "--stdin")
            self._update(index, {*status.tracked} - gone, "--add", "--remove", "--stdin")
            self._update(index, self._entries_for(taken), "--index-info")
            tree = self.objects.git("write-tree", index=index).decode().strip()
        unseen = tuple(map(name_of, (*status.submodules, *left_out)))
        return Snapshot(tree, unseen, status.head, status.branch)

    def _update(self, index: str, rows: Collection[bytes], *how: str) -> None:
        if rows:
            listed = terminated(sorted(rows))
            self.objects.git("update-index", "--replace", "-z", *how, stdin=listed, index=index)

    def _entries_for(self, untracked: list[bytes]) -> list[bytes]:
        """From an index of their own, so that git reads only those that have changed."""
        if not (wanted := set(untracked)):
            return []
        self._update(self._untracked_index, wanted, "--add", "--remove", "--stdin")
        rows = fields(self.objects.git("ls-files", "--stage", "-z", index=self._untracked_index))
        return [row for row in rows if row.partition(b"\t")[2] in wanted]

    def _is_plain_folder(self, path: bytes) -> bool:
        file = self.file(path)
        found = stamp_of(file)
        return bool(found and stat.S_ISDIR(found.mode) and not os.path.exists(file + b"/.git"))
