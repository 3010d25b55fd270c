"""Switching the model, effort and policy."""

from linkcode_tui.model.selection import Offer, Setting
from linkcode_tui.ui.commands.starting import with_recovery
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.keymap import thread_command
from linkcode_tui.ui.link import ThreadRef
from linkcode_tui.ui.window import Window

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
async def choose(window: Window, ref: ThreadRef) -> None:
    assert ref.agent
    catalog = ref.agent.catalog
    entries = [_entry(ref, name, offer) for name in _SETTINGS for offer in catalog.offers(name)]
    start = next((entry.value for entry in entries if entry.note), None)
    if chosen := await Picker(window, "Model, effort and policy", entries, start).show():
        setting, offer = chosen
        await with_recovery(window, ref, lambda: ref.environment.select(ref.id, setting, offer.id))
