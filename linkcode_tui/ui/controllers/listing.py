"""Which threads the sidebar lists, and under which heading."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from linkcode_tui.model.conversation.search import fold
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.ui.widgets.sidebar import NEW_TASK, Heading

SETTLED = "settled"


def in_pin_order(refs: list[ThreadRef]) -> list[ThreadRef]:
    pinned = (ref for ref in refs if ref.thread.pin_rank is not None)
    return sorted(pinned, key=lambda ref: (ref.thread.pin_rank, ref.id))


def _is_put_away(thread: Thread) -> bool:
    """A thread that needs the user is never out of sight."""
    return thread.settled and not thread.requests


def _by_workspace(refs: list[ThreadRef]) -> Iterator[Heading | ThreadRef]:
    """Checkouts of one repository are one group, whichever machine they are on."""
    projects: dict[tuple[Link, str], str] = {}
    groups: dict[str, list[ThreadRef]] = {}
    for ref in refs:
        if (place := (ref.link, ref.thread.workspace)) not in projects:
            workspace = ref.link.workspace(ref.thread.workspace)
            remote = workspace.remote if workspace else None
            projects[place] = remote or f"{ref.link.name}:{ref.thread.workspace}"
        groups.setdefault(projects[place], []).append(ref)
    for project in sorted(groups, key=lambda key: (groups[key][-1].workspace_name.casefold(), key)):
        yield Heading(project, groups[project][-1].workspace_name)
        yield from groups[project]


@dataclass
class Listing:
    filter: str = ""
    is_typing: bool = False
    shows_settled: bool = False

    def is_affected_by(self, changes: Changes, before: dict[str, Thread]) -> bool:
        def placing(thread: Thread | None) -> object:
            if thread is None or thread.is_draft:
                return None
            searched = self.filter and (thread.title, thread.branch, thread.pull_request)
            return thread.pin_rank, _is_put_away(thread), thread.workspace, searched

        if changes.sequence == 0 or changes.removed or changes.overview:
            return True
        return any(placing(thread) != placing(before.get(thread.id)) for thread in changes.threads)

    def entries(
        self, refs: list[ThreadRef], in_use: set[str], *, grouped: bool
    ) -> list[Heading | ThreadRef]:
        """A thread that is `in_use` stays listed when it settles, so that no row is pulled away."""
        refs = self._matching(refs)
        pinned = in_pin_order(refs)
        settled = [ref for ref in refs if _is_put_away(ref.thread)]
        placed = {ref.id for ref in itertools.chain(pinned, settled)}
        active = [ref for ref in refs if ref.id not in placed]
        entries: list[Heading | ThreadRef] = [NEW_TASK]
        if pinned:
            entries += [Heading("pinned", "Pinned"), *pinned]
        if active:
            entries += _by_workspace(active) if grouped else [Heading("active", "Active"), *active]
        if settled:
            is_open = self.shows_settled or bool(self.filter)
            note = "" if self.filter else "hide" if is_open else "show"
            entries.append(Heading(SETTLED, f"Settled ({len(settled):,})", note, not self.filter))
            settled.sort(key=lambda ref: -ref.thread.active_at)
            entries += (ref for ref in settled if is_open or ref.id in in_use)
        if self.filter and not refs:
            entries.append(Heading("nothing", "No thread matches"))
        return entries

    def _matching(self, refs: list[ThreadRef]) -> list[ThreadRef]:
        if not (words := fold(self.filter).split()):
            return refs
        names: dict[tuple[Link, str, str], str] = {}

        def matches(ref: ThreadRef) -> bool:
            thread = ref.thread
            if (key := (ref.link, thread.workspace, thread.agent)) not in names:
                names[key] = f"{ref.link.name} {ref.workspace_name} {ref.agent_label}"
            pull = f"#{thread.pull_request.number}" if thread.pull_request else ""
            text = fold(f"{thread.title} {thread.branch or ''} {pull} {names[key]}")
            return all(word in text for word in words)

        return list(filter(matches, refs))
