"""Where checkpoints are kept: a private folder for each thread, a pack for each step. Blocks."""

import contextlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from linkcode_tui.git.files import Files
from linkcode_tui.git.objects import Objects, private_folder
from linkcode_tui.model.files.checkpoints import FileChange

ALL_BYTES = 500 << 20
TURN_BYTES = 200 << 20


class Archive:
    """Stores the file versions that checkpoints name, and deletes the oldest past a size limit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def objects(self, thread_id: str, files: Files) -> Objects:
        """Objects that can read every blob that a review or a rewind of this thread can name."""
        return files.checkout.objects.also_reading(files.objects.folder, self._folder / thread_id)

    def baseline_folder(self, thread_id: str) -> Path:
        return self._folder / thread_id / "turn"

    @property
    def has_baselines(self) -> bool:
        return any(self._folder.glob("*/turn"))

    def add(
        self, thread_id: str, files: Files, changes: Iterable[FileChange], room: int = TURN_BYTES
    ) -> None:
        if blobs := [blob for it in changes if not it.beyond_rewind for blob in it.blobs]:
            self.objects(thread_id, files).copy_to(self._folder / thread_id, blobs, room)
            self._make_room()

    def share(self, thread_id: str, fork_id: str) -> None:
        for file in (self._folder / thread_id).glob("pack/pack-*"):
            with contextlib.suppress(FileNotFoundError):  # `_make_room` has just deleted it.
                os.link(file, private_folder(self._folder / fork_id / "pack") / file.name)

    def drop(self, thread_id: str) -> None:
        shutil.rmtree(self._folder / thread_id, ignore_errors=True)

    def _make_room(self) -> None:
        """The oldest go first, whichever thread they belong to."""
        packs = []
        for pack in self._folder.glob("*/pack/*.pack"):
            with contextlib.suppress(FileNotFoundError):
                found = pack.stat()
                packs.append((found.st_mtime_ns, found.st_size / found.st_nlink, pack))
        excess = sum(size for _, size, _ in packs) - ALL_BYTES
        for _, size, pack in sorted(packs)[:-1]:
            if excess <= 0:
                return
            excess -= size
            # Sorting deletes the index before its pack, so git never finds one without the other.
            for part in sorted(pack.parent.glob(f"{pack.stem}.*")):
                part.unlink(missing_ok=True)
