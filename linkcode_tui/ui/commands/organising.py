"""Filtering, pinning, settling, titling and exporting threads."""

import asyncio
import os
import re
from pathlib import Path

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.client.workflows.paging import items_from
from linkcode_tui.model.conversation.export import conversation_as_markdown
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.summary import rank_between
from linkcode_tui.ui.commands.clipboard import copy
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import COMMANDS, command, run_command, thread_command
from linkcode_tui.ui.commands.starting import with_recovery
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.picker import Entry, Picker, TextPrompt
from linkcode_tui.ui.state.listing import SETTLED, in_pin_order

_MENU = (
    *("thread.pin", "thread.unpin", "thread.move_up", "thread.move_down", "thread.settle"),
    *("thread.unsettle", "thread.snooze", "thread.wake"),
    *("thread.rename", "thread.retitle", "thread.link", "thread.unlink"),
    *("thread.copy_reference", "thread.export", "thread.fork", "thread.stop", "thread.resume"),
    *("review.open", "race.compare", "thread.new_in_worktree", "thread.close"),
)


@command("threads.filter", "Filter the threads", "slash", "threads", footer="Filter")
async def filter_threads(context: Context) -> None:
    context.panes.focus_sidebar()
    context.listing.is_typing = True


@command("threads.group", "Group the threads by workspace, or stop", "g", "threads")
async def group_threads(context: Context) -> None:
    grouped = not context.mirrors.settings.group_by_workspace
    await context.mirrors.local.environment.change_setting(["group_by_workspace"], grouped)
    await context.mirrors.catch_up()


@command("threads.settled", "Show or hide the settled threads", "S", "threads")
async def toggle_settled(context: Context) -> None:
    context.listing.toggle_shelf(SETTLED.id)


@thread_command(
    "thread.menu",
    "Thread menu",
    "m",
    "threads",
    needs="thread",
    footer="Menu",
    unavailable=not_begun,
)
async def thread_menu(context: Context, ref: ThreadRef) -> None:
    reasons = {id: COMMANDS[id].unavailable(context) for id in _MENU}
    entries = [
        Entry(COMMANDS[id], COMMANDS[id].title, note=context.keymap.label(id), unavailable=reason)
        for id, reason in reasons.items()
        if reason is None or id == "thread.retitle"
    ]
    chosen = await Picker(context.dialogs, ref.thread.title, entries).show()
    if chosen and context.view.target and context.view.target.id == ref.id:
        run_command(context, chosen)


def _not_pinned(ref: ThreadRef) -> str | None:
    return "It is not pinned." if ref.thread.pin_rank is None else None


@thread_command(
    "thread.pin",
    "Pin thread",
    "p",
    "threads",
    needs="pin",
    footer="Pin",
    unavailable=lambda ref: not_begun(ref) if _not_pinned(ref) else "It is pinned already.",
)
async def pin(context: Context, ref: ThreadRef) -> None:
    # Last among every machine's pins, whatever their clocks say.
    pinned = in_pin_order(context.mirrors.threads())
    rank = rank_between(pinned[-1].thread.pin_rank, None) if pinned else None
    await ref.environment.pin(ref.id, rank)
    await context.mirrors.catch_up()


@thread_command(
    "thread.unpin",
    "Unpin thread",
    "p",
    "threads",
    needs="unpin",
    footer="Unpin",
    unavailable=_not_pinned,
)
async def unpin(context: Context, ref: ThreadRef) -> None:
    await ref.environment.unpin(ref.id)
    await context.mirrors.catch_up()


async def move_pin(context: Context, ref: ThreadRef, target: ThreadRef) -> None:
    """To where the target is. Only the moved thread changes, so the others may be offline."""
    pinned = in_pin_order(context.mirrors.threads())
    place = [found.id for found in pinned].index(target.id)
    ranks = [None, *(found.thread.pin_rank for found in pinned if found.id != ref.id), None]
    await ref.environment.pin(ref.id, rank_between(ranks[place], ranks[place + 1]))
    await context.mirrors.catch_up()


