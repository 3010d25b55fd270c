"""Choosing where a task runs, the branch menu, and cleaning worktrees up."""

import asyncio
from functools import partial

from linkcode_tui.client.mirror import Mirror, ThreadRef
from linkcode_tui.client.workflows import closing
from linkcode_tui.model.files.worktrees import Leftover
from linkcode_tui.model.text import plural
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import COMMANDS, command, run_command, thread_command
from linkcode_tui.ui.commands.threads import not_begun, start_new_task
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.review.blocks import leftover_blocks
from linkcode_tui.ui.widgets.transcript.blocks import Plain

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
async def choose_mode(context: Context, ref: ThreadRef) -> None:
    thread = ref.thread
    first = thread.base_branch or thread.branch or "HEAD"
    bases = dict.fromkeys([first, *await ref.environment.branches(ref.id)])
    entries = [
        Entry("", "This worktree" if thread.worktree else "Current checkout", thread.branch or "")
    ]
    entries += [Entry(base, f"New worktree from {base}") for base in bases]
    picker = Picker(
        context.dialogs, "Where should it work?", entries, "" if thread.wants_worktree else first
    )
    if (base := await picker.show()) is not None:
        await ref.environment.choose_mode(ref.id, bool(base), base or None)
        await context.mirrors.catch_up()


@thread_command(
    "branch.menu", "Branch menu", "ctrl+b f11", needs="changeset", unavailable=not_begun
)
async def branch_menu(context: Context, ref: ThreadRef) -> None:
    commands = [COMMANDS[id] for id in _MENU if COMMANDS[id].unavailable(context) is None]
    entries = [Entry(found, found.title, note=context.keymap.label(found.id)) for found in commands]
    if chosen := await Picker(context.dialogs, ref.thread.branch or "Branch", entries).show():
        run_command(context, chosen)


@thread_command(
    "thread.new_in_worktree",
    "New thread in this worktree",
    needs="choose_mode",
    unavailable=lambda ref: not_begun(ref) if ref.thread.worktree else "It has no worktree.",
)
async def new_in_worktree(context: Context, ref: ThreadRef) -> None:
    await start_new_task(context, ref.mirror, ref.thread.directory, ref.thread.agent)


async def _remove(context: Context, mirror: Mirror, found: Leftover) -> None:
    blocks = [
        Plain(mirror.short(found.worktree.path), "muted"),
        *leftover_blocks(found.but(threads={})),
    ]
    blocks += [
        Plain(f"This closes the settled thread “{it}”.", "warning") for it in found.threads.values()
    ]
    action = "Remove it, and lose that" if found.losses else "Remove it"
    if await confirm(context.dialogs, "Remove this worktree?", blocks, action):
        context.feedback.say(await closing.close_users_and_remove(mirror.environment, found))


def _active_user(mirror: Mirror, found: Leftover) -> str | None:
    settled = {id for id in found.threads if id in mirror.threads and mirror.threads[id].settled}
    return next((title for id, title in found.threads.items() if id not in settled), None)


async def _remove_spare(context: Context, spare: list[tuple[Mirror, Leftover]]) -> None:
    for mirror, found in spare:
        await closing.remove_worktree(mirror.environment, found)
    context.feedback.say(f"Removed {plural(len(spare), 'worktree')}.")


def _entry(context: Context, mirror: Mirror, found: Leftover) -> Action:
    more = f" and {len(found.losses) - 1:,} more" if found.losses[1:] else ""
    return Entry(
        partial(_remove, context, mirror, found),
        found.worktree.branch,
        f"holds {found.losses[0]}{more}" if found.losses else "holds nothing",
        f"{mirror.name} {found.worktree.workspace.rpartition('/')[2]}",
        f"in use by {user}" if (user := _active_user(mirror, found)) else None,
    )


@command("worktrees.clean", "Clean up worktrees")
async def clean_up(context: Context) -> None:
    while True:
        mirrors = [mirror for mirror in context.mirrors if mirror.supports("worktrees")]
        context.feedback.show_progress("Looking through the worktrees…")
        try:
            listings = await asyncio.gather(*(mirror.environment.worktrees() for mirror in mirrors))
        finally:
            context.feedback.show_progress("")
        found = [
            (mirror, it)
            for mirror, listing in zip(mirrors, listings, strict=True)
            for it in listing
        ]
        if not found:
            context.feedback.say(
                f"There is no worktree. {context.keymap.label('draft.mode')} gives a task one."
            )
            return
        found.sort(key=lambda pair: bool(_active_user(*pair)))
        actions = [_entry(context, *pair) for pair in found]
        if spare := [pair for pair in found if pair[1].is_spare]:
            label = f"Remove {plural(len(spare), 'worktree')} with nothing to lose"
            actions.insert(0, Entry(partial(_remove_spare, context, spare), label))
        picker = Picker(context.dialogs, "Clean up worktrees", actions)
        if (action := await picker.add_class("-roomy").show()) is None:
            return
        await action()
