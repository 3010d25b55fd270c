"""Asking about files that may hold someone else's work."""

from collections.abc import Sequence

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.files.review import UNSURE, ChangedFile
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.review.blocks import diffs_of, file_blocks
from linkcode_tui.ui.widgets.transcript.blocks import Plain


async def includes_unsure(
    stack: DialogStack, ref: ThreadRef, files: Sequence[ChangedFile], verb: str, leave: str
) -> bool | None:
    """None if the user gave up. `leave` labels the choice to do nothing to them."""
    blocks = [Plain(UNSURE, "warning"), *file_blocks(files), *await diffs_of(ref, files)]
    dialog = ChoiceDialog(stack, f"{verb} these too?", blocks, [leave, f"{verb} them too"])
    chosen = await dialog.add_class("-roomy").show()
    return None if chosen is None else chosen == [1]
