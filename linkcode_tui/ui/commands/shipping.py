"""Committing, pushing and opening a pull request."""

from linkcode_tui.model.review import UNSURE, summary_of, told_left_out
from linkcode_tui.model.text import exact_path, plural
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.choices import ChoiceDialog, confirm
from linkcode_tui.ui.dialogs.failure import showing_failure
from linkcode_tui.ui.dialogs.picker import TextPrompt
from linkcode_tui.ui.keymap import thread_command
from linkcode_tui.ui.link import ThreadRef
from linkcode_tui.ui.review.blocks import file_blocks
from linkcode_tui.ui.transcript.blocks import Block, Plain
from linkcode_tui.ui.window import Window

MOST_LISTED = 200


async def commit_files(window: Window, ref: ThreadRef, everything: bool) -> None:
    plan = await ref.environment.plan_commit(ref.id, everything)
    if plan.unsure:
        blocks = [Plain(UNSURE, "warning"), *file_blocks(plan.unsure)]
        labels = ["Commit them too", "Leave them out"]
        if (chosen := await ChoiceDialog(window, "Commit these?", blocks, labels).show()) is None:
            return
        plan = plan.but(files=plan.files + plan.unsure) if chosen == [0] else plan
    if not plan.files:
        return
    lines = [f"{file.letter} {exact_path(file.label)}" for file in plan.files[:MOST_LISTED]]
    if plan.others:
        lines.append(
            f"It leaves out {plural(plan.others, 'file')} that this thread did not change."
        )
    lines += filter(None, [told_left_out(plan.left_out)])
    title, message = f"Commit {summary_of(plan.files)}", plan.message
    paths = [file.path for file in plan.files]
    while typed := await TextPrompt(window, title, message, note="\n".join(lines)).show():
        message = typed  # it is offered again if a hook refuses
        async with showing_failure(window, "Committing…"):
            window.say(f"Committed {await ref.environment.commit(ref.id, paths, message)}.")
            return


@thread_command("git.commit", "Commit changes", needs="commit", unavailable=not_begun)
async def commit(window: Window, ref: ThreadRef) -> None:
    await commit_files(window, ref, False)


def _left_behind(ref: ThreadRef) -> list[Block]:
    changed = ref.thread.standing.changed if ref.thread.standing else 0
    return [Plain(f"It leaves out {plural(changed, 'uncommitted file')}.", "warning")] * bool(
        changed
    )


@thread_command("git.push", "Push branch", needs="push", unavailable=not_begun)
async def push(window: Window, ref: ThreadRef) -> None:
    blocks = [Plain(ref.thread.branch or "The head is detached.", "strong"), *_left_behind(ref)]
    if await confirm(window, "Push this branch?", blocks, "Push it"):
        async with showing_failure(window, "Pushing…"):
            remote, branch = await ref.environment.push(ref.id)
            window.say(f"Pushed {branch} to {remote}.")


@thread_command(
    "git.pull_request", "Open a pull request", needs="open_pull_request", unavailable=not_begun
)
async def open_pull_request(window: Window, ref: ThreadRef) -> None:
    title, labels = ref.thread.title, ["Push, and open it", "Change the title", "Cancel"]
    about = Plain(f"From {ref.thread.branch}. Its description lists the commits.", "muted")
    while True:
        blocks = [Plain(title, "strong"), about, *_left_behind(ref)]
        if (chosen := await ChoiceDialog(window, "Pull request", blocks, labels).show()) != [1]:
            break
        title = await TextPrompt(window, "Title", title).show() or title
    if chosen == [0]:
        async with showing_failure(window, "Opening the pull request…"):
            window.say(f"Opened {await ref.environment.open_pull_request(ref.id, title)}")
