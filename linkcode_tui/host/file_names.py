"""Completing the names of a directory's files."""

import asyncio
import itertools
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from linkcode_tui.git.repository import listed_files
from linkcode_tui.model.errors import LinkCodeError

MOST_FILES = 500_000
MOST_CANDIDATES = 3_000
MOST_RESULTS = 50
FRESH_SECONDS = 10
PREVIEW_BYTES = 12_000


class FileIndex:
    """All paths in one string, so that searching runs in C."""

    def __init__(self, paths: list[str]) -> None:
        self._paths = sorted(paths, key=len)
        # The position after each name gives the way back from its lower case.
        self._text = "".join(f"{path.lower()}\0{n}\n" for n, path in enumerate(self._paths))

    def search(self, query: str) -> list[str]:
        """Names that start with the query, then names and paths that hold it, then its letters."""
        query = query.lower()
        found = list(itertools.islice(self._matching(re.escape(query)), MOST_CANDIDATES))
        names = {path: os.path.basename(path).lower() for path in found}
        found.sort(key=lambda path: (not names[path].startswith(query), query not in names[path]))
        if len(found) < MOST_RESULTS and len(query) > 1:
            first, *rest = map(re.escape, query)
            scattered = first + "".join(f"[^{letter}\\0]*+{letter}" for letter in rest)
            found += itertools.islice(self._matching(scattered), MOST_RESULTS)
        return list(dict.fromkeys(found))[:MOST_RESULTS]

    def _matching(self, pattern: str) -> Iterator[str]:
        for match in re.finditer(pattern + "[^\\0\\n]*+\\0(\\d+)\\n", self._text):
            yield self._paths[int(match[1])]


def _walk(directory: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(directory):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name != "node_modules"]
        prefix = folder[len(directory) + 1 :]
        yield from (os.path.join(prefix, name) for name in names)


class FileNames:
    """Keeps the index of the directory that was last searched."""

    def __init__(self) -> None:
        self._directory = ""
        self._built_at = 0.0
        self._index: asyncio.Task[FileIndex] | None = None

    async def complete(self, directory: str, query: str) -> list[str]:
        # An empty query begins a search, which is the moment to notice new files.
        is_stale = not query and time.monotonic() - self._built_at > FRESH_SECONDS
        if self._index is None or directory != self._directory or is_stale:
            self._directory, self._built_at = directory, time.monotonic()
            self._index = asyncio.create_task(self._build(directory))
        return (await asyncio.shield(self._index)).search(query)

    @staticmethod
    def start_of(directory: str, path: str) -> str:
        """Enough of a file for a preview. Blocks."""
        try:
            if not (file := Path(directory, path)).is_file():
                raise LinkCodeError(f"{path} is not a file.")
            with file.open("rb") as content:
                start = content.read(PREVIEW_BYTES)
        except OSError as error:
            raise LinkCodeError(f"Cannot read {path}: {error.strerror}.") from error
        return "(A binary file)" if b"\0" in start else start.decode("utf-8-sig", "replace")

    async def _build(self, directory: str) -> FileIndex:
        def index() -> FileIndex:
            paths = itertools.islice(_walk(directory) if listed is None else listed, MOST_FILES)
            return FileIndex([path for path in paths if path.isprintable()])

        listed = await listed_files(directory)
        return await asyncio.to_thread(index)
