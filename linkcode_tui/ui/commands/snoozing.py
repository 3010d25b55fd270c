"""Hiding a thread until a time."""

import time

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.snoozing import moment_from
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import thread_command
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.picker import Entry, Picker, matching
from linkcode_tui.ui.widgets.sidebar import day_and_time

_USUAL = {
    "20m": "For 20 minutes",
    "1h": "For 1 hour",
    "3h": "For 3 hours",
    "tomorrow": "Until tomorrow morning",
    "7d": "For a week",
}


def _entry(when: str, label: str) -> Entry[str]:
    return Entry(when, label, note=day_and_time(moment_from(when, time.time())))


class _TimePicker(Picker[str]):
    """Lists the usual times, and takes any other that is typed."""

    def __init__(self, stack: DialogStack) -> None:
        super().__init__(stack, "Snooze", [_entry(*usual) for usual in _USUAL.items()])
        self.field.placeholder = "Choose, or type a time such as 45m or 18:30"

    def query_changed(self, query: str) -> None:
        try:
            entries = [_entry(query, query)]
        except LinkCodeError as error:
            problem = Entry(query, error.message, unavailable=" ")
            hint = Entry(query, error.hint, unavailable=" ")
            entries = matching(self.all_entries, query) or [problem, hint]
        self.list_entries(entries)


def _cannot_snooze(ref: ThreadRef) -> str | None:
    if ref.thread.snoozed_until:
        return "It is snoozed already."
    return "It is waiting for an answer." if ref.thread.requests else not_begun(ref)


@thread_command(
    "thread.snooze",
    "Snooze thread",
    "z",
    "threads",
    needs="snooze",
    footer="Snooze",
    unavailable=_cannot_snooze,
)
async def snooze(context: Context, ref: ThreadRef) -> None:
    if (when := await _TimePicker(context.dialogs).show()) is None:
        return
    until = moment_from(when, time.time())
    context.panes.sidebar.step_off(ref)
    await ref.environment.snooze(ref.id, until)
    context.feedback.say(f"Snoozed until {day_and_time(until)}.")
    await context.mirrors.catch_up()


@thread_command(
    "thread.wake",
    "Wake thread",
    "z",
    "threads",
    needs="wake",
    footer="Wake",
    unavailable=lambda ref: None if ref.thread.snoozed_until else "It is not snoozed.",
)
async def wake(context: Context, ref: ThreadRef) -> None:
    await ref.environment.wake(ref.id)
    await context.mirrors.catch_up()
