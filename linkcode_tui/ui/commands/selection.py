"""Switching the model, effort and policy."""

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.errors import NeedsInterrupt
from linkcode_tui.model.thread.selection import Offer, Setting
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import thread_command
from linkcode_tui.ui.commands.starting import with_recovery
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.widgets.transcript.blocks import Plain

_SETTINGS: tuple[Setting, ...] = ("policy", "model", "effort")


def _nothing_offered(ref: ThreadRef) -> str | None:
    if ref.thread.read_only:
        return "This thread is read-only."
    if ref.agent and any(ref.agent.catalog.offers(setting) for setting in _SETTINGS):
        return None
    return f"{ref.agent_label} offers no choice of model, effort or mode."


def _entry(ref: ThreadRef, setting: Setting, offer: Offer) -> Entry[tuple[Setting, Offer]]:
    in_force = getattr(ref.thread.in_force, setting) == offer.id
    label = f"{setting.capitalize()}: {offer.label}"
    return Entry((setting, offer), label, offer.description, "in use" if in_force else "")


@thread_command(
    "thread.selection",
    "Model, effort and policy",
    "ctrl+l",
    needs="select",
    footer="Model and policy",
    unavailable=_nothing_offered,
)
async def choose(context: Context, ref: ThreadRef) -> None:
    assert ref.agent
    catalog = ref.agent.catalog
    entries = [_entry(ref, name, offer) for name in _SETTINGS for offer in catalog.offers(name)]
    start = next((entry.value for entry in entries if entry.note), None)
    payer = f" · paid by {ref.thread.account}" if ref.thread.account else ""
    dialog = Picker(context.dialogs, f"Model, effort and policy{payer}", entries, start)
    if chosen := await dialog.show():
        await with_recovery(context, ref, lambda: _select(context, ref, *chosen))


async def _select(context: Context, ref: ThreadRef, setting: Setting, offer: Offer) -> None:
    try:
        await ref.environment.select(ref.id, setting, offer.id)
    except NeedsInterrupt as refusal:
        labels = [f"Interrupt, and go on with {offer.label}", "Let the turn go on as it is"]
        dialog = ChoiceDialog(
            context.dialogs, "Interrupt to switch?", [Plain(refusal.message)], labels
        )
        if await dialog.show() == [0]:
            await ref.environment.interrupt_and_select(ref.id, setting, offer.id)