async def _step_pin(context: Context, ref: ThreadRef, step: int) -> None:
    pinned = in_pin_order(context.mirrors.threads())
    if 0 <= (place := [found.id for found in pinned].index(ref.id) + step) < len(pinned):
        await move_pin(context, ref, pinned[place])


@thread_command("thread.move_up", "Move up", "K", "threads", needs="pin", unavailable=_not_pinned)
async def move_up(context: Context, ref: ThreadRef) -> None:
    await _step_pin(context, ref, -1)


@thread_command(
    "thread.move_down", "Move down", "J", "threads", needs="pin", unavailable=_not_pinned
)
async def move_down(context: Context, ref: ThreadRef) -> None:
    await _step_pin(context, ref, 1)


@thread_command(
    "thread.settle",
    "Settle thread",
    "s",
    "threads",
    needs="settle",
    footer="Settle",
    unavailable=lambda ref: "It is settled already." if ref.thread.settled else not_begun(ref),
)
async def settle(context: Context, ref: ThreadRef) -> None:
    context.panes.sidebar.move(1)  # Otherwise the cursor would follow it into the settled.
    await ref.environment.settle(ref.id)
    await context.mirrors.catch_up()


@thread_command(
    "thread.unsettle",
    "Un-settle thread",
    "s",
    "threads",
    needs="unsettle",
    footer="Un-settle",
    unavailable=lambda ref: None if ref.thread.settled else "It is not settled.",
)
async def unsettle(context: Context, ref: ThreadRef) -> None:
    await ref.environment.unsettle(ref.id)
    await context.mirrors.catch_up()


def _cannot_retitle(ref: ThreadRef) -> str | None:
    if ref.thread.is_titling:
        return "A title is being generated."
    if not (ref.agent and ref.agent.can_title):
        return f"{ref.agent_label} cannot be asked for a title."
    return not_begun(ref)


@thread_command("thread.retitle", "Regenerate title", needs="retitle", unavailable=_cannot_retitle)
async def retitle(context: Context, ref: ThreadRef) -> None:
    context.feedback.start(with_recovery(context, ref, lambda: ref.environment.retitle(ref.id)))
    context.feedback.say(f"Asking {ref.agent_label} for a title.")


@thread_command(
    "thread.copy_reference",
    "Copy thread reference",
    "y",
    "threads",
    needs="thread",
    unavailable=not_begun,
)
async def copy_reference(context: Context, ref: ThreadRef) -> None:
    pull = ref.thread.pull_request
    await copy(context, pull.url if pull else ref.id)


def _write_new(file: Path, text: str) -> None:
    try:
        with file.open("x", encoding="utf-8") as opened:
            opened.write(text)
    except OSError as error:
        raise LinkCodeError(f"Cannot write {file}: {error.strerror}.", "Choose another.") from error


@thread_command("thread.export", "Export as Markdown", needs="items", unavailable=not_begun)
async def export(context: Context, ref: ThreadRef) -> None:
    async def write(file: Path) -> None:
        items = await items_from(ref.environment, ref.id, 0)
        text = await asyncio.to_thread(conversation_as_markdown, ref.thread.title, items)
        await asyncio.to_thread(_write_new, file, text)
        context.feedback.say(f"Wrote {context.mirrors.local.short(str(file))}.")

    directory = context.launch.directory
    name = "-".join(re.findall(r"\w+", ref.thread.title.lower()))[:60] or "thread"
    local = context.mirrors.local
    note = f"A new file on {local.label}, from {local.short(directory)}."
    dialog = TextPrompt(context.dialogs, "Export as Markdown", f"{name}.md", note=note)
    if typed := await dialog.show():
        context.feedback.start(write(Path(directory, os.path.expanduser(typed.strip()))))
