"""Which thread a window shows when the user has not said: at launch, and when one goes away."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.launch import Ending
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.ui.routing import route
from linkcode_tui.ui.window import Feature, Window


class Navigation(Feature):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._moving: asyncio.Task[None] | None = None

    def link_updated(self, link: Link, changes: Changes | None, before: dict[str, Thread]) -> None:
        ref = self.window.current
        if ref is None and link is self.window.local:
            self._move(self._open_first())
        elif ref and ref.link is link and changes:
            is_gone = ref.id in changes.removed or (
                changes.sequence == 0 and ref.id not in link.threads
            )
            if is_gone:
                self._move(self._replace(ref))

    def thread_opened(self, ref: ThreadRef) -> None:
        async def warm_up() -> None:
            await ref.environment.start(ref.id)

        # The agent starts while the user types. Whatever goes wrong is told on sending.
        if ref.thread.is_draft and not ref.thread.needs_setup:
            self.window.start(warm_up(), quietly=True)

    def _move(self, work: Coroutine[Any, Any, None]) -> None:
        if self._moving and not self._moving.done():
            work.close()
        else:
            self._moving = self.window.start(work)

    async def _open_first(self) -> None:
        window, link, launch = self.window, self.window.local, self.window.app.launch
        try:
            if link.problem:
                raise link.problem
            earlier = await link.environment.thread_to_reopen(launch.directory)
            # Text typed before anything was shown was not meant for an old thread.
            if earlier and not launch.agent and not window.screen.composer.text:
                await window.open(ThreadRef(link, await link.environment.thread(earlier)))
            else:
                await window.new_draft(link, launch.directory, launch.agent)
        except LinkCodeError as error:
            window.app.exit(Ending(f"linkcode: {error}", failed=True))
        window.app.keyboard.route_with(lambda event: route(window, event))
        window.refresh()

    async def _replace(self, gone: ThreadRef) -> None:
        """A new task takes its place, and whatever was being typed."""
        window, thread = self.window, gone.thread
        agent = thread.agent if gone.agent else None
        try:
            await window.new_draft(gone.link, thread.workspace, agent, keep_text=True)
        except LinkCodeError:
            await window.new_draft(window.local, "~", None, keep_text=True)
