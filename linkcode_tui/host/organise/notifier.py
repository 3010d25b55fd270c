"""Running the user's `notify_command` while no window is open."""

import asyncio
import json
import logging
import subprocess
from collections.abc import Callable, Sequence

from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.store import Observer, ThreadStore
from linkcode_tui.model.thread.attention import alert_for
from linkcode_tui.wire.jobs import BackgroundJobs

TIMEOUT_SECONDS = 15

log = logging.getLogger(__name__)


class Notifier(Observer):
    def __init__(
        self, store: ThreadStore, configuration: Configuration, window_is_open: Callable[[], bool]
    ) -> None:
        self._store = store
        self._configuration = configuration
        self._window_is_open = window_is_open
        self._seen = dict(store.threads)
        self.running = BackgroundJobs()

    def thread_changed(self, thread_id: str) -> None:
        # A moment later, so that a turn which a queued message follows is not called finished.
        asyncio.get_running_loop().call_soon(self._compare, thread_id)

    def _compare(self, thread_id: str) -> None:
        before = self._seen.pop(thread_id, None)
        if (thread := self._store.threads.get(thread_id)) is None:
            return
        self._seen[thread_id] = thread
        command = self._configuration.settings.notify_command
        if command and (alert := alert_for(before, thread)) and not self._window_is_open():
            details = {
                "event": alert,
                "thread_id": thread.id,
                "title": thread.title,
                "directory": thread.directory,
                "error": thread.error,
                "requests": [{"id": ask.id, "summary": ask.summary} for ask in thread.requests],
            }
            self.running.start(asyncio.to_thread(_run, command, json.dumps(details)))


def _run(command: Sequence[str], details: str) -> None:
    try:
        subprocess.run(
            command,
            input=f"{details}\n".encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=True,
            start_new_session=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        log.warning("notify_command failed: %s", error)
