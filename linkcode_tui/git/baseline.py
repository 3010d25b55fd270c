"""A checkout as a turn found it, and what has changed since. Everything here blocks.

Only the files that differ from the index are read at the start. For the others the index names a
blob, and gives the size on disk, which shows whether the blob is the file's exact bytes.
"""

import functools
import itertools
import json
import os
import re
import shutil
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from linkcode_tui.git.checkout import MOST_UNTRACKED, Checkout, Stamp, is_within, stamp_of
from linkcode_tui.git.files import ALL_READ, Files, is_private, parents_of
from linkcode_tui.git.objects import pathspecs_for, private_folder
from linkcode_tui.git.program import ask, fields, git, literally
from linkcode_tui.model.files.checkpoints import (
    EXECUTABLE,
    FILE,
    LINK,
    SUBMODULE,
    UNKNOWN,
    Entry,
    FileChange,
)

IGNORED = "git ignores it"
TOO_LARGE = "it is too large for a checkpoint"
OUT_OF_REACH = "it is outside what checkpoints hold"
IN_ANOTHER_REPOSITORY = "it is inside another repository"
SKIPPED = "git is told to skip it"
INEXACT = "git's filters or line endings would alter it"

MOST_NAMED = 100

_INDEX_ROW = re.compile(rb"(\S) (\d+) (\w+) \d\t([^\0]*)\0(?:.*\n){4}  size: (\d+).*\n")
_UNFILTERED = ":(top,exclude,attr:!filter !ident !working-tree-encoding)"


class _Indexed(NamedTuple):
    """A file's row in the copy of the index."""

    entry: Entry
    size_on_disk: int
    is_skipped: bool


@functools.lru_cache(maxsize=64)
def _filtered_files(checkout: Checkout, _index_stamp: Stamp | None) -> list[bytes]:
    """A filter can drop anything, so that no blob or size tells what such a file holds."""
    pathspecs = *checkout.scope.pathspecs, _UNFILTERED
    return fields(git(checkout.top, "ls-files", "-z", *pathspecs, index=checkout.index))


