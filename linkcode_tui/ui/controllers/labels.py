"""The labels under the composer: the agent and its settings, who pays, and what was used."""

from rich.segment import Segment

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.text import one_line
from linkcode_tui.model.thread.selection import Setting
from linkcode_tui.ui.widgets.lines import width_of
from linkcode_tui.ui.widgets.theme import Look

# What is left out, try after try, until the rest fits. The policy always stays. The cost goes
# before the payer, since a subscriber who saw it alone would take it for a bill.
_LEFT_OUT = (
    (),
    ("cost",),
    ("cost", "payer"),
    ("cost", "payer", "agent"),
    ("cost", "payer", "agent", "model"),
    ("cost", "payer", "agent", "model", "effort"),
    ("cost", "payer", "agent", "model", "effort", "context"),
)


def spaced(parts: list[Segment], look: Look) -> list[Segment]:
    """The parts that have text, made safe to show, with a gap between them."""
    gap = Segment("  ", look.text)
    shown = [Segment(one_line(part.text), part.style) for part in parts if part.text]
    return [run for part in shown for run in (gap, part)][1:]


def selection_labels(ref: ThreadRef, look: Look, room: int) -> tuple[list[Segment], list[Segment]]:
    """The left and the right end of the border."""
    thread, usage = ref.thread, ref.thread.usage
    is_loose = thread.in_force.policy == "bypass"
    settings = {
        "agent": Segment(ref.agent_label, look.muted),
        "model": Segment(_label(ref, "model"), look.muted),
        "effort": Segment(_label(ref, "effort"), look.muted),
        "policy": Segment(_label(ref, "policy"), look.bad if is_loose else look.text),
    }
    spending = {"payer": Segment(thread.account or "", look.muted)}
    if usage.context_tokens is not None and usage.context_limit and not thread.is_draft:
        share = usage.context_tokens / usage.context_limit
        style = look.warning if share > 0.8 else look.muted
        spending["context"] = Segment(f"context {share:.0%}", style)
    if usage.cost_usd:
        spending["cost"] = Segment(f"${max(usage.cost_usd, 0.01):.2f}", look.muted)
    for left_out in _LEFT_OUT:
        left = spaced([part for name, part in settings.items() if name not in left_out], look)
        right = spaced([part for name, part in spending.items() if name not in left_out], look)
        if width_of(left) + width_of(right) <= room:
            break
    return left, right


def _label(ref: ThreadRef, setting: Setting) -> str:
    value = getattr(ref.thread.in_force, setting)
    return ref.agent.catalog.label(setting, value) if value and ref.agent else value or ""
