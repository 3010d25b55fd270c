"""The checkouts that threads run in, each known once however many threads share it."""

import asyncio
import contextlib
import shutil
from collections import Counter, defaultdict
from collections.abc import AsyncIterator

from linkcode_tui.git.archive import Archive
from linkcode_tui.git.checkout import Checkout, Scope, require_no_operation
from linkcode_tui.git.files import Files
from linkcode_tui.git.location import Location, locate
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store.paths import Paths


class Checkouts:
    """Finds checkouts, and lets one change at a time be made to each."""

    def __init__(self, paths: Paths) -> None:
        self.archive = Archive(paths.checkpoints)
        self._data = paths.data.resolve()
        self._scratch = paths.scratch
        self._known: dict[tuple[Location, Scope], Files] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.slow_statuses = Counter[str]()
        """How many in a row took too long, in each directory."""
        # A turn that was cut off still needs the files that it had read.
        if not self.archive.has_baselines:
            self.clear_scratch()

    def clear_scratch(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    async def files_in(self, directory: str) -> Files:
        """Raises with git's reason if the directory is in no checkout."""
        location = await asyncio.to_thread(locate, directory)
        place = location, Scope.of(location.top, directory, self._data)
        if place not in self._known:
            self._known[place] = Files(Checkout(*place, self._scratch))
        return self._known[place]

    async def require(self, directory: str) -> Checkout:
        return (await self.files_in(directory)).checkout

    async def find(self, directory: str) -> Checkout | None:
        try:
            return await self.require(directory)
        except LinkCodeError:
            return None

    async def time_again(self, directory: str) -> None:
        """A slow status may have been a passing thing, such as a cold disk."""
        with contextlib.suppress(LinkCodeError):
            await asyncio.to_thread((await self.require(directory)).status)
            del self.slow_statuses[directory]

    @contextlib.asynccontextmanager
    async def changing(self, location: Location) -> AsyncIterator[None]:
        """The one way to change a checkout's HEAD or files: in turn, and never amid a merge.

        Plan inside it, or check there that a plan still holds. Agents' turns do not wait for it.
        """
        async with self._turns[location.top]:
            await asyncio.to_thread(require_no_operation, location)
            yield

    def changing_worktrees(self, repository: str) -> asyncio.Lock:
        """For the moment in which one is added or removed. No slow hook may run inside it."""
        return self._turns[repository]

    async def forget_files(self, tops: set[str]) -> None:
        """Let go of the copies of these checkouts' files that no running turn needs."""
        for files in [it for it in self._known.values() if it.checkout.top in tops]:
            await asyncio.to_thread(files.tidy)
            await asyncio.to_thread(files.checkout.forget_snapshots)
