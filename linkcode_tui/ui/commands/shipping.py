"""Committing, pushing and opening a pull request."""

import contextlib
from collections.abc import AsyncIterator

from linkcode_tui.client.environment import Environment
from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.client.workflows.shipping import commit_as_planned
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import UNSURE, Cancelled, CommitPlan, summary_of, told_left_out
from linkcode_tui.model.text import exact_path, joined_lines, plural
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import command, thread_command
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.choices import ChoiceDialog, confirm
from linkcode_tui.ui.dialogs.pager import TextDialog
from linkcode_tui.ui.dialogs.picker import TextPrompt
from linkcode_tui.ui.review.blocks import diffs_of, file_blocks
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


async def _with_unsure_files(
    context: Context, ref: ThreadRef, plan: CommitPlan
) -> CommitPlan | None:
    if not plan.unsure:
        return plan
    blocks = [
        Plain(UNSURE, "warning"),
        *file_blocks(plan.unsure),
        *await diffs_of(ref, plan.unsure),
    ]
    labels = ["Leave them out", "Commit them too"]
    dialog = ChoiceDialog(context.dialogs, "Commit these too?", blocks, labels)
    if (chosen := await dialog.add_class("-roomy").show()) is None:
        return None
    if chosen == [1]:
        return plan.but(files=plan.files + plan.unsure)
    return plan.but(others=plan.others + len(plan.unsure))


async def commit_files(context: Context, ref: ThreadRef, everything: bool) -> None:
    """If a hook refuses, the message is offered again, for the files as the hook left them."""
    message = None
    while True:
        plan = await _with_unsure_files(
            context, ref, await ref.environment.plan_commit(ref.id, everything)
        )
        if plan is None or not plan.files:
            return
        lines = [f"{file.letter} {exact_path(file.label)}" for file in plan.files[:MOST_LISTED]]
        note = joined_lines(*lines, plan.told_others, told_left_out(plan.left_out))
        title, paths = (
            f"Commit {summary_of(plan.files)}, with this message",
            [file.path for file in plan.files],
        )
        message = await TextPrompt(
            context.dialogs, title, message or plan.message, note=note
        ).show()
        if not message:
            return
        has_failed = False
        async with waiting_for_git(context, ref.environment, ref.id, "Committing…"):
            try:
                made = await commit_as_planned(ref.environment, ref.id, plan, paths, message)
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
