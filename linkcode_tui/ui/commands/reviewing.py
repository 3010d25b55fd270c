"""Opening the review screen."""

from linkcode_tui.ui.commands.threads import go_to, not_begun
from linkcode_tui.ui.keymap import thread_command
from linkcode_tui.ui.mirror import ThreadRef
from linkcode_tui.ui.window import Window


@thread_command("review.open", "Review changes", "ctrl+r", needs="changeset", unavailable=not_begun)
async def review(window: Window, ref: ThreadRef) -> None:
    from linkcode_tui.ui.review.changes import ReviewScreen

    await go_to(window, ref)  # the host watches the files of the open thread
    await ReviewScreen(window, ref).show()
