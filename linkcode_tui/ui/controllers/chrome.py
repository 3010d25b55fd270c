"""The header, the labels in the borders, and the footer."""

import time
from collections.abc import Callable

from rich.segment import Segment
from textual.content import Content
from textual.strip import Strip
from textual.timer import Timer

from linkcode_tui.client.mirror import Mirrors
from linkcode_tui.model.conversation.items import ToolCall
from linkcode_tui.model.text import duration, plural, visible
from linkcode_tui.ui.commands.registry import COMMANDS, Command
from linkcode_tui.ui.commands.threads import has_only_subtasks
from linkcode_tui.ui.controllers.base import Controller
from linkcode_tui.ui.controllers.hints import KeyHints
from linkcode_tui.ui.controllers.labels import selection_labels, spaced
from linkcode_tui.ui.controllers.toolbar import EDGE_COLUMNS, toolbar
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.state.listing import Listing
from linkcode_tui.ui.state.view import View
from linkcode_tui.ui.widgets.edges import edge
from linkcode_tui.ui.widgets.lines import spread, width_of
from linkcode_tui.ui.widgets.main_screen import MainScreen
from linkcode_tui.ui.widgets.painted import Bar
from linkcode_tui.ui.widgets.sidebar import pull_request_badge
from linkcode_tui.ui.widgets.theme import Look

_ALWAYS_IN_FOOTER = ("palette.open", "app.help")


