"""Which threads the sidebar lists, and under which heading."""

import collections
from collections.abc import Callable, Iterator
from typing import NamedTuple

from linkcode_tui.client.mirror import Mirror, Mirrors, ThreadRef
from linkcode_tui.model.conversation.search import fold
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.state.view import View
from linkcode_tui.ui.widgets.sidebar import NEW_TASK, Heading, Sidebar, day_and_time


class Shelf(NamedTuple):
    """A folded section at the end of the sidebar, for threads that are put away."""

    id: str
    label: str
    holds: Callable[[Thread], bool]
    order: Callable[[Thread], float]
    folded_note: Callable[[Thread], str] = lambda first: "show"
    """What its heading says while it is folded, given its first thread."""


SETTLED = Shelf("settled", "Settled", lambda it: it.settled, lambda it: -it.active_at)
SNOOZED = Shelf(
    "snoozed",
    "Snoozed",
    holds=lambda it: it.snoozed_until is not None,
    order=lambda it: it.snoozed_until or 0,
    folded_note=lambda first: f"to {day_and_time(first.snoozed_until or 0)}",
)
SHELVES = (SNOOZED, SETTLED)


def in_pin_order(refs: list[ThreadRef]) -> list[ThreadRef]:
    pinned = (ref for ref in refs if ref.thread.pin_rank is not None)
    return sorted(pinned, key=lambda ref: (ref.thread.pin_rank, ref.id))


def shelf_of(thread: Thread) -> Shelf | None:
    """A thread that needs the user is never out of sight."""
    if not thread.requests:
        for shelf in SHELVES:
            if shelf.holds(thread):
                return shelf
    return None


def _by_workspace(refs: list[ThreadRef]) -> Iterator[Heading | ThreadRef]:
    """Checkouts of one repository are one group, whichever machine they are on."""
    projects: dict[tuple[Mirror, str], str] = {}
    groups: dict[str, list[ThreadRef]] = {}
    for ref in refs:
        if (place := (ref.mirror, ref.thread.workspace)) not in projects:
            workspace = ref.mirror.workspace(ref.thread.workspace)
            remote = workspace.remote if workspace else None
            projects[place] = remote or f"{ref.mirror.name}:{ref.thread.workspace}"
        groups.setdefault(projects[place], []).append(ref)
    for project in sorted(groups, key=lambda key: (groups[key][-1].workspace_name.casefold(), key)):
        yield Heading(project, groups[project][-1].workspace_name)
        yield from groups[project]


class Listing:
    """The sidebar's filter and folds, and the entries that follow from them."""

    def __init__(self, sidebar: Sidebar, mirrors: Mirrors, view: View) -> None:
        self.filter = ""
        self.is_typing = False
        """Keys go to the filter."""
        self._unfolded: set[str] = set()
        self._sidebar = sidebar
        self._mirrors = mirrors
        self._view = view

    def toggle_shelf(self, shelf_id: str) -> None:
        self._unfolded ^= {shelf_id}
        self.relist()

    def relist(self) -> None:
        self._sidebar.list_entries(self._entries())

    def is_affected_by(self, changes: Changes, before: dict[str, Thread]) -> bool:
        def placing(thread: Thread | None) -> object:
            if thread is None or thread.is_draft:
                return None
            searched = self.filter and (thread.title, thread.branch, thread.pull_request)
            shelved = (shelf.id, shelf.order(thread)) if (shelf := shelf_of(thread)) else None
            return thread.pin_rank, shelved, thread.workspace, searched

        if changes.sequence == 0 or changes.removed or changes.overview:
            return True
        return any(placing(thread) != placing(before.get(thread.id)) for thread in changes.threads)

    def _entries(self) -> list[Heading | ThreadRef]:
        refs = self._matching(self._mirrors.threads())
        sections: dict[Shelf | None, list[ThreadRef]] = collections.defaultdict(list)
        for ref in refs:
            sections[shelf_of(ref.thread)].append(ref)
        entries: list[Heading | ThreadRef] = [NEW_TASK]
        if pinned := in_pin_order(sections[None]):
            entries += [Heading("pinned", "Pinned"), *pinned]
        active = [ref for ref in sections[None] if ref.thread.pin_rank is None]
        if self._mirrors.settings.group_by_workspace:
            entries += _by_workspace(active)
        elif active:
            entries += [Heading("active", "Active"), *active]
        for shelf in SHELVES:
            if sections[shelf]:
                entries += self._shelved(shelf, sections[shelf])
        if self.filter and not refs:
            entries.append(Heading("nothing", "No thread matches"))
        return entries

    def _shelved(self, shelf: Shelf, refs: list[ThreadRef]) -> list[Heading | ThreadRef]:
        label = f"{shelf.label} ({len(refs):,})"
        refs.sort(key=lambda ref: shelf.order(ref.thread))
        if self.filter:
            heading = Heading(shelf.id, label)
        elif shelf.id in self._unfolded:
            heading = Heading(shelf.id, label, "hide", is_selectable=True)
        else:
            heading = Heading(
                shelf.id, label, shelf.folded_note(refs[0].thread), is_selectable=True
            )
            # The open and the highlighted thread stay listed, so that no row is pulled away.
            in_use = {ref.id for ref in (self._view.current, self._view.target) if ref}
            refs = [ref for ref in refs if ref.id in in_use]
        return [heading, *refs]

    def _matching(self, refs: list[ThreadRef]) -> list[ThreadRef]:
        if not (words := fold(self.filter).split()):
            return refs
        names: dict[tuple[Mirror, str, str], str] = {}

        def matches(ref: ThreadRef) -> bool:
            thread = ref.thread
            if (key := (ref.mirror, thread.workspace, thread.agent)) not in names:
                names[key] = f"{ref.mirror.name} {ref.workspace_name} {ref.agent_label}"
            pull = f"#{thread.pull_request.number}" if thread.pull_request else ""
            text = fold(f"{thread.title} {thread.branch or ''} {pull} {names[key]}")
            return all(word in text for word in words)

        return list(filter(matches, refs))
