"""What a window is showing, and the one door between its widgets and the environments."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any

from textual.notifications import SeverityLevel

from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.settings import Settings
from linkcode_tui.model.text import visible
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.controllers.drafts import Drafts
from linkcode_tui.ui.controllers.listing import Listing
from linkcode_tui.ui.controllers.outbox import Outbox
from linkcode_tui.ui.keymap import Keymap
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.wire.jobs import BackgroundJobs

if TYPE_CHECKING:
    from linkcode_tui.ui.app import LinkCodeApp

LEAVING_SECONDS = 2

log = logging.getLogger(__name__)


class Feature:
    """A part of the window that reacts to what happens in it."""

    def __init__(self, window: Window) -> None:
        self.window = window

    def link_updated(self, link: Link, changes: Changes | None, before: dict[str, Thread]) -> None:
        """`changes` is None if the link dropped."""

    def thread_opened(self, ref: ThreadRef) -> None: ...

    def refresh(self) -> None:
        """Something changed that is not in the links, such as the focus or the time."""


class Window:
    def __init__(self, app: LinkCodeApp) -> None:
        self.app = app
        self.screen = app.main
        self.local = Link("", app.launch.machine, self.link_updated)
        self.links = {"": self.local}
        self.current: ThreadRef | None = None
        self.task: Task | None = None
        """The open thread's task whose conversation is shown in place of the thread's."""
        self.progress = ""
        self.keymap = Keymap()
        self.listing = Listing()
        self.drafts = Drafts(self)
        self.outbox = Outbox(self)
        self.features: list[Feature] = []
        self._tasks = BackgroundJobs()

    def begin(self) -> asyncio.Task[None]:
        return self._tasks.start(self.local.keep_up())

    async def end(self) -> None:
        self.features = []
        await self.outbox.settled(timeout_s=LEAVING_SECONDS)
        await self.outbox.give_up()
        await asyncio.wait([self.start(self.drafts.save())], timeout=LEAVING_SECONDS)
        self._tasks.cancel()
        await self._tasks.wait()

    @property
    def settings(self) -> Settings:
        return self.local.overview.settings

    @property
    def target(self) -> ThreadRef | None:
        """The thread that commands act on: under the sidebar's cursor, or else the open one."""
        sidebar = self.screen.sidebar
        return sidebar.highlighted if self.screen.focused is sidebar else self.current

    @property
    def has_dialog(self) -> bool:
        return len(self.app.screen_stack) > 1

    def threads(
        self, keep: Callable[[Thread], object] = lambda thread: True, *, only_live: bool = False
    ) -> list[ThreadRef]:
        """Listed threads of every environment, newest first: an order that work never changes."""
        refs = [
            (thread.created_at, ThreadRef(link, thread))
            for link in self.links.values()
            for thread in (link.live if only_live else link.threads).values()
            if not thread.is_draft and keep(thread)
        ]
        return [ref for _, ref in sorted(refs, key=lambda pair: -pair[0])]

    def list_threads(self) -> None:
        in_use = {ref.id for ref in (self.current, self.target) if ref}
        grouped = self.settings.group_by_workspace
        entries = self.listing.entries(self.threads(), in_use, grouped=grouped)
        self.screen.sidebar.list_entries(entries)

    async def open(self, ref: ThreadRef, *, keep_text: bool = False) -> None:
        """`keep_text` moves the composer's text along, instead of leaving it with its thread."""
        left, self.current, self.task = self.current, ref, None
        loaded = self.drafts.switch_to(ref, keep_text=keep_text)
        for feature in self.features:
            feature.thread_opened(ref)
        self.refresh()
        if left and left.id != ref.id and left.thread.is_draft:
            self.start(self._discard(left), quietly=True)
        await loaded
        self.refresh()

    def show_task(self, task: Task | None) -> None:
        self.task = task
        if self.current:
            for feature in self.features:
                feature.thread_opened(self.current)
        self.refresh()

    def show_progress(self, text: str) -> None:
        self.progress = text
        self.refresh()

    async def new_draft(
        self, link: Link, directory: str, agent: str | None, *, keep_text: bool = False
    ) -> None:
        like = self.current.id if self.current and self.current.link is link else None
        thread = await link.environment.create_draft(directory, agent, like)
        await self.open(ThreadRef(link, thread), keep_text=keep_text)

    async def _discard(self, draft: ThreadRef) -> None:
        await self.outbox.settled(draft)
        if (await draft.environment.thread(draft.id)).is_draft:
            await draft.environment.close(draft.id)

    async def catch_up(self) -> None:
        """Wait until the mirrors show what was just done, though not long for a slow link."""
        links = [link for link in self.links.values() if link.online]
        waits = [self.start(link.catch_up(), quietly=True) for link in links]
        if waits:
            await asyncio.wait(waits, timeout=0.4)

    def link_updated(self, link: Link, changes: Changes | None, before: dict[str, Thread]) -> None:
        self.drafts.link_updated(link, changes)
        self.outbox.link_updated(link, changes)
        for feature in self.features:
            feature.link_updated(link, changes, before)
        if changes is None or changes.threads or changes.removed or changes.overview:
            self.refresh()

    def refresh(self) -> None:
        if self.app.is_running:
            for feature in self.features:
                feature.refresh()

    def start(
        self, work: Coroutine[Any, Any, object], *, quietly: bool = False
    ) -> asyncio.Task[Any]:
        """Run something without waiting for it. A failure is shown unless `quietly` is set."""
        task = self._tasks.start(self._reporting(work, quietly))
        task.add_done_callback(lambda _: work.close())  # in case it never began
        return task

    async def _reporting(self, work: Awaitable[object], quietly: bool) -> None:
        try:
            await work
        except LinkCodeError as error:
            if not quietly:
                self.warn(str(error))
        except Exception as error:
            log.exception("A command failed")
            self.warn(
                f"Something went wrong: {error!r}. See {self.app.launch.machine.paths.log_file}."
            )

    def say(self, text: str) -> None:
        self._toast(text, "information", 3)

    def warn(self, text: str) -> None:
        self._toast(text, "error", 10)

    def _toast(self, text: str, severity: SeverityLevel, seconds: int) -> None:
        self.app.clear_notifications()  # one at a time, so that they never bury the screen
        self.app.notify(visible(text), markup=False, severity=severity, timeout=seconds)
