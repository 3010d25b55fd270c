"""The list of threads, under New Task."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment

from linkcode_tui.model.text import duration, visible
from linkcode_tui.ui.lines import Runs
from linkcode_tui.ui.painted import RowList

if TYPE_CHECKING:
    from linkcode_tui.ui.link import ThreadRef


class Sidebar(RowList, can_focus=True):
    ENTRY_HEIGHT = 2

    def __init__(self) -> None:
        super().__init__("sidebar")
        self.threads: Sequence[ThreadRef] = ()
        self.new_key = ""
        self.show_machines = False
        self.on_choose: Callable[[], None] = lambda: None

    @property
    def count(self) -> int:
        return 1 + len(self.threads)

    @property
    def highlighted(self) -> ThreadRef | None:
        """None on New Task."""
        return self.threads[self.cursor - 1] if self.cursor else None

    def list_threads(self, threads: Sequence[ThreadRef]) -> None:
        """The cursor stays on its thread."""
        highlighted, self.threads = self.highlighted, threads
        self.move_to(self._position_of(highlighted) or self.cursor or 0)

    def highlight(self, ref: ThreadRef | None) -> None:
        self.move_to(self._position_of(ref))

    def _position_of(self, ref: ThreadRef | None) -> int:
        wanted = ref.id if ref else None
        return next((n for n, listed in enumerate(self.threads, 1) if listed.id == wanted), 0)

    def clicked(self, index: int) -> None:
        self.move_to(index)
        self.on_choose()

    def entry(self, index: int) -> list[tuple[Runs, Runs]]:
        look = self.look
        if index == 0:
            return [
                ([Segment("+ New Task", look.accent)], [Segment(self.new_key, look.muted)]),
                ((), ()),
            ]
        ref = self.threads[index - 1]
        thread, state = ref.thread, ref.state
        title = look.strong if thread.unread else look.text
        where = [ref.workspace_name, thread.branch or ref.agent_label]
        if self.show_machines:
            where.insert(0, ref.link.label)
        return [
            (
                [
                    Segment(look.glyph(state), look.style_of(state)),
                    Segment(f" {visible(thread.title)}", title if ref.link.online else look.muted),
                ],
                [self._badge(ref)],
            ),
            ([Segment(visible("  " + "  ".join(where)), look.muted)], ()),
        ]

    def _badge(self, ref: ThreadRef) -> Segment:
        look, thread = self.look, ref.thread
        if not ref.link.online:
            return Segment("offline", look.warning)
        if thread.requests:
            return Segment("asks", look.warning)
        if thread.turn_started_at and thread.in_turn:
            return Segment(duration(time.time() - thread.turn_started_at), look.accent)
        if ref.state == "failed":
            return Segment("failed", look.bad)
        if thread.unread:
            return Segment("new", look.good)
        age = time.time() - thread.active_at
        return Segment("now" if age < 60 else duration(age), look.muted)
