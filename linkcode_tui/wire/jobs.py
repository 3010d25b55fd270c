"""Background tasks that are neither garbage-collected nor silent when they fail."""

import asyncio
import contextlib
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)


class BackgroundJobs:
    """Holds on to the tasks that it starts, and logs those that fail."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def cancel(self) -> None:
        for task in self._running - {asyncio.current_task()}:
            task.cancel()

    async def wait(self) -> None:
        await asyncio.gather(*self._running, return_exceptions=True)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed", exc_info=error)


async def past_cancelling(work: Coroutine[Any, Any, T]) -> T:
    """If the caller is cancelled, it still waits for the work, and gets its outcome."""
    task = asyncio.ensure_future(work)
    with contextlib.suppress(asyncio.CancelledError):
        await asyncio.wait([task])
    return await asyncio.shield(task)


class Cancellation:
    """Tells a worker thread that the current task, which waits for it, has been cancelled."""

    def __init__(self) -> None:
        self._task = asyncio.current_task()

    def is_set(self) -> bool:
        return bool(self._task and self._task.cancelling())

    def set(self) -> None:
        """watchfiles calls this on a cancellation, which `is_set` reports already."""
