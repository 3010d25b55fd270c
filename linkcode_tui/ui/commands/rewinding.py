"""Rewinding to an earlier message, and undoing that."""

from functools import partial

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.client.workflows import rewinding
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.rewinding import RewindPreview
from linkcode_tui.model.text import exact_path, one_line, plural
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import thread_command
from linkcode_tui.ui.commands.shipping import waiting_for_git
from linkcode_tui.ui.commands.threads import has_only_subtasks, not_begun
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.review.blocks import diffs_of, file_blocks
from linkcode_tui.ui.review.unsure import includes_unsure
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain

_WAYS = {
    rewinding.BOTH: "Rewind the files and the conversation",
    rewinding.ONLY_CONVERSATION: "Only the conversation",
    rewinding.ONLY_FILES: "Only the files",
}


def _cannot_rewind(ref: ThreadRef) -> str | None:
    if has_only_subtasks(ref):
        return "Its background tasks still run. Stop them under Agents first."
    return "The thread is at work. Interrupt it first." if ref.thread.at_work else not_begun(ref)


def _summary(preview: RewindPreview) -> list[Block]:
    leaving = "This message and all that follows it would leave the conversation."
    blocks: list[Block] = [Plain(one_line(preview.prompt), "strong", "▌ ", "accent")]
    blocks += [Plain(preview.no_conversation or leaving, "muted"), Block()]
    if preview.no_files or not preview.files:
        blocks.append(Plain(preview.no_files or "No file of its own would change.", "muted"))
    blocks += file_blocks(preview.files)
    if preview.unsure:
        blocks.append(
            Plain(f"You are asked about {plural(len(preview.unsure), 'more file')} next.", "muted")
        )
    kept = preview.kept.items()
    return blocks + [Plain(f"{exact_path(path)} stays: {why}.", "warning") for path, why in kept]


async def _choose_way(
    context: Context, ref: ThreadRef, preview: RewindPreview
) -> rewinding.Way | None:
    ways = rewinding.ways_to_rewind(preview)
    labels = [*(_WAYS[way] for way in ways), "Cancel"]
    blocks = [*_summary(preview), *await diffs_of(ref, preview.files)]
    dialog = ChoiceDialog(context.dialogs, "Rewind to before this message?", blocks, labels)
    chosen = await dialog.add_class("-roomy").show()
    if chosen is None or chosen == [len(ways)]:
        return None
    way = ways[chosen[0]]
    if way.files == "none" or not preview.unsure:
        return way
    leave = "Leave them as they are"
    is_included = await includes_unsure(context.dialogs, ref, preview.unsure, "Restore", leave)
    if is_included is None:
        return None
    return way.with_unsure() if is_included else way


@thread_command(
    "rewind.choose",
    "Rewind to an earlier message",
    "r",
    "conversation",
    needs="rewind",
    footer="Rewind",
    unavailable=_cannot_rewind,
)
async def rewind(context: Context, ref: ThreadRef) -> None:
    transcript = context.panes.transcript
    cursor = (
        transcript.document.bookmark.cursor
        if transcript.has_focus and transcript.document
        else None
    )
    if not (turns := (await ref.environment.turns(ref.id))[::-1]):
        raise LinkCodeError("There is no message to go back to.")
    entries = [Entry(turn.index, turn.text, note=turn.note) for turn in turns]
    start = next((it.index for it in turns if cursor is not None and it.index <= cursor), None)
    if (index := await Picker(context.dialogs, "Rewind to before…", entries, start).show()) is None:
        return
    preview = await ref.environment.preview_rewind(ref.id, index)
    if (way := await _choose_way(context, ref, preview)) is None:
        return
    edit_draft = partial(context.drafts.change, ref)
    async with waiting_for_git(context, ref.environment, ref.id, "Rewinding…"):
        await rewinding.rewind(ref.environment, ref.id, index, preview, way, edit_draft)
        context.feedback.dismiss()
        await context.view.go_to(ref)
        transcript.scroll_to_place(None)
        if left := rewinding.left_alone(preview, way):
            context.feedback.say(f"Rewound, and left {plural(left, 'file')}.")


@thread_command(
    "rewind.undo",
    "Undo rewind",
    needs="undo_rewind",
    unavailable=lambda ref: _cannot_rewind(ref) if ref.thread.rewinds else "Nothing was rewound.",
)
async def undo(context: Context, ref: ThreadRef) -> None:
    edit_draft = partial(context.drafts.change, ref)
    kept = await rewinding.undo_rewind(ref.environment, ref.thread, edit_draft)
    if kept:
        context.feedback.warn(
            one_line("; ".join(f"{path} stays: {why}" for path, why in kept.items()))
        )
