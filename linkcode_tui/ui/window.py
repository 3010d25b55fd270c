"""Everything that loads behind the first paint, built once and wired together."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator

from linkcode_tui.client.mirror import Mirror, Mirrors, ThreadRef
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.commands.approvals import answer_requests
from linkcode_tui.ui.commands.catalog import ALL_COMMANDS
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.controllers.attention import Attention
from linkcode_tui.ui.controllers.base import Controller
from linkcode_tui.ui.controllers.chrome import Chrome
from linkcode_tui.ui.controllers.hints import KeyHints
from linkcode_tui.ui.controllers.navigation import Navigation
from linkcode_tui.ui.controllers.notices import Notices
from linkcode_tui.ui.controllers.preferences import Preferences
from linkcode_tui.ui.controllers.routing import Router
from linkcode_tui.ui.controllers.thread_list import ThreadList
from linkcode_tui.ui.controllers.transcript_controller import TranscriptController
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.startup import Ending, Launch
from linkcode_tui.ui.state.drafts import Drafts
from linkcode_tui.ui.state.feedback import WARNING_SECONDS, Feedback
from linkcode_tui.ui.state.keymap import Keymap
from linkcode_tui.ui.state.listing import Listing
from linkcode_tui.ui.state.outbox import Outbox
from linkcode_tui.ui.state.view import View
from linkcode_tui.ui.terminal.app import TerminalApp
from linkcode_tui.ui.terminal.handover import Terminal
from linkcode_tui.ui.terminal.keyboard import Keyboard
from linkcode_tui.ui.widgets.main_screen import MainScreen

LEAVING_SECONDS = 2


class Window:
    """Builds the state and the controllers, gives each what it needs, and tells them of changes.

    Only the app knows this class.
    """

    def __init__(
        self,
        app: TerminalApp[Ending],
        screen: MainScreen,
        keyboard: Keyboard,
        launch: Launch,
        use_theme: Callable[[str, bool], None],
    ) -> None:
        self._app = app
        self._reported_at: dict[object, float] = {}
        changed = self._refresh
        mirrors = Mirrors(launch.machine, self._mirror_updated)
        feedback = Feedback(app, keyboard, launch.machine.paths.log_file, changed)
        drafts = Drafts(screen.composer, feedback)
        outbox = Outbox(drafts, feedback, changed)
        view = View(screen, drafts, outbox, feedback, self._thread_opened, changed)
        listing = Listing(screen.sidebar, mirrors, view)
        keymap = Keymap(ALL_COMMANDS)
        dialogs = DialogStack(app, keyboard, feedback, changed)
        terminal = Terminal(app)
        self.context = Context(
            launch=launch,
            mirrors=mirrors,
            view=view,
            panes=screen,
            listing=listing,
            drafts=drafts,
            outbox=outbox,
            keymap=keymap,
            dialogs=dialogs,
            feedback=feedback,
            terminal=terminal,
        )
        router = dialogs.behind = Router(self.context, changed)
        hints = KeyHints(keymap, router.is_available)

        def take_keys() -> None:
            keyboard.route_with(router.route)
            changed()

        def offer_requests(ref: ThreadRef) -> None:
            feedback.start(answer_requests(self.context, ref, unasked=True))

        self._controllers: list[Controller] = [
            Preferences(launch, mirrors, view, keymap, feedback, use_theme),
            Navigation(launch, mirrors, view, screen.composer, feedback, terminal.leave, take_keys),
            TranscriptController(screen, view, keymap, feedback, lambda: app.app_focus),
            Attention(app, mirrors, view, drafts, offer_requests),
            ThreadList(screen, mirrors, view, listing, keymap),
            Notices(screen, mirrors, view, outbox, feedback, dialogs, keymap, hints),
            Chrome(screen, mirrors, view, listing, dialogs, hints, launch.is_demo, changed),
        ]

    def begin(self) -> asyncio.Task[None]:
        return self.context.mirrors.begin()

    async def end(self) -> None:
        self._controllers = []
        outbox, feedback = self.context.outbox, self.context.feedback
        await outbox.settled(timeout_s=LEAVING_SECONDS)
        await outbox.give_up()
        await asyncio.wait([feedback.start(self.context.drafts.save())], timeout=LEAVING_SECONDS)
        await asyncio.gather(feedback.end(), self.context.mirrors.end())

    def _mirror_updated(
        self, mirror: Mirror, changes: Changes | None, before: dict[str, Thread]
    ) -> None:
        for part in (self.context.drafts, self.context.outbox):
            with self._containing_failure(part):
                part.mirror_updated(mirror, changes)
        for controller in self._controllers:
            with self._containing_failure(controller):
                controller.mirror_updated(mirror, changes, before)
        if changes is None or changes.threads or changes.removed or changes.overview:
            self._refresh()

    def _thread_opened(self, ref: ThreadRef) -> None:
        for controller in self._controllers:
            with self._containing_failure(controller):
                controller.thread_opened(ref)

    def _refresh(self) -> None:
        if not self._app.is_running:
            return
        with self._containing_failure(self.context.dialogs):
            self.context.dialogs.follow()
        for controller in self._controllers:
            with self._containing_failure(controller):
                controller.refresh()

    @contextlib.contextmanager
    def _containing_failure(self, part: object) -> Iterator[None]:
        """A bug in one part stops neither the other parts nor the mirror that brought the news."""
        try:
            yield
        except Exception as error:
            # It may fail again with every frame, which would flood the log.
            now = time.monotonic()
            if now - self._reported_at.get(part, float("-inf")) > WARNING_SECONDS:
                self._reported_at[part] = now
                self.context.feedback.report_bug(error)
