"""Choosing where a task runs, the branch menu, and cleaning worktrees up."""

import asyncio
from functools import partial

from linkcode_tui.client.workflows.shipping import remove_as_seen
from linkcode_tui.model.files.worktrees import Leftover
from linkcode_tui.model.text import plural
from linkcode_tui.ui.commands.threads import not_begun, start_draft
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.keymap import COMMANDS, command, thread_command
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.ui.review.blocks import leftover_blocks
from linkcode_tui.ui.routing import run_command
from linkcode_tui.ui.widgets.transcript.blocks import Plain
from linkcode_tui.ui.window import Window

# The first two are seldom available, and then what the user most likely wants.
_MENU = (
    *("rewind.undo", "race.compare", "review.open", "thread.new_in_worktree", "git.commit"),
    *("git.push", "git.pull_request", "rewind.choose", "worktrees.clean"),
)


def _is_placed(ref: ThreadRef) -> str | None:
    thread = ref.thread
    can_move = thread.is_draft or (thread.wants_worktree and thread.status == "stopped")
    return None if can_move else "This thread has begun. Start a new task first."


@thread_command(
    "draft.mode",
    "Choose a new worktree or the current checkout",
    "ctrl+b f11",
    needs="choose_mode",
    unavailable=_is_placed,
)
async def choose_mode(window: Window, ref: ThreadRef) -> None:
    thread = ref.thread
    first = thread.base_branch or thread.branch or "HEAD"
    bases = dict.fromkeys([first, *await ref.environment.branches(ref.id)])
    entries = [
        Entry("", "This worktree" if thread.worktree else "Current checkout", thread.branch or "")
    ]
    entries += [Entry(base, f"New worktree from {base}") for base in bases]
    picker = Picker(
        window, "Where should it work?", entries, "" if thread.wants_worktree else first
    )
    if (base := await picker.show()) is not None:
        await ref.environment.choose_mode(ref.id, bool(base), base or None)
        await window.catch_up()


@thread_command(
    "branch.menu", "Branch menu", "ctrl+b f11", needs="changeset", unavailable=not_begun
)
async def branch_menu(window: Window, ref: ThreadRef) -> None:
    commands = [COMMANDS[id] for id in _MENU if COMMANDS[id].unavailable(window) is None]
    entries = [Entry(found, found.title, note=window.keymap.label(found.id)) for found in commands]
    if chosen := await Picker(window, ref.thread.branch or "Branch", entries).show():
        run_command(window, chosen)


@thread_command(
    "thread.new_in_worktree",
    "New thread in this worktree",
    needs="choose_mode",
    unavailable=lambda ref: not_begun(ref) if ref.thread.worktree else "It has no worktree.",
)
async def new_in_worktree(window: Window, ref: ThreadRef) -> None:
    await start_draft(window, ref.link, ref.thread.directory, ref.thread.agent)


async def _remove(window: Window, link: Link, found: Leftover) -> None:
    blocks = [
        Plain(link.short(found.worktree.path), "muted"),
        *leftover_blocks(found.but(threads={})),
    ]
    blocks += [
        Plain(f"This closes the settled thread “{it}”.", "warning") for it in found.threads.values()
    ]
    action = "Remove it, and lose that" if found.losses else "Remove it"
    if await confirm(window, "Remove this worktree?", blocks, action):
        told = [await link.environment.close(thread_id) for thread_id in found.threads]
        if found.losses or not told:  # or else closing has removed it
            told.append(await remove_as_seen(link.environment, found))
        window.say(told[-1] or "")


def _active_user(link: Link, found: Leftover) -> str | None:
    settled = {id for id in found.threads if id in link.threads and link.threads[id].settled}
    return next((title for id, title in found.threads.items() if id not in settled), None)


async def _remove_spare(window: Window, spare: list[tuple[Link, Leftover]]) -> None:
    for link, found in spare:
        await remove_as_seen(link.environment, found)
    window.say(f"Removed {plural(len(spare), 'worktree')}.")


def _entry(window: Window, link: Link, found: Leftover) -> Action:
    more = f" and {len(found.losses) - 1:,} more" if found.losses[1:] else ""
    return Entry(
        partial(_remove, window, link, found),
        found.worktree.branch,
        f"holds {found.losses[0]}{more}" if found.losses else "holds nothing",
        f"{link.name} {found.worktree.workspace.rpartition('/')[2]}",
        f"in use by {user}" if (user := _active_user(link, found)) else None,
    )


@command("worktrees.clean", "Clean up worktrees")
async def clean_up(window: Window) -> None:
    while True:
        links = [link for link in window.links.values() if link.supports("worktrees")]
        window.show_progress("Looking through the worktrees…")
        try:
            listings = await asyncio.gather(*(link.environment.worktrees() for link in links))
        finally:
            window.show_progress("")
        found = [
            (link, it) for link, listing in zip(links, listings, strict=True) for it in listing
        ]
        if not found:
            window.say(
                f"There is no worktree. {window.keymap.label('draft.mode')} gives a task one."
            )
            return
        found.sort(key=lambda pair: bool(_active_user(*pair)))
        actions = [_entry(window, *pair) for pair in found]
        if spare := [pair for pair in found if pair[1].is_spare]:
            label = f"Remove {plural(len(spare), 'worktree')} with nothing to lose"
            actions.insert(0, Entry(partial(_remove_spare, window, spare), label))
        picker = Picker(window, "Clean up worktrees", actions)
        if (action := await picker.add_class("-roomy").show()) is None:
            return
        await action()