@dataclass
class Baseline:
    """A checkout's files as they were when one thread's turn began.

    It is also written to `folder`, so that a turn which a crash cut off can be rewound.
    """

    files: Files
    thread_id: str
    folder: Path
    directory: bytes
    """The thread's, from the top. No untracked file outside it is read unless the thread's own."""
    taken_at_ns: int
    entries: dict[bytes, Entry | None]
    uncommitted: set[bytes]
    private: set[bytes]
    left_out: dict[bytes, str]
    """Files and folders that were there and were not read, and why."""
    index_stamp: Stamp | None = None
    before_edits: dict[bytes, list[Entry | None]] = field(default_factory=dict)
    """What each edit found, so that rewind can bring back what others wrote during the turn."""

    @classmethod
    def take(
        cls, files: Files, thread_id: str, folder: Path, directory: bytes, own: Collection[bytes]
    ) -> "Baseline":
        checkout = files.checkout
        with checkout.lock:
            taken_at, status = time.time_ns(), checkout.status(with_ignored=True)
            near = {it for it in status.untracked if is_within(it, directory) or it in own}
            untracked, too_large = checkout.affordable(near)
            filtered, too_many = checkout.affordable(
                _filtered_files(checkout, checkout.index_stamp)
            )
            entries = files.read([*untracked, *filtered]) | files.read(status.tracked)
            unreadable = [path for path, entry in entries.items() if entry == UNKNOWN]
            left_out: dict[bytes, str] = {}
            for why, paths in (
                (OUT_OF_REACH, set(status.untracked) - near),
                (TOO_LARGE, [*too_large, *too_many, *unreadable]),
            ):
                for path in paths:
                    is_repository = path.endswith(b"/")  # git lists no other folder as untracked.
                    left_out[path.rstrip(b"/")] = IN_ANOTHER_REPOSITORY if is_repository else why
            left_out |= {path.rstrip(b"/"): IGNORED for path in status.ignored}
            entries = {path: entry for path, entry in entries.items() if entry != UNKNOWN}
            private = {path for path in entries if is_private(stamp_of(checkout.file(path)))}
            baseline = cls(
                files=files,
                thread_id=thread_id,
                folder=folder,
                directory=directory,
                taken_at_ns=taken_at,
                entries=entries,
                uncommitted={*status.tracked, *near},
                private=private,
                left_out=left_out,
                index_stamp=checkout.index_stamp,
            )
            baseline._keep(entries.values())
            baseline._save()
        return baseline

    @classmethod
    def load(cls, files: Files, thread_id: str, folder: Path) -> "Baseline | None":
        try:
            directory, taken_at, entries, uncommitted, private, left_out = json.loads(
                (folder / "files.json").read_bytes()
            )
        except (OSError, ValueError):  # The crash came before it was written.
            return None
        encode = os.fsencode
        baseline = cls(
            files=files,
            thread_id=thread_id,
            folder=folder,
            directory=encode(directory),
            taken_at_ns=taken_at,
            entries={encode(path): Entry(*entry) if entry else None for path, entry in entries},
            uncommitted=set(map(encode, uncommitted)),
            private=set(map(encode, private)),
            left_out={encode(path): why for path, why in left_out},
        )
        baseline._keep(baseline.entries.values())
        return baseline

    def release(self) -> None:
        with self.files.checkout.lock:
            self.files.in_use.pop(self.thread_id, None)
            self.files.tidy(self.entries)
        shutil.rmtree(self.folder, ignore_errors=True)

    def hold(self, path: bytes) -> str | None:
        """Get ready for an edit to this file. Returns why rewind could not undo it, if so."""
        checkout = self.files.checkout
        with checkout.lock:
            stamp, is_held = stamp_of(checkout.file(path)), path in self.entries
            if stamp and not is_held and (why := self._unseen(path) or self._unseen_now(path)):
                return why
            if (entry := self.files.read([path])[path]) == UNKNOWN:
                return TOO_LARGE
            is_as_it_was = (
                stamp.changed_ns < self.taken_at_ns if stamp else not self._indexed([path])
            )
            if is_as_it_was and not is_held and (stamp or path not in self.left_out):
                self.entries[path] = entry
            elif stamp:
                self.before_edits.setdefault(path, []).append(entry)
            if is_private(stamp):
                self.private.add(path)
            self._keep([entry])
        return None

    def changes(self, edited: Collection[bytes], named: Collection[bytes]) -> list[FileChange]:
        """Everything that changed since, whoever changed it.

        `edited` and `named` come from the thread's tools and commands, and can add files that git
        does not list.
        """
        checkout = self.files.checkout
        with checkout.lock:
            status = checkout.status()
            claimed = {*edited, *(it for it in named if self._unseen(it) or self._is_file(it))}
            unread = self._unknown_and_changed(self._left_out_files())
            tracked = {*status.tracked, *self._indexed_differently()}
            near = (it for it in status.untracked if is_within(it, self.directory) or it in named)
            fresh = {it for it in near if it not in self.entries and not self._unseen(it)}
            untracked, too_large = checkout.affordable(fresh - claimed - tracked)
            indexed = self._indexed({*claimed, *tracked, *self.entries, *fresh})
            old = {path: self._old(path, indexed) for path in {*claimed, *tracked, *fresh}}
            old |= self.entries | dict.fromkeys(list(unread)[:MOST_NAMED], UNKNOWN)
            unknown = {path for path, entry in old.items() if entry == UNKNOWN}
            # The thread's own files come first, in case there is not room for all.
            readable = sorted(old.keys() - unknown - fresh, key=lambda it: it not in claimed)
            new = self.files.read([*(fresh & (claimed | tracked)), *readable], 2 * ALL_READ)
            new |= self.files.read(untracked)
            new |= dict.fromkeys([it for it in too_large if it[-1:] != b"/"][:MOST_NAMED], UNKNOWN)
            new |= self._unknown_and_changed(unknown)
            self._keep(new.values())
            # A file that was only removed from the index is no change on disk, but one to commit.
            unindexed = {it for it in status.removed & new.keys() if it in indexed and new[it]}
            differing = {it for it in new if it in unknown or new[it] != old[it]}
            differing |= unindexed | self.before_edits.keys() & new.keys()
            exact = self._exact_versions(
                {it: indexed[it] for it in differing - unknown if it in indexed}
            )
            whole = (
                self._change(it, old[it], new[it], indexed.get(it), exact)
                for it in sorted(differing)
            )
            return [
                part
                for change in self._with_true_modes(list(whole))
                for part in self._split_at_edits(change)
                if part.old != part.new or not part.is_known or part.path in unindexed
            ]

    def _is_file(self, path: bytes) -> bool:
        return os.path.isfile(self.files.checkout.file(path))

    def _left_out_files(self) -> Iterable[bytes]:
        """A folder counts once it is gone. What changes inside one is not looked for."""
        first = itertools.islice(reversed(self.left_out), MOST_UNTRACKED)
        unheld = (path for path in first if path not in self.entries)
        return (path for path in unheld if not os.path.isdir(self.files.checkout.file(path)))

    def _with_true_modes(self, changes: list[FileChange]) -> list[FileChange]:
        """Where git is told to overlook modes, the index's need not be the file's."""

        def adjusted(change: FileChange) -> FileChange:
            old, new = change.old, change.new
            if old and new and {old.mode, new.mode} == {FILE, EXECUTABLE}:
                is_read = change.path in self.entries
                return change if is_read else change.but(old=Entry(new.mode, old.blob))
            return change

        if (overlooked := list(map(adjusted, changes))) == changes:
            return changes
        heeds_modes = ask(self.files.checkout.top, "config", "--bool", "core.fileMode") != "false"
        return changes if heeds_modes else overlooked

    def _split_at_edits(self, change: FileChange) -> Iterable[FileChange]:
        """One change for each step between the versions that the turn's edits found."""
        if not change.is_known or change.path not in self.before_edits:
            return [change]
        found = [change.old, *self.before_edits[change.path], change.new]
        versions = [version for version, _ in itertools.groupby(found)]
        later = change.but(committed_as=None, is_from_start=False)
        return (
            (later if number else change).but(old=old, new=new)
            for number, (old, new) in enumerate(itertools.pairwise(versions))
        )

    def _change(
        self,
        path: bytes,
        old: Entry | None,
        new: Entry | None,
        indexed: _Indexed | None,
        exact: dict[bytes, Entry | None],
    ) -> FileChange:
        why = None
        if old == UNKNOWN:
            why = self._unseen(path) or (SKIPPED if indexed else OUT_OF_REACH)
            if not new:
                why = f"it was removed, and {why}"
        elif new == UNKNOWN:
            why = TOO_LARGE
        elif any(entry and entry.mode == SUBMODULE for entry in (old, new)):
            why = "it is a submodule"
        elif indexed and path not in self.entries:
            if exact[path]:
                old = exact[path]
            else:
                why = INEXACT
        return FileChange.of(path, old, new).but(
            committed_as=indexed.entry.blob if indexed and path not in self.uncommitted else None,
            was_private=path in self.private,
            beyond_rewind=why,
        )

    def _old(self, path: bytes, indexed: dict[bytes, _Indexed]) -> Entry | None:
        if path in self.entries:
            return self.entries[path]
        if self._unseen(path):
            return UNKNOWN
        if row := indexed.get(path):
            return UNKNOWN if row.is_skipped else row.entry
        return None if self.files.checkout.scope.lists_untracked else UNKNOWN

    def _unknown_and_changed(self, paths: Iterable[bytes]) -> dict[bytes, Entry | None]:
        stamps = {path: stamp_of(self.files.checkout.file(path)) for path in paths}
        return {
            path: UNKNOWN if stamp else None
            for path, stamp in stamps.items()
            if stamp is None or stamp.changed_ns >= self.taken_at_ns
        }

    def _unseen(self, path: bytes) -> str | None:
        """Why it is not known what was at this path."""
        checkout = self.files.checkout
        if path in self.entries:
            return None
        if path not in checkout.scope:
            return OUT_OF_REACH
        for place in (path, *parents_of(path)):
            if place in self.left_out:
                return self.left_out[place]
            if place != path and os.path.lexists(checkout.file(place + b"/.git")):
                return IN_ANOTHER_REPOSITORY
        return None

    def _unseen_now(self, path: bytes) -> str | None:
        """For a file that may have been made, or hidden from git, since the turn began."""
        checkout = self.files.checkout
        listing = "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"
        tag = git(checkout.top, *listing, "--", literally(path), index=checkout.index)[:1]
        if tag == b"?":
            return None if checkout.scope.lists_untracked else OUT_OF_REACH
        if tag in (b"H", b"M"):  # It is tracked, and git looks at it.
            return None
        return SKIPPED if tag else IGNORED

    def _indexed(self, paths: Collection[bytes]) -> dict[bytes, _Indexed]:
        if not paths:
            return {}
        listing = "ls-files", "-z", "-v", "--stage", "--debug", *pathspecs_for(paths)
        output = git(self.files.checkout.top, *listing, index=str(self.folder / "index"))
        return {
            path: _Indexed(Entry(mode.decode(), blob.decode()), int(size), tag not in b"HM")
            for tag, mode, blob, path, size in _INDEX_ROW.findall(output)
            if path in paths
        }

    def _indexed_differently(self) -> set[bytes]:
        """A commit or a checkout during the turn leaves changed files that look unchanged."""
        checkout = self.files.checkout
        if checkout.index_stamp == self.index_stamp:
            return set()
        listing = "ls-files", "-z", "--stage", *checkout.scope.pathspecs
        then, now = (
            set(fields(git(checkout.top, *listing, index=index)))
            for index in (str(self.folder / "index"), checkout.index)
        )
        return {row.partition(b"\t")[2] for row in then ^ now}

    def _exact_versions(self, indexed: dict[bytes, _Indexed]) -> dict[bytes, Entry | None]:
        """What each file held, or None where its line endings were mixed or the blob is gone."""
        rows = {
            p: it for p, it in indexed.items() if p not in self.entries and it.entry.has_content
        }
        objects = self.files.objects
        sizes = objects.sizes(row.entry.blob for row in rows.values())
        converted = {p: it for p, it in rows.items() if sizes.get(it.entry.blob) != it.size_on_disk}
        contents = objects.contents((it.entry.blob for it in converted.values()), ALL_READ)
        exact: dict[bytes, Entry | None] = {path: row.entry for path, row in rows.items()}
        for path, (entry, size, _) in converted.items():
            content = contents.get(entry.blob, b"").replace(b"\n", b"\r\n")
            is_crlf = content and len(content) == size and entry.mode != LINK
            exact[path] = Entry(entry.mode, self.files.store(content)) if is_crlf else None
        self._keep(exact.values())
        return exact

    def _keep(self, entries: Iterable[Entry | None]) -> None:
        """Protect these blobs from `Files.tidy` until the turn ends."""
        in_use = self.files.in_use.setdefault(self.thread_id, set())
        in_use.update(entry.blob for entry in entries if entry)

    def _save(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.files.checkout.link_index(private_folder(self.folder) / "index")
        parts = (
            self.directory,
            self.taken_at_ns,
            list(self.entries.items()),
            list(self.uncommitted),
            list(self.private),
            list(self.left_out.items()),
        )
        file = self.folder / "files.json"
        file.touch(0o600)
        file.write_text(json.dumps(parts, default=os.fsdecode))
