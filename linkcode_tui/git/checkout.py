"""A working tree, and snapshots of it as git trees. Everything here blocks.

All of it goes through copies of the user's index, which is never locked or written.
"""

import contextlib
import hashlib
import os
import re
import shutil
import stat
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from linkcode_tui.git.program import GitFailed, ask, fields, git, name_of, terminated

LARGEST_UNTRACKED = 10 << 20
ALL_UNTRACKED = 50 << 20
MOST_UNTRACKED = 5_000
STATUS_SECONDS = 10
REFS = "refs/linkcode"

_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "-uall", "--no-renames")
_FIELDS_BEFORE_PATH = {b"1": 8, b"u": 10, b"?": 1}


class Status(NamedTuple):
    branch: str | None
    head: str | None
    """None before the first commit."""
    ahead_and_behind: tuple[int, int] | None
    tracked: list[bytes]
    untracked: list[bytes]
    removed: set[bytes]
    """From the index, though perhaps not from the disk."""
    submodules: list[bytes]
    """Those with changes inside."""
    revision: str


class Snapshot(NamedTuple):
    tree: str
    left_out: tuple[str, ...]
    private: tuple[str, ...]
    """Untracked files that only their owner can read, which a tree cannot tell."""
    head: str | None


def locate(directory: str) -> list[str] | None:
    """The top of its checkout, that one's git folder, and the folder that all checkouts share."""
    found = ask(directory, "rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir")
    return [os.path.realpath(Path(directory, p)) for p in found.split("\n")] if found else None


def _stamp(path: str | bytes) -> tuple[int, ...]:
    try:
        found = os.lstat(path)
    except OSError:
        return ()
    return found.st_size, found.st_mode, found.st_mtime_ns, found.st_ctime_ns, found.st_ino


