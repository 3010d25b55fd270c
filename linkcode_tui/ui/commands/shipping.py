"""Committing, pushing and opening a pull request."""

import contextlib
from collections.abc import AsyncIterator
from functools import partial

from linkcode_tui.client.environment import Environment
from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.client.workflows import committing
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import Cancelled, summary_of
from linkcode_tui.model.text import exact_path, joined_lines, plural
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import command, thread_command
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.choices import ChoiceDialog, confirm
from linkcode_tui.ui.dialogs.pager import TextDialog
from linkcode_tui.ui.dialogs.picker import TextPrompt
from linkcode_tui.ui.review.unsure import includes_unsure
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain
from linkcode_tui.ui.widgets.transcript.items import verbatim

MOST_LISTED = 200


# What this window has asked git to do and still waits for, by thread or worktree.
_under_way: dict[str, Environment] = {}


@contextlib.asynccontextmanager
async def waiting_for_git(
    context: Context, environment: Environment, subject: str, doing: str
) -> AsyncIterator[None]:
    """The window stays usable meanwhile, and offers to cancel."""
    hint = f"To stop it, press {context.keymap.label('palette.open')} and type cancel."
    feedback, failure = context.feedback, None
    feedback.say(f"{doing} {hint}")
    feedback.show_progress(f"{doing} {hint}")
    _under_way[subject] = environment
    try:
        yield
    except Cancelled as cancelled:
        feedback.say(cancelled.message)
    except LinkCodeError as error:
        failure = error
    finally:
        _under_way.pop(subject, None)
        feedback.show_progress("")
    if failure:  # Git and its hooks may have more to say than a toast can hold.
        feedback.dismiss()
        blocks = verbatim(str(failure), at_words=True)
        await TextDialog(context.dialogs, "That failed", blocks).show()


@command(
    "git.cancel",
    "Cancel the commit, push or rewind",
    unavailable=lambda context: None if _under_way else "None is under way.",
)
async def cancel(context: Context) -> None:
    """The open thread's if it has one, and otherwise the latest."""
    own = context.view.current.id if context.view.current else ""
    subject = own if own in _under_way else next(reversed(_under_way), "")
    if environment := _under_way.get(subject):
        await environment.cancel_git(subject)


async def commit_files(context: Context, ref: ThreadRef, everything: bool) -> None:
    """If a hook refuses, the message is offered again, for the files as the hook left them."""
    includes = partial(includes_unsure, context.dialogs, ref, verb="Commit", leave="Leave them out")
    message = None
    while True:
        plan = await committing.plan_commit(
            ref.environment, ref.id, everything=everything, includes=includes
        )
        if plan is None:
            return
        lines = [f"{file.letter} {exact_path(file.label)}" for file in plan.files[:MOST_LISTED]]
        note = joined_lines(*lines, committing.told_left_behind(plan))
        title = f"Commit {summary_of(plan.files)}, with this message"
        dialog = TextPrompt(context.dialogs, title, message or plan.message, note=note)
        message = await dialog.show()
        if not message:
            return
        has_failed = False
        async with waiting_for_git(context, ref.environment, ref.id, "Committing…"):
            try:
                made = await committing.commit(ref.environment, ref.id, plan, message)
            except LinkCodeError as error:
                has_failed = not isinstance(error, Cancelled)
                raise
            context.feedback.say(f"Committed {made}.")
        if not has_failed:
            return


@thread_command("git.commit", "Commit changes", needs="commit", unavailable=not_begun)
async def commit(context: Context, ref: ThreadRef) -> None:
    await commit_files(context, ref, False)


def _left_behind(ref: ThreadRef) -> list[Block]:
    changed = ref.thread.standing.changed if ref.thread.standing else 0
    if not changed:
        return []
    return [Plain(f"It leaves out {plural(changed, 'uncommitted file')}.", "warning")]


@thread_command("git.push", "Push branch", needs="push", unavailable=not_begun)
async def push(context: Context, ref: ThreadRef) -> None:
    blocks = [Plain(ref.thread.branch or "The head is detached.", "strong"), *_left_behind(ref)]
    if await confirm(context.dialogs, "Push this branch?", blocks, "Push it"):
        async with waiting_for_git(context, ref.environment, ref.id, "Pushing…"):
            remote, branch = await ref.environment.push(ref.id)
            context.feedback.say(f"Pushed {branch} to {remote}.")


@thread_command(
    "git.pull_request", "Open a pull request", needs="open_pull_request", unavailable=not_begun
)
async def open_pull_request(context: Context, ref: ThreadRef) -> None:
    title, labels = ref.thread.title, ["Push, and open it", "Change the title", "Cancel"]
    about = Plain(f"From {ref.thread.branch}. Its description lists the commits.", "muted")
    while True:
        blocks = [Plain(title, "strong"), about, *_left_behind(ref)]
        if (
            chosen := await ChoiceDialog(context.dialogs, "Pull request", blocks, labels).show()
        ) != [1]:
            break
        title = await TextPrompt(context.dialogs, "Title", title).show() or title
    if chosen == [0]:
        async with waiting_for_git(context, ref.environment, ref.id, "Opening the pull request…"):
            context.feedback.say(f"Opened {await ref.environment.open_pull_request(ref.id, title)}")
