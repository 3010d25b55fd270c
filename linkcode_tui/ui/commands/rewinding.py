"""Rewinding to an earlier message, and undoing that."""

from functools import partial

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import UNSURE
from linkcode_tui.model.files.rewinding import Files, RewindPreview
from linkcode_tui.model.text import exact_path, joined_lines, one_line, plural
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import thread_command
from linkcode_tui.ui.commands.shipping import waiting_for_git
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.review.blocks import diffs_of, file_blocks
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain


def _cannot_rewind(ref: ThreadRef) -> str | None:
    return "The thread is at work. Interrupt it first." if ref.thread.at_work else not_begun(ref)


def _without(prompt: str, typed: str) -> str:
    """The prompt that a rewind put in the composer, unless it has been edited."""
    return "" if typed == prompt else typed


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


async def _ask_about_unsure(
    context: Context, ref: ThreadRef, preview: RewindPreview
) -> Files | None:
    blocks = [
        Plain(UNSURE, "warning"),
        *file_blocks(preview.unsure),
        *await diffs_of(ref, preview.unsure),
    ]
    labels = ["Leave them as they are", "Restore them too"]
    dialog = ChoiceDialog(context.dialogs, "Restore these too?", blocks, labels)
    chosen = await dialog.add_class("-roomy").show()
    return None if chosen is None else "all" if chosen == [1] else "own"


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
    view = context.panes.transcript
    cursor = view.document.bookmark.cursor if view.has_focus and view.document else None
    if not (turns := (await ref.environment.turns(ref.id))[::-1]):
        raise LinkCodeError("There is no message to go back to.")
    entries = [Entry(turn.index, turn.text, note=turn.note) for turn in turns]
    start = next((it.index for it in turns if cursor is not None and it.index <= cursor), None)
    if (index := await Picker(context.dialogs, "Rewind to before…", entries, start).show()) is None:
        return
    preview = await ref.environment.preview_rewind(ref.id, index)
    has_files, can_cut = bool(preview.files or preview.unsure), not preview.no_conversation
    ways = {
        "Rewind the files and the conversation": (True, True),
        "Only the conversation": (False, True),
        "Only the files": (True, False),
    }
    labels = [it for it, (files, cut) in ways.items() if has_files >= files and can_cut >= cut]
    blocks = [*_summary(preview), *await diffs_of(ref, preview.files)]
    dialog = ChoiceDialog(
        context.dialogs, "Rewind to before this message?", blocks, [*labels, "Cancel"]
    )
    if (chosen := await dialog.add_class("-roomy").show()) is None or chosen == [len(labels)]:
        return
    wants_files, cuts = ways[labels[chosen[0]]]
    files: Files | None = "own" if wants_files else "none"
    if wants_files and preview.unsure:
        files = await _ask_about_unsure(context, ref, preview)
    if files is None:
        return
    async with waiting_for_git(context, ref.environment, ref.id, "Rewinding…"):
        await ref.environment.rewind(ref.id, index, files, cuts, preview.token)
        context.feedback.dismiss()
        await context.view.go_to(ref)
        view.scroll_to_place(None)
        context.drafts.change(ref, lambda typed: joined_lines(preview.prompt, typed))
        if left := len(preview.kept) + (len(preview.unsure) if files == "own" else 0):
            context.feedback.say(
                f"Rewound, and left {plural(left, 'file')}." if wants_files else "Rewound."
            )


@thread_command(
    "rewind.undo",
    "Undo rewind",
    needs="undo_rewind",
    unavailable=lambda ref: _cannot_rewind(ref) if ref.thread.rewinds else "Nothing was rewound.",
)
async def undo(context: Context, ref: ThreadRef) -> None:
    start = ref.thread.rewinds[-1].start
    kept = await ref.environment.undo_rewind(ref.id)
    for prompt in (await ref.environment.items(ref.id, start, start + 1)).values():
        context.drafts.change(ref, partial(_without, prompt.text))
    if kept:
        context.feedback.warn(
            one_line("; ".join(f"{path} stays: {why}" for path, why in kept.items()))
        )
