"""Which thread a window shows when the user has not said: at launch, and when one goes away."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from linkcode_tui.client.mirror import Mirror, Mirrors, ThreadRef
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.controllers.base import Controller
from linkcode_tui.ui.startup import Ending, Launch
from linkcode_tui.ui.state.feedback import Feedback
from linkcode_tui.ui.state.view import View
from linkcode_tui.ui.widgets.composer import Composer


class Navigation(Controller):
    """Opens the first thread, replaces one that is gone, and starts the agent of a new task."""

    def __init__(
        self,
        launch: Launch,
        mirrors: Mirrors,
        view: View,
        composer: Composer,
        feedback: Feedback,
        leave: Callable[[Ending], None],
        ready: Callable[[], None],
    ) -> None:
        self._launch = launch
        self._mirrors = mirrors
        self._view = view
        self._composer = composer
        self._feedback = feedback
        self._leave = leave
        self._ready = ready
        self._moving: asyncio.Task[None] | None = None

    def mirror_updated(
        self, mirror: Mirror, changes: Changes | None, before: dict[str, Thread]
    ) -> None:
        ref = self._view.current
        if ref is None and mirror is self._mirrors.local:
            self._move(self._open_first())
        elif ref and ref.mirror is mirror and changes:
            is_gone = ref.id in changes.removed or (
                changes.sequence == 0 and ref.id not in mirror.threads
            )
            if is_gone:
                self._move(self._replace(ref))

    def thread_opened(self, ref: ThreadRef) -> None:
        async def warm_up() -> None:
            await ref.environment.start(ref.id)

        # The agent starts while the user types. Whatever goes wrong is told on sending.
        if ref.thread.is_draft and not ref.thread.needs_setup:
            self._feedback.start(warm_up(), quietly=True)

    def _move(self, work: Coroutine[Any, Any, None]) -> None:
        if self._moving and not self._moving.done():
            work.close()
        else:
            self._moving = self._feedback.start(work)

    async def _open_first(self) -> None:
        mirror, launch = self._mirrors.local, self._launch
        try:
            if mirror.problem:
                raise mirror.problem
            earlier = await mirror.environment.thread_to_reopen(launch.directory)
            # Text typed before anything was shown was not meant for an old thread.
            if earlier and not launch.agent and not self._composer.text:
                await self._view.open(ThreadRef(mirror, await mirror.environment.thread(earlier)))
            else:
                await self._view.open_new_task(mirror, launch.directory, launch.agent)
        except LinkCodeError as error:
            self._leave(Ending(f"linkcode: {error}", failed=True))
        self._ready()

    async def _replace(self, gone: ThreadRef) -> None:
        """A new task takes its place, and whatever was being typed."""
        thread = gone.thread
        agent = thread.agent if gone.agent else None
        try:
            await self._view.open_new_task(gone.mirror, thread.workspace, agent, keep_text=True)
        except LinkCodeError:
            await self._view.open_new_task(self._mirrors.local, "~", None, keep_text=True)
