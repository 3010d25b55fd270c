"""Linking a pull request to a thread."""

from functools import partial

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.conversation.export import item_as_markdown
from linkcode_tui.model.thread.pull_requests import addresses_in
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import thread_command
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.picker import Entry, TextPrompt


async def _link(context: Context, ref: ThreadRef, url: str) -> None:
    async def link() -> None:
        problem = await ref.environment.link_pull_request(ref.id, url)
        context.feedback.say(f"Linked. {problem or ''}".strip())

    context.feedback.start(link())


@thread_command(
    "thread.link", "Link a pull request by URL", needs="link_pull_request", unavailable=not_begun
)
async def link_by_url(context: Context, ref: ThreadRef) -> None:
    note = "Such as https://github.com/OWNER/REPOSITORY/pull/123."
    if url := await TextPrompt(context.dialogs, "Link a pull request", note=note).show():
        await _link(context, ref, url)


@thread_command(
    "thread.unlink",
    "Unlink the pull request",
    needs="unlink_pull_request",
    unavailable=lambda ref: None if ref.thread.pull_request else "It has no pull request.",
)
async def unlink(context: Context, ref: ThreadRef) -> None:
    await ref.environment.unlink_pull_request(ref.id)


@thread_command(
    "conversation.link",
    "Link or unlink this item's pull request",
    "l",
    "conversation",
    needs="link_pull_request",
)
async def link_from_item(context: Context, ref: ThreadRef) -> None:
    item, pull = context.panes.transcript.current_item, ref.thread.pull_request
    actions: list[Action] = [
        Entry(partial(unlink, context, ref), "Unlink from thread", address.url)
        if pull and pull.url.lower() == address.url.lower()
        else Entry(partial(_link, context, ref, address.url), "Link to thread", address.url)
        for address in addresses_in(item_as_markdown(item) if item else "")
    ]
    if actions:
        await choose_action(context.dialogs, "Pull requests", actions)
    else:
        context.feedback.say("This item has no link to a pull request.")
