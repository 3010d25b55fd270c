"""The branch toolbar: where the open thread works, and how that stands."""

from rich.segment import Segment

from linkcode_tui.model.text import one_line, plural
from linkcode_tui.ui.controllers.notices import key_hint
from linkcode_tui.ui.lines import fit, width_of
from linkcode_tui.ui.mirror import ThreadRef
from linkcode_tui.ui.theme import Look
from linkcode_tui.ui.widgets.sidebar import pull_request_badge
from linkcode_tui.ui.window import Window

# The corners of the border, and the spaces around both labels.
EDGE_COLUMNS = 9


def _standing(ref: ThreadRef, look: Look) -> list[Segment]:
    if (standing := ref.thread.standing) is None:
        return []
    counts = {f"↑{standing.ahead}": standing.ahead, f"↓{standing.behind}": standing.behind}
    runs = [Segment(f" {text}", look.text) for text, count in counts.items() if count]
    if standing.changed:
        runs.append(Segment(f"  {plural(standing.changed, 'file')} changed", look.warning))
    pull = pull_request_badge(ref.thread.pull_request, look, brief=True)
    return [*runs, Segment("  ", look.text), *pull] if pull else runs


def toolbar(window: Window, width: int) -> tuple[list[Segment], list[Segment]]:
    """Its left and right ends. The place gives way first, then the keys, then the branch."""
    if (ref := window.current) is None:
        return [], []
    look, thread = window.app.look, ref.thread
    branch = Segment(one_line(thread.branch or ""), look.muted)
    if thread.wants_worktree:
        base = thread.base_branch or thread.branch or "HEAD"
        branch = Segment(one_line(f"new worktree from {base}"), look.accent)
    elif thread.standing and not thread.branch:
        branch = Segment("detached head", look.warning)
    standing = _standing(ref, look)
    is_offered = thread.branch or thread.wants_worktree
    keys = key_hint(window, "draft.mode", "Worktree") if is_offered else []
    if thread.standing:
        keys = [
            *key_hint(window, "review.open", "Review"),
            *key_hint(window, "branch.menu", "Branch"),
        ]
    keys = [Segment(keys[0].text.lstrip(), keys[0].style), *keys[1:]] if keys else []
    keys = Segment.adjust_line_length(keys, width_of(keys) - 1) if keys else []
    room = width - EDGE_COLUMNS - width_of(standing)
    if width_of([branch, *keys]) > room:
        keys = []
    place = ref.link.short(thread.workspace) + (" (worktree)" if thread.worktree else "")
    lead = [Segment(one_line(place) + "  " * bool(branch.text), look.muted)]
    if branch.text and width_of([*lead, branch, *keys]) > room:
        lead = []
    return [*fit([*lead, branch], room - width_of(keys)), *standing], keys
