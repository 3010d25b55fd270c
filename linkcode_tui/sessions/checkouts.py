"""The checkouts that threads run in, each known once however many threads share it."""

from __future__ import annotations

import asyncio
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from linkcode_tui.git.checkout import Checkout, locate
from linkcode_tui.model.errors import DirectoryGone, LinkCodeError

if TYPE_CHECKING:
    from linkcode_tui.sessions.checkpoints import Checkpoints


class Checkouts:
    def __init__(self, scratch: Path) -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        self._scratch = scratch
        self._known: dict[tuple[str, ...], Checkout] = {}
        self.too_slow: set[str] = set()
        self.writers: WeakSet[Checkpoints] = WeakSet()
        """Of every thread that has begun a turn."""

    async def find(self, directory: str) -> Checkout | None:
        match await asyncio.to_thread(locate, directory):
            case [top, own, shared]:
                fresh = Checkout(top, own, shared, self._scratch)
                return self._known.setdefault((top, own, shared), fresh)
        return None

    async def require(self, directory: str) -> Checkout:
        if checkout := await self.find(directory):
            return checkout
        if not os.path.isdir(directory):
            raise DirectoryGone(f"The directory {directory} does not exist.", "Restore it.")
        raise LinkCodeError(f"{directory} is not in a git repository.", "Run git init there.")
