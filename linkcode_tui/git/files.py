"""A checkout's files as they are on disk, with none of git's filters. Everything here blocks."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator

from linkcode_tui.git.checkout import Checkout, Stamp, stamp_of
from linkcode_tui.git.objects import Objects
from linkcode_tui.git.program import commit_of
from linkcode_tui.model.files.checkpoints import EXECUTABLE, FILE, LINK, SUBMODULE, UNKNOWN, Entry

# The most bytes that one reading takes in, of files that git tracks or that a thread has written.
ALL_READ = 100 << 20


def parents_of(path: bytes) -> Iterator[bytes]:
    while path := os.path.dirname(path):
        yield path


def is_private(stamp: Stamp | None) -> bool:
    return stamp is not None and stat.S_ISREG(stamp.mode) and not stamp.mode & 0o077


class Files:
    """Reads files into private objects, and keeps those until `tidy` finds them unused."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.objects = Objects(checkout.location, checkout.folder / "read")
        self.in_use: dict[str, set[str]] = {}
        """The blobs that each thread's running turn needs."""
        self._known: dict[bytes, tuple[Stamp, Entry]] = {}
        self._has_written = False

    def read(self, paths: Iterable[bytes], room: int = ALL_READ) -> dict[bytes, Entry | None]:
        """A file that is past the room left, or unreadable, is `UNKNOWN`."""
        entries: dict[bytes, Entry | None] = {}
        is_link: dict[bytes, bool] = {}
        for path in paths:
            for parent in parents_of(path):
                if parent not in is_link:
                    is_link[parent] = os.path.islink(self.checkout.file(parent))
            stamp = stamp_of(self.checkout.file(path))
            if stamp is None or any(is_link[parent] for parent in parents_of(path)):
                entries[path] = None
            elif stat.S_ISDIR(stamp.mode):
                entries[path] = self._submodule_at(path)
            elif stamp.size > room:
                entries[path] = UNKNOWN
            else:
                entries[path] = self._entry(path, stamp)
                room -= stamp.size
        return entries

    def store(self, content: bytes) -> str:
        self._has_written = True
        return self.objects.write(content)

    def tidy(self, likely_again: Collection[bytes] = ()) -> None:
        """Let go of all that no turn needs, but for the latest versions of these paths."""
        with self.checkout.lock:
            known = {path: it for path, it in self._known.items() if path in likely_again}
            if self._has_written or len(known) < len(self._known) or not likely_again:
                needed = {entry.blob for _, entry in known.values()}.union(*self.in_use.values())
                self._known, self._has_written = known, False
                if needed:
                    self.objects.keep_only(needed)
                else:
                    shutil.rmtree(self.objects.folder, ignore_errors=True)

    def _submodule_at(self, path: bytes) -> Entry | None:
        folder = self.checkout.file(path)
        commit = os.path.exists(folder + b"/.git") and commit_of(os.fsdecode(folder), "HEAD")
        return Entry(SUBMODULE, commit) if commit else None

    def _entry(self, path: bytes, stamp: Stamp) -> Entry | None:
        if (known := self._known.get(path)) and known[0] == stamp:
            return known[1]
        file, is_settled = self.checkout.file(path), stamp.is_settled
        try:
            if stat.S_ISLNK(stamp.mode):
                mode, content = LINK, os.readlink(file)
            elif stat.S_ISREG(stamp.mode):
                with open(file, "rb") as opened:
                    content = opened.read()
                mode = EXECUTABLE if stamp.mode & stat.S_IXUSR else FILE
            else:
                return UNKNOWN
        except FileNotFoundError:
            return None
        except OSError:
            return UNKNOWN
        entry = Entry(mode, self.store(content))
        if is_settled:
            self._known[path] = stamp, entry
        return entry
