"""The list of threads, under New Task."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, NamedTuple

from rich.segment import Segment
from textual import events

from linkcode_tui.model.text import duration, visible
from linkcode_tui.ui.widgets.lines import Runs
from linkcode_tui.ui.widgets.painted import RIGHT_BUTTON, RowList

if TYPE_CHECKING:
    from linkcode_tui.client.mirror import ThreadRef
    from linkcode_tui.model.thread.pull_requests import PullRequest
    from linkcode_tui.ui.widgets.theme import Look


class Heading(NamedTuple):
    """An entry of the sidebar that is not a thread."""

    id: str
    label: str
    note: str = ""
    is_selectable: bool = False


NEW_TASK = Heading("new", "+ New Task", is_selectable=True)


def day_and_time(moment: float) -> str:
    """A moment to come, with no more than it takes to tell its day."""
    local = datetime.fromtimestamp(moment)
    days = (local.date() - date.today()).days
    if days <= 0:
        return f"{local:%H:%M}"
    return f"{local:%a %H:%M}" if days < 7 else f"{local:%b} {local.day}"


def pull_request_badge(pull: PullRequest | None, look: Look, *, brief: bool) -> list[Segment]:
    if pull is None:
        return []
    colour = {"open": look.good, "merged": look.keyword}.get(pull.state or "", look.muted)
    runs = [Segment(f"#{pull.number} {pull.state or ''}".strip(), colour)]
    if pull.checks and pull.ended_at is None:
        state = {"passing": "done", "failing": "failed", "pending": "starting"}[pull.checks]
        words = "" if brief else f" checks {pull.checks}"
        runs.append(Segment(f" {look.glyph(state)}{words}", look.style_of(state)))
    return runs


class Sidebar(RowList, can_focus=True):
    """Draws the entries that it is given, and reports clicks and drags on them."""

    def __init__(self) -> None:
        super().__init__("sidebar")
        self.entries: Sequence[Heading | ThreadRef] = (NEW_TASK,)
        self.new_key = ""
        self.show_machines = False
        self.on_choose: Callable[[], None] = lambda: None
        self.on_menu: Callable[[], None] = lambda: None
        self.on_drop: Callable[[ThreadRef, ThreadRef], None] = lambda dragged, target: None
        self._positions = {NEW_TASK.id: 0}
        self._pressed: tuple[Heading | ThreadRef, int] | None = None

    @property
    def count(self) -> int:
        return len(self.entries)

    @property
    def under_cursor(self) -> Heading | ThreadRef:
        return self.entries[self.cursor or 0]

    @property
    def highlighted(self) -> ThreadRef | None:
        return None if isinstance(entry := self.under_cursor, Heading) else entry

    def height_of(self, index: int) -> int:
        return 2 if index else 1

    def is_selectable(self, index: int) -> bool:
        return not isinstance(entry := self.entries[index], Heading) or entry.is_selectable

    def list_entries(self, entries: Sequence[Heading | ThreadRef]) -> None:
        """The cursor stays on its thread and, as far as the list allows, on its row."""
        kept, before = self.under_cursor.id, self.cursor or 0
        self.entries = entries
        self._positions = {entry.id: position for position, entry in enumerate(entries)}
        position = self._positions.get(kept, before)
        if self._top:
            self._top = max(0, self._top + position - before)
        self.move_to(position)

    def highlight(self, ref: ThreadRef | None) -> None:
        if (position := self._positions.get(ref.id if ref else "", 0)) != self.cursor:
            self.move_to(position)

    def step_off(self, ref: ThreadRef) -> None:
        """Move on from a thread that is about to be put away, rather than follow it there."""
        if self.under_cursor.id == ref.id:
            self.move(1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        index = self.index_at(event)
        self._pressed = None if index is None else (self.entries[index], event.button)

    def clicked(self, index: int) -> None:
        entry = self.entries[index]
        (pressed, button), self._pressed = self._pressed or (entry, 1), None
        if pressed.id != entry.id:
            if not isinstance(pressed, Heading) and not isinstance(entry, Heading):
                self.on_drop(pressed, entry)
        elif self.is_selectable(index):
            self.move_to(index)
            (self.on_menu if button == RIGHT_BUTTON else self.on_choose)()

    def entry(self, index: int) -> list[tuple[Runs, Runs]]:
        look, ref = self.look, self.entries[index]
        if ref is NEW_TASK:
            return [([Segment(NEW_TASK.label, look.accent)], [Segment(self.new_key, look.muted)])]
        if isinstance(ref, Heading):
            label = Segment(visible(ref.label), look.strong + look.muted)
            return [((), ()), ([label], [Segment(ref.note, look.muted)])]
        thread, state = ref.thread, ref.state
        title = look.strong if thread.unread else look.text
        is_faded = thread.settled or thread.snoozed_until or not ref.mirror.online
        on_trunk = thread.branch in (None, "main", "master")
        branch = (thread.branch or "").rpartition("/")[2] if thread.worktree else thread.branch
        # Entrants in a race have the same title, and nearly the same branch.
        where = [
            ref.workspace_name,
            ref.agent_label if on_trunk or thread.race_id else branch or "",
        ]
        overlap = [Segment("overlap", look.warning)] if thread.overlaps else []
        if self.show_machines:
            where.insert(0, ref.mirror.label)
        return [
            (
                [
                    Segment(look.glyph(state), look.style_of(state)),
                    Segment(f" {visible(thread.title)}", look.muted if is_faded else title),
                ],
                [self._badge(ref)],
            ),
            (
                [Segment(visible("  " + "  ".join(where)), look.muted)],
                pull_request_badge(thread.pull_request, look, brief=True) or overlap,
            ),
        ]

    def _badge(self, ref: ThreadRef) -> Segment:
        look, thread = self.look, ref.thread
        if not ref.mirror.online:
            return Segment("offline", look.warning)
        if thread.requests:
            return Segment("asks", look.warning)
        if thread.snoozed_until:
            return Segment(f"to {day_and_time(thread.snoozed_until)}", look.muted)
        if thread.turn_started_at and thread.in_turn:
            return Segment(duration(time.time() - thread.turn_started_at), look.accent)
        if ref.state == "failed":
            return Segment("failed", look.bad)
        if thread.unread:
            return Segment("new", look.good)
        # The pull request takes the place on the second row where an overlap is usually shown.
        if thread.overlaps and thread.pull_request:
            return Segment("overlap", look.warning)
        age = time.time() - thread.active_at
        return Segment("now" if age < 60 else duration(age), look.muted)