class Checkout:
    def __init__(self, top: str, git_folder: str, repository: str, scratch: Path) -> None:
        self.top = top
        self.git_folder = git_folder
        self.repository = repository
        self._scratch = scratch
        self._index = str(scratch / hashlib.sha256(os.fsencode(top)).hexdigest())
        self._untracked_index = f"{self._index}-untracked"
        self._copied: tuple[int, ...] | None = None
        self._latest: tuple[str, Snapshot] | None = None
        self._lock = threading.RLock()

    def file(self, path: bytes) -> bytes:
        return os.path.join(os.fsencode(self.top), path)

    def status(self) -> Status:
        with self._lock:
            self._copy_index()
            output = git(
                self.top,
                *_STATUS,
                index=self._index,
                timeout=STATUS_SECONDS,
            )
        heads: dict[str, str] = {}
        tracked: list[bytes] = []
        untracked: list[bytes] = []
        removed, submodules = set(), []
        for entry in fields(output):
            if (kind := entry[:1]) == b"#":
                key, _, value = name_of(entry[2:]).partition(" ")
                heads[key] = value
            else:
                path = entry.split(b" ", _FIELDS_BEFORE_PATH[kind])[-1]
                (untracked if kind == b"?" else tracked).append(path)
                removed |= {path} if entry.startswith(b"1 D") else set()
                submodules += [path] if re.match(rb"1 .. S.(M|.U)", entry) else []
        stamps = [_stamp(self.file(path)) for path in (*tracked, *untracked[:MOST_UNTRACKED])]
        ahead, _, behind = heads.get("branch.ab", "").partition(" -")
        return Status(
            branch=None if heads["branch.head"] == "(detached)" else heads["branch.head"],
            head=None if heads["branch.oid"] == "(initial)" else heads["branch.oid"],
            ahead_and_behind=(int(ahead), int(behind)) if behind.isdigit() else None,
            tracked=tracked,
            untracked=untracked,
            removed=removed,
            submodules=submodules,
            revision=hashlib.sha256(output + repr(stamps).encode()).hexdigest()[:16],
        )

    def snapshot(self) -> Snapshot:
        with self._lock:
            status = self.status()
            if self._latest is None or self._latest[0] != status.revision:
                self._latest = status.revision, self._take(status)
            return self._latest[1]

    def keep(self, thread_id: str, trees: Iterable[str]) -> None:
        """Safe from garbage collection. A ref to a tree shows in no log or branch list."""
        if updates := "".join(f"update {REFS}/{thread_id}/{tree} {tree}\n" for tree in trees):
            git(self.top, "update-ref", "--stdin", stdin=updates.encode())

    @contextlib.contextmanager
    def spare_index(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            yield os.path.join(folder, "index")

    @contextlib.contextmanager
    def copy_of_index(self) -> Iterator[str]:
        """The user's, as of the last status."""
        with self.spare_index() as index:
            with self._lock, contextlib.suppress(FileNotFoundError):
                os.link(self._index, index)  # git replaces an index, and never writes into it
            yield index

    def _copy_index(self) -> None:
        """Kept while the original stands, so that git can note which files it has checked."""
        original = os.path.join(self.git_folder, "index")
        if (stamp := _stamp(original)) != self._copied:
            try:
                self._scratch.mkdir(exist_ok=True)
                Path(self._index).unlink(missing_ok=True)
                if stamp:
                    shutil.copy2(original, self._index)  # git compares files with its time
            except OSError as error:
                raise GitFailed(f"Cannot copy {original}: {error}.") from error
            self._copied = stamp

    def _take(self, status: Status) -> Snapshot:
        taken, left_out = self._affordable(status.untracked)
        # A folder that took a file's place has entries of its own, unless it is a submodule.
        gone = {path for path in status.tracked if self._is_plain_folder(path)} | status.removed
        with self.copy_of_index() as index:
            self._update(index, gone, "--force-remove", "--stdin")
            self._update(index, {*status.tracked} - gone, "--add", "--remove", "--stdin")
            self._update(index, self._entries_for(taken), "--index-info")
            try:
                tree = git(self.top, "write-tree", index=index).decode().strip()
            except GitFailed:  # git may have pruned what that index names
                Path(self._untracked_index).unlink(missing_ok=True)
                raise
        private = (it for it in taken if (found := _stamp(self.file(it))) and not found[1] & 0o077)
        unseen = tuple(map(name_of, (*status.submodules, *left_out)))
        return Snapshot(tree, unseen, tuple(map(name_of, private)), status.head)

    def _update(self, index: str, rows: Collection[bytes], *how: str) -> None:
        if rows:
            listed = terminated(sorted(rows))
            git(self.top, "update-index", "--replace", "-z", *how, stdin=listed, index=index)

    def _entries_for(self, untracked: list[bytes]) -> list[bytes]:
        """From an index of their own, so that git reads only those that have changed."""
        if not (wanted := set(untracked)):
            return []
        self._update(self._untracked_index, wanted, "--add", "--remove", "--stdin")
        rows = fields(git(self.top, "ls-files", "--stage", "-z", index=self._untracked_index))
        return [row for row in rows if row.partition(b"\t")[2] in wanted]

    def _is_plain_folder(self, path: bytes) -> bool:
        found = _stamp(file := self.file(path))
        return bool(found and stat.S_ISDIR(found[1]) and not os.path.exists(file + b"/.git"))

    def _affordable(self, untracked: list[bytes]) -> tuple[list[bytes], list[bytes]]:
        """Those to take, and those to leave out. Deep ones go first: they tend to be generated."""
        taken: list[bytes] = []
        left_out, room = [], ALL_UNTRACKED
        for path in sorted(untracked, key=lambda path: path.count(b"/")):
            file = self.file(path)
            size, mode, *_ = (_stamp(file) if len(taken) < MOST_UNTRACKED else ()) or (0, 0)
            is_readable = stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and os.access(file, os.R_OK))
            if is_readable and size <= min(room, LARGEST_UNTRACKED):
                taken.append(path)
                room -= size
            else:
                left_out.append(path)
        return taken, left_out


def drop_snapshots(directory: str, thread_id: str) -> None:
    refs = git(directory, "for-each-ref", "--format=delete %(refname)", f"{REFS}/{thread_id}/")
    if refs:
        git(directory, "update-ref", "--stdin", stdin=refs)
