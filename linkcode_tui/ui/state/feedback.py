"""Telling the user how things go: toasts, a line of progress, and the failures of jobs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

from textual.app import App
from textual.notifications import SeverityLevel

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import visible
from linkcode_tui.ui.terminal.keyboard import Keyboard
from linkcode_tui.wire.jobs import BackgroundJobs

INFORMATION_SECONDS = 3
WARNING_SECONDS = 10

log = logging.getLogger(__name__)


class Feedback:
    """Shows messages, and runs the window's background jobs so that none fails in silence."""

    def __init__(
        self, app: App[Any], keyboard: Keyboard, log_file: Path, changed: Callable[[], None]
    ) -> None:
        self.progress = ""
        self._app = app
        self._keyboard = keyboard
        self._log_file = log_file
        self._changed = changed
        self._jobs = BackgroundJobs()

    def say(self, text: str) -> None:
        self._toast(text, "information", INFORMATION_SECONDS)

    def warn(self, text: str) -> None:
        self._toast(text, "error", WARNING_SECONDS)

    def report_bug(self, error: Exception) -> None:
        log.error("A part of the window failed", exc_info=error)
        self.warn(f"Something went wrong: {error!r}. See {self._log_file}.")

    def dismiss(self) -> None:
        self._app.clear_notifications()

    def show_progress(self, text: str) -> None:
        self.progress = text
        self._changed()

    def start(
        self, work: Coroutine[Any, Any, object], *, quietly: bool = False, holds_keys: bool = False
    ) -> asyncio.Task[Any]:
        """Run something without waiting for it. A refusal is shown unless `quietly` is set.

        With `holds_keys`, later keys wait for it, or for the dialog that it opens.
        """
        job = self._jobs.start(self._reporting(work, quietly))
        job.add_done_callback(lambda _: work.close())  # It may be cancelled before it begins.
        if holds_keys:
            self._keyboard.hold_for(job)
        return job

    def run_action(self, action: Callable[[], Awaitable[object]]) -> None:
        """Run what a key asked for, ahead of later keys, and then bring the screen up to date."""

        async def run() -> None:
            await action()
            self._changed()

        self.start(run(), holds_keys=True)

    async def end(self) -> None:
        self._jobs.cancel()
        await self._jobs.wait()

    async def _reporting(self, work: Awaitable[object], quietly: bool) -> None:
        try:
            await work
        except LinkCodeError as error:
            if not quietly:
                self.warn(str(error))
        except Exception as error:
            self.report_bug(error)

    def _toast(self, text: str, severity: SeverityLevel, seconds: int) -> None:
        self.dismiss()  # Toasts come one at a time, so that they never bury the screen.
        self._app.notify(visible(text), markup=False, severity=severity, timeout=seconds)