class Chrome(Controller):
    """Fills the bars around the panes, and keeps their clocks ticking."""

    def __init__(
        self,
        screen: MainScreen,
        mirrors: Mirrors,
        view: View,
        listing: Listing,
        dialogs: DialogStack,
        hints: KeyHints,
        is_demo: bool,
        changed: Callable[[], None],
    ) -> None:
        self._screen = screen
        self._mirrors = mirrors
        self._view = view
        self._listing = listing
        self._dialogs = dialogs
        self._hints = hints
        self._is_demo = is_demo
        self._changed = changed
        self._bars = list(screen.query(Bar))
        self._timer: Timer | None = None
        self._period = 0
        self._waiting = 0
        screen.header.content = self._header
        screen.pane_top.content = self._pane_top
        screen.pane_bottom.content = self._pane_bottom
        screen.composer_top.content = self._composer_top
        screen.composer_bottom.content = self._composer_bottom
        screen.footer.content = self._footer
        screen.on_focus_change = self._changed

    @property
    def _look(self) -> Look:
        return self._screen.look

    def refresh(self) -> None:
        screen = self._screen
        live = self._mirrors.threads(only_live=True)
        self._waiting = sum(bool(ref.thread.requests) for ref in live if ref.mirror.online)
        if screen.composer.placeholder != (hint := Content(self._placeholder())):
            screen.composer.placeholder = hint
        for bar in self._bars:
            bar.redraw()
        # Clocks tick once a second while something runs; otherwise only ages move.
        period = 1 if any(ref.thread.status == "running" for ref in live) else 60
        if period != self._period:
            if self._timer:
                self._timer.stop()
            self._period, self._timer = period, screen.set_interval(period, self._changed)

    def _placeholder(self) -> str:
        if (ref := self._view.current) is None:
            return ""
        if ref.thread.is_draft:
            return f"Describe a task for {visible(ref.agent_label)}"
        if ref.thread.read_only:
            return "Read-only"
        if ref.thread.in_turn:
            return "Queue a message"
        return "Send a message to resume" if ref.thread.status == "stopped" else "Reply"

    def _status(self) -> list[Segment]:
        if (ref := self._view.current) is None:
            return []
        look, thread, state = self._look, ref.thread, ref.state
        if not ref.mirror.online:
            return [Segment("Offline", look.warning)]
        if thread.is_draft:
            return []
        words = thread.status.replace("_", " ").capitalize()
        if thread.status == "running" and thread.turn_started_at:
            words += f" {duration(time.time() - thread.turn_started_at)}"
        elif thread.background_tasks:
            words += f", {plural(thread.background_tasks, 'background task')}"
        colour = look.warning if thread.requests else look.style_of(state)
        return [Segment(look.glyph(state), look.style_of(state)), Segment(f" {words}", colour)]

    def _title(self) -> Segment:
        ref = self._view.current
        return Segment(visible(ref.thread.title or "New task") if ref else "", self._look.strong)

    def _header(self, width: int) -> list[Strip]:
        look, is_wide = self._look, self._screen.is_wide
        mirror = self._view.current.mirror if self._view.current else self._mirrors.local
        blank = Segment(" ", look.text)
        left = [Segment("LinkCode", look.strong)]
        if not is_wide:
            left = [*status, blank, blank] if (status := self._status()) else []
            left.append(self._title())
        host = (
            f"{mirror.greeting.user}@{mirror.label}"
            if is_wide and mirror.greeting
            else mirror.label
        )
        offline = [found.label for found in self._mirrors if found.problem]
        waiting = f"! {self._waiting} waiting ({self._hints.label('request.next')})"
        right = [
            Segment("Demo: scripted model" if self._is_demo else "", look.warning),
            Segment(f"{', '.join(offline)} offline" if offline else "", look.warning),
            Segment(waiting if self._waiting else "", look.urgent),
            Segment("" if mirror.problem else host, look.muted),
        ]
        pull = [] if is_wide else self._pull_request()
        return [spread([blank, *left], [*pull, *spaced(right, look), blank], width, blank)]

    def _pane_top(self, width: int) -> list[Strip]:
        title = [self._title()] if self._view.current else []
        pane, right = self._screen.transcript, [*self._pull_request(), *self._status()]
        return edge(pane, self._look, width, top=True, left=title, right=right)

    def _pull_request(self) -> list[Segment]:
        pull = self._view.current.thread.pull_request if self._view.current else None
        badge = pull_request_badge(pull, self._look, brief=not self._screen.is_wide)
        return [*badge, Segment("  ", self._look.text)] if badge else []

    def _pane_bottom(self, width: int) -> list[Strip]:
        left, right = toolbar(self._view.current, self._hints, self._look, width)
        return edge(self._screen.transcript, self._look, width, top=False, left=left, right=right)

    def _composer_top(self, width: int) -> list[Strip]:
        left, right = [Segment("Message", self._look.text)], list[Segment]()
        if not self._screen.is_wide:
            left, right = toolbar(self._view.current, self._hints, self._look, width)
        return edge(self._screen.composer, self._look, width, top=True, left=left, right=right)

    def _composer_bottom(self, width: int) -> list[Strip]:
        look, ref = self._look, self._view.current
        left, right = selection_labels(ref, look, width - EDGE_COLUMNS) if ref else ([], [])
        return edge(self._screen.composer, look, width, top=False, left=left, right=right)

    def _footer(self, width: int) -> list[Strip]:
        if self._dialogs.is_open:
            return []
        scope, look = self._screen.focused_pane, self._look
        if self._listing.is_typing:
            return [Strip([Segment(" Type to filter  enter Done  esc Clear", look.muted)])]
        right = [
            run for id in _ALWAYS_IN_FOOTER for run in self._hints.of(id, COMMANDS[id].footer, look)
        ]
        offered = [
            found
            for found in COMMANDS.values()
            if found.footer and found.id not in _ALWAYS_IN_FOOTER
            if found.scope == scope or (found.scope, scope) == ("anywhere", "composer")
        ]
        left: list[Segment] = []
        for found in offered:
            hint = self._footer_hint(found)
            if width_of([*left, *hint, *right]) < width:
                left += hint
        return [spread(left, right, width, Segment(" ", self._look.text))]

    def _footer_hint(self, command: Command) -> list[Segment]:
        if command.id != "turn.escape":
            return self._hints.of(command.id, command.footer, self._look)
        if self._view.subtask:
            return self._hints.of(command.id, "Back", self._look)
        if (ref := self._view.current) and has_only_subtasks(ref) and not self._shows_a_shell():
            return []
        return self._hints.of(command.id, command.footer, self._look, presses=2)

    def _shows_a_shell(self) -> bool:
        """Between turns, an interrupt ends the user's own commands and nothing of the agent's."""
        document = self._screen.transcript.document
        items = document.items.values() if document else ()
        return any(
            isinstance(it, ToolCall) and it.by_user and it.status == "running" for it in items
        )
