"""Git objects that are kept outside the user's repository. Everything here blocks."""

import contextlib
import hashlib
import os
import re
import tempfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from linkcode_tui.git.location import Location
from linkcode_tui.git.program import TIMEOUT_SECONDS, fields, git, lines_of, literally, terminated
from linkcode_tui.model.files.checkpoints import Entry

# With more paths than this, listing everything is quicker than matching each.
MOST_PATHSPECS = 100
# An object that is missing was let go, so a partial clone need not ask its remote for it.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1"}


def private_folder(folder: Path) -> Path:
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def pathspecs_for(paths: Collection[bytes]) -> list[str]:
    """They match these paths, and perhaps others."""
    return ["--", *map(literally, paths)] if len(paths) <= MOST_PATHSPECS else []


def _quoted(folder: Path) -> str:
    """As git reads a list of folders, which a colon would otherwise split."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(folder)) + '"'


class Objects:
    """Writes to a folder of LinkCode's. Reads from it, from `others` and from the repository."""

    def __init__(self, location: Location, folder: Path, others: Sequence[Path] = ()) -> None:
        self.location = location
        self.folder = folder
        self._others = others

    def also_reading(self, *others: Path) -> "Objects":
        return Objects(self.location, self.folder, (*self._others, *others))

    def git(
        self,
        *arguments: str,
        stdin: bytes = b"",
        index: str | None = None,
        variables: Mapping[str, str] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> bytes:
        readable = [Path(self.location.repository, "objects"), *filter(Path.is_dir, self._others)]
        folders = {
            "GIT_OBJECT_DIRECTORY": str(private_folder(self.folder)),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(map(_quoted, readable)),
            **(variables or {}),
        }
        top = self.location.top
        return git(top, *arguments, stdin=stdin, index=index, variables=folders, timeout=timeout)

    @contextlib.contextmanager
    def spare_file(self) -> Iterator[str]:
        """A private name for an index or the like."""
        with tempfile.TemporaryDirectory(dir=private_folder(self.folder.parent)) as folder:
            yield os.path.join(folder, "spare")

    @property
    def empty_tree(self) -> str:
        return hashlib.new(self.location.hash_name, b"tree 0\0").hexdigest()

    def write(self, content: bytes) -> str:
        """Store a loose blob, and return its id.

        git would spend time compressing it, and would skip one that the repository has, from
        where it could be pruned.
        """
        whole = b"blob %d\0%b" % (len(content), content)
        blob = hashlib.new(self.location.hash_name, whole).hexdigest()
        folder = private_folder(self.folder / blob[:2])
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(zlib.compress(whole, 0))
        os.replace(file.name, folder / blob[2:])
        return blob

    def keep_only(self, blobs: Collection[str]) -> None:
        for file in self.folder.glob("??/*"):
            if file.parent.name + file.name not in blobs:
                file.unlink(missing_ok=True)

    def sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        """Of those that can be read."""
        if not (asked := lines_of(dict.fromkeys(blobs))):
            return {}
        listing = self.git("cat-file", "--batch-check", stdin=asked, variables=_OFFLINE).decode()
        return {blob: int(size) for blob, size in re.findall(r"(\w+) blob (\d+)", listing)}

    def contents(self, blobs: Iterable[str], room: int) -> dict[str, bytes]:
        """Of the smallest ones that can be read, up to so many bytes in all."""
        if not (sizes := self._fitting(blobs, room)):
            return {}
        output = self.git("cat-file", "--batch", stdin=lines_of(sizes))
        found, start = {}, 0
        for blob, size in sizes.items():
            start = output.index(b"\n", start) + 1
            found[blob] = output[start : start + size]
            start += size + 1
        return found

    def copy_to(self, folder: Path, blobs: Iterable[str], room: int) -> None:
        """As one pack, which outlasts whatever the repository prunes. The smallest go first."""
        if sizes := self._fitting(blobs, room):
            start_of_name = private_folder(folder / "pack") / "pack"
            private_folder(self.folder / "pack")
            self.packed(sizes, str(start_of_name))

    def packed(self, blobs: Iterable[str], destination: str = "--stdout") -> bytes:
        quickly = "--quiet", "--window=0", "--compression=0"
        return self.git("pack-objects", *quickly, destination, stdin=lines_of(blobs))

    def entries_in(self, tree: str | None, paths: Collection[bytes]) -> dict[bytes, Entry]:
        if not tree or not paths:
            return {}
        entries = {}
        for row in fields(self.git("ls-tree", "-r", "-z", tree, *pathspecs_for(paths))):
            about, _, path = row.partition(b"\t")
            if path in paths:
                mode, _kind, blob = about.decode().split()
                entries[path] = Entry(mode, blob)
        return entries

    def index_rows(self, entries: Mapping[bytes, Entry | None]) -> bytes:
        """For `update-index --index-info`. None removes a file, and removals come first."""
        absent = Entry("0", "0" * len(self.empty_tree))
        rows = (" ".join(it or absent).encode() + b"\t" + path for path, it in entries.items())
        return terminated(sorted(rows))

    def tree_of(self, entries: Mapping[bytes, Entry | None]) -> str:
        """One with just these files."""
        if not (rows := self.index_rows({path: it for path, it in entries.items() if it})):
            return self.empty_tree
        with self.spare_file() as index:
            self.git("update-index", "-z", "--index-info", stdin=rows, index=index)
            return self.git("write-tree", index=index).decode().strip()

    def _fitting(self, blobs: Iterable[str], room: int) -> dict[str, int]:
        fitting = {}
        for blob, size in sorted(self.sizes(blobs).items(), key=lambda pair: pair[1]):
            room -= size
            if room >= 0:
                fitting[blob] = size
        return fitting
