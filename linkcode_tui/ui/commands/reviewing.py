"""Opening the review screen."""

from functools import partial

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.ui.commands import shipping
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.messages import submit
from linkcode_tui.ui.commands.registry import COMMANDS, run_command, thread_command
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.review.changes import ReviewActions, ReviewScreen
from linkcode_tui.ui.review.screen import Waiting


def waiting_requests(context: Context) -> Waiting:
    return Waiting(
        how_many=lambda: len(context.mirrors.threads(lambda thread: thread.requests)),
        keys=context.keymap.keys["request.next"],
        key_label=context.keymap.label("request.next"),
        answer=partial(run_command, context, COMMANDS["request.next"]),
    )


@thread_command("review.open", "Review changes", "ctrl+r", needs="changeset", unavailable=not_begun)
async def review(context: Context, ref: ThreadRef) -> None:
    actions = ReviewActions(
        send=partial(submit, context, ref),
        commit=partial(shipping.commit_files, context, ref),
        push=partial(shipping.push, context, ref),
        open_pull_request=partial(shipping.open_pull_request, context, ref),
    )
    await context.view.go_to(ref)  # The host watches only the files of the open thread.
    await ReviewScreen(context.dialogs, waiting_requests(context), ref, actions).show()
