"""Importing conversations, and taking one to a fork, another agent or the agent's own app."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.client.workflows.importing import import_each, nearest_first
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.text import duration, joined_lines, plural
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import thread_command
from linkcode_tui.ui.commands.starting import fork_and_open, with_recovery
from linkcode_tui.ui.commands.threads import not_begun, pick_agent
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.picker import Entry
from linkcode_tui.ui.dialogs.preview import PreviewPicker
from linkcode_tui.ui.widgets.transcript.blocks import Block, Divider, Plain
from linkcode_tui.ui.widgets.transcript.items import preview_of


class _Batch(NamedTuple):
    """The choice to import several conversations at once."""

    entries: tuple[HistoryEntry, ...]


class _ImportPicker(PreviewPicker[HistoryEntry | _Batch]):
    """Each agent's conversations join the list as they arrive."""

    HINTS = "enter Import  esc Close"

    def __init__(self, stack: DialogStack, ref: ThreadRef) -> None:
        super().__init__(stack, "Import a conversation", (), self._blocks)
        self._ref = ref
        self._found: list[HistoryEntry] = []
        self._awaited = {agent.name: agent.label for agent in ref.mirror.overview.agents}
        self._labels = dict(self._awaited)

    def on_mount(self) -> None:
        self._relist()
        for agent in self._labels:
            self.stack.start(self._fetch(agent))

    async def _fetch(self, agent: str) -> None:
        try:
            found = await self._ref.environment.history(agent)
            self._found += found
        finally:
            del self._awaited[agent]
            if self.is_attached:
                self._relist()

    def _relist(self) -> None:
        here, now = self._ref.thread.workspace, time.time()
        self._found = nearest_first(self._found, here)
        entries: list[Entry[HistoryEntry | _Batch]] = [
            Entry(
                found,
                found.title,
                f"{self._labels[found.agent]}  {self._ref.mirror.short(found.directory)}",
                ("imported  " if found.thread_id else "") + duration(now - found.updated_at),
            )
            for found in self._found
        ]
        new = tuple(found for found in self._found if not found.thread_id)
        nearby = tuple(found for found in new if found.directory == here)
        for batch, where in {nearby: "in this workspace", new: "on this machine"}.items():
            if len(batch) > 1:
                entries.append(Entry(_Batch(batch), f"Import all {len(batch):,} {where}"))
        if self._awaited or not entries:
            waiting = f"Asking {', '.join(self._awaited.values())}…"
            label = waiting if self._awaited else "No agent has a conversation on this machine yet"
            entries.append(Entry(_Batch(()), label, unavailable=" "))
        self.update_entries(entries)

    async def _blocks(self, chosen: HistoryEntry | _Batch) -> Sequence[Block]:
        if isinstance(chosen, _Batch):
            return ()
        items = await self._ref.environment.preview_history(chosen.agent, chosen.history_id)
        return [Divider(self._ref.mirror.short(chosen.directory)), *preview_of(items)]


async def _import_many(context: Context, ref: ThreadRef, entries: Sequence[HistoryEntry]) -> None:
    def show_progress(number: int, entry: HistoryEntry) -> None:
        context.feedback.show_progress(f"Importing {number:,} of {len(entries):,}: {entry.title}")

    try:
        threads, failures = await import_each(ref.environment, entries, show_progress)
    finally:
        context.feedback.show_progress("")
    done = f"Imported {plural(len(threads), 'conversation')}."
    if failures:
        entry, error = failures[0]
        context.feedback.warn(f"{done} {len(failures):,} failed, such as {entry.title}: {error}")
    else:
        context.feedback.say(done)


@thread_command("history.import", "Import history", "f12", needs="import_history")
async def import_history(context: Context, ref: ThreadRef) -> None:
    match await _ImportPicker(context.dialogs, ref).show():
        case _Batch(entries):
            text = f"Each of the {len(entries):,} becomes a stopped thread. No agent is started."
            if await confirm(context.dialogs, "Import them all?", [Plain(text)], "Import"):
                context.feedback.start(_import_many(context, ref, entries))
        case HistoryEntry() as entry:
            context.feedback.show_progress(f"Importing {entry.title}")
            try:
                thread = await ref.environment.import_history(entry.agent, entry.history_id)
            finally:
                context.feedback.show_progress("")
            await context.view.go_to(ThreadRef(ref.mirror, thread))


def _cannot_fork(ref: ThreadRef) -> str | None:
    if not (ref.agent and ref.agent.can_fork):
        return f"{ref.agent_label} cannot copy a conversation."
    return "Wait for the turn to end." if ref.thread.in_turn else not_begun(ref)


@thread_command(
    "thread.fork", "Fork thread", "f", "threads", needs="fork", unavailable=_cannot_fork
)
async def fork(context: Context, ref: ThreadRef) -> None:
    await fork_and_open(context, ref)


@thread_command(
    "thread.hand_off",
    "Continue with another agent",
    "f10",
    needs="hand_off_message",
    unavailable=not_begun,
)
async def hand_off(context: Context, ref: ThreadRef) -> None:
    if agent := await pick_agent(context, ref.mirror):
        message = await ref.environment.hand_off_message(ref.id)
        await context.view.open_new_task(ref.mirror, ref.thread.directory, agent)
        composer = context.panes.composer
        composer.rewrite(joined_lines(message, composer.text))
        context.panes.focus_composer()


def _no_own_cli(ref: ThreadRef) -> str | None:
    if not (ref.agent and ref.agent.can_open_cli):
        return f"LinkCode does not know {ref.agent_label}'s own app."
    if ref.thread.at_work:
        return "Wait for its work to end."
    return ref.thread.read_only or (None if ref.thread.history_id else "Send a message first.")


@thread_command(
    "thread.own_cli",
    "Open in the agent's own CLI",
    needs="own_cli_command",
    unavailable=_no_own_cli,
)
async def open_own_cli(context: Context, ref: ThreadRef) -> None:
    async def lend() -> None:
        words = await ref.environment.own_cli_command(ref.id)
        context.terminal.hand_over_there(ref.mirror, words, ref.thread.directory)
        await ref.environment.catch_up(ref.id)

    await with_recovery(context, ref, lend)
