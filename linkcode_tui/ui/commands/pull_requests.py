"""Linking a pull request to a thread."""

from functools import partial

from linkcode_tui.model.conversation.export import item_as_markdown
from linkcode_tui.model.thread.pull_requests import addresses_in
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.picker import Entry, TextPrompt
from linkcode_tui.ui.keymap import thread_command
from linkcode_tui.ui.mirror import ThreadRef
from linkcode_tui.ui.window import Window


async def _link(window: Window, ref: ThreadRef, url: str) -> None:
    async def link() -> None:
        problem = await ref.environment.link_pull_request(ref.id, url)
        window.say(f"Linked. {problem or ''}".strip())

    window.start(link())


@thread_command(
    "thread.link", "Link a pull request by URL", needs="link_pull_request", unavailable=not_begun
)
async def link_by_url(window: Window, ref: ThreadRef) -> None:
    note = "Such as https://github.com/OWNER/REPOSITORY/pull/123."
    if url := await TextPrompt(window, "Link a pull request", note=note).show():
        await _link(window, ref, url)


@thread_command(
    "thread.unlink",
    "Unlink the pull request",
    needs="unlink_pull_request",
    unavailable=lambda ref: None if ref.thread.pull_request else "It has no pull request.",
)
async def unlink(window: Window, ref: ThreadRef) -> None:
    await ref.environment.unlink_pull_request(ref.id)


@thread_command(
    "conversation.link",
    "Link or unlink this item's pull request",
    "l",
    "conversation",
    needs="link_pull_request",
)
async def link_from_item(window: Window, ref: ThreadRef) -> None:
    item, pull = window.screen.transcript.current_item, ref.thread.pull_request
    actions: list[Action] = [
        Entry(partial(unlink, window, ref), "Unlink from thread", address.url)
        if pull and pull.url.lower() == address.url.lower()
        else Entry(partial(_link, window, ref, address.url), "Link to thread", address.url)
        for address in addresses_in(item_as_markdown(item) if item else "")
    ]
    if actions:
        await choose_action(window, "Pull requests", actions)
    else:
        window.say("This item has no link to a pull request.")
