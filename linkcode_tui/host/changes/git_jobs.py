"""Commits, pushes, rewinds and removals that are under way."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from linkcode_tui.model.files.review import Cancelled

_NOT_BEGUN = "Cancelled. Nothing was changed."

T = TypeVar("T")


class GitJobs:
    """A job outlives a dropped connection, and ends early only when the user cancels it."""

    def __init__(self, finished: Callable[[], None]) -> None:
        self._finished = finished
        self._running: dict[asyncio.Task[Any], str] = {}

    @property
    def are_running(self) -> bool:
        return bool(self._running)

    async def run(self, subject: str, work: Coroutine[Any, Any, T]) -> T:
        """`subject` is a thread's id or a worktree's path."""
        self._running[job := asyncio.create_task(work)] = subject
        job.add_done_callback(self._forget)
        await asyncio.wait([job])
        if job.cancelled():
            raise Cancelled(_NOT_BEGUN)
        return job.result()

    async def cancel(self, subject: str | None = None) -> str:
        """Returns what became of them, once their hooks have ended."""
        jobs = [job for job, about in self._running.items() if subject in (None, about)]
        for job in jobs:
            if not job.cancelling():
                job.cancel()
        if jobs:
            await asyncio.wait(jobs)
        outcomes = (_NOT_BEGUN if job.cancelled() else job.exception() for job in jobs)
        return " ".join(str(it or "It was too late to cancel, so it is done.") for it in outcomes)

    def _forget(self, job: asyncio.Task[Any]) -> None:
        del self._running[job]
        if not job.cancelled():
            job.exception()  # Its caller may be gone, and asyncio logs an error that nobody reads.
        self._finished()
