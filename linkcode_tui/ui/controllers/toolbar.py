"""The branch toolbar: where the open thread works, and how that stands."""

from rich.segment import Segment

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.text import one_line, plural
from linkcode_tui.ui.controllers.hints import KeyHints
from linkcode_tui.ui.widgets.lines import fit, width_of
from linkcode_tui.ui.widgets.sidebar import pull_request_badge
from linkcode_tui.ui.widgets.theme import Look

# The corners of the border, and the spaces around both labels.
EDGE_COLUMNS = 9


def _git_status(ref: ThreadRef, look: Look) -> list[Segment]:
    if (standing := ref.thread.standing) is None:
        return []
    counts = {f"↑{standing.ahead}": standing.ahead, f"↓{standing.behind}": standing.behind}
    runs = [Segment(f" {text}", look.text) for text, count in counts.items() if count]
    if standing.changed:
        runs.append(Segment(f"  {plural(standing.changed, 'file')} changed", look.warning))
    pull = pull_request_badge(ref.thread.pull_request, look, brief=True)
    return [*runs, Segment("  ", look.text), *pull] if pull else runs


def toolbar(
    ref: ThreadRef | None, hints: KeyHints, look: Look, width: int
) -> tuple[list[Segment], list[Segment]]:
    """Its left and right ends. The place gives way first, then the keys, then the branch."""
    if ref is None:
        return [], []
    thread = ref.thread
    branch = Segment(one_line(thread.branch or ""), look.muted)
    if thread.wants_worktree:
        base = thread.base_branch or thread.branch or "HEAD"
        branch = Segment(one_line(f"new worktree from {base}"), look.accent)
    elif thread.standing and not thread.branch:
        branch = Segment("detached head", look.warning)
    standing = _git_status(ref, look)
    is_offered = thread.branch or thread.wants_worktree
    keys = hints.of("draft.mode", "Worktree", look) if is_offered else []
    if thread.standing:
        keys = hints.of("review.open", "Review", look)
        if not thread.rewinds:  # After a rewind, its notice names this key as the way to undo it.
            keys += hints.of("branch.menu", "Branch", look)
    if keys:  # The border adds its own space at each end.
        keys[0] = Segment(keys[0].text.lstrip(), keys[0].style)
        keys[-1] = Segment(keys[-1].text.rstrip(), keys[-1].style)
    room = width - EDGE_COLUMNS - width_of(standing)
    if width_of([branch, *keys]) > room:
        keys = []
    place = ref.mirror.short(thread.workspace) + (" (worktree)" if thread.worktree else "")
    lead = [Segment(one_line(place) + ("  " if branch.text else ""), look.muted)]
    if branch.text and width_of([*lead, branch, *keys]) > room:
        lead = []
    return [*fit([*lead, branch], room - width_of(keys)), *standing], keys
