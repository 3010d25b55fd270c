"""Moving through the conversation, expanding and copying."""

from linkcode_tui.model.conversation.export import item_as_markdown
from linkcode_tui.model.conversation.items import Item, ToolCall
from linkcode_tui.model.text import plural
from linkcode_tui.ui.commands.clipboard import copy
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import command
from linkcode_tui.ui.dialogs.picker import Entry, pick_unless_alone
from linkcode_tui.ui.widgets.transcript.split import code_blocks


@command("conversation.page_up", "Scroll up", "pageup", in_palette=False)
async def page_up(context: Context) -> None:
    context.panes.transcript.scroll_pages(-1)


@command("conversation.page_down", "Scroll down", "pagedown", in_palette=False)
async def page_down(context: Context) -> None:
    context.panes.transcript.scroll_pages(1)


@command("conversation.expand_all", "Expand or fold all tool output", "ctrl+o")
async def expand_all(context: Context) -> None:
    if document := context.panes.transcript.document:
        document.bookmark.expand_all ^= True
        document.bookmark.toggled.clear()


@command("conversation.up", "Previous item", "k up", "conversation", footer="Up", in_palette=False)
async def step_up(context: Context) -> None:
    context.panes.transcript.step(-1)


@command(
    "conversation.down", "Next item", "j down", "conversation", footer="Down", in_palette=False
)
async def step_down(context: Context) -> None:
    context.panes.transcript.step(1)


@command("conversation.start", "Go to the start of the thread", "g home", "conversation")
async def go_to_start(context: Context) -> None:
    if document := context.panes.transcript.document:
        document.bookmark.top, document.bookmark.cursor = document.start_of(0), 0


@command("conversation.end", "Go to the end of the thread", "G end", "conversation")
async def go_to_end(context: Context) -> None:
    if document := context.panes.transcript.document:
        document.bookmark.top, document.bookmark.cursor = None, document.count - 1


@command(
    "conversation.toggle",
    "Expand or fold this item",
    "enter space",
    "conversation",
    footer="Expand",
    in_palette=False,
)
async def toggle(context: Context) -> None:
    view = context.panes.transcript
    if view.document and view.document.bookmark.cursor is not None:
        view.toggle(view.document.bookmark.cursor)


def _item_to_copy(context: Context) -> Item | None:
    """The one under the cursor or, from elsewhere, the agent's last message."""
    view = context.panes.transcript
    if context.panes.focused_pane == "conversation" or view.document is None:
        return view.current_item
    newest_first = sorted(view.document.items.items(), reverse=True)
    return next((item for _, item in newest_first if item.kind == "assistant"), None)


def _code_in(item: Item | None) -> list[str]:
    if isinstance(item, ToolCall):
        return list(filter(None, [item.detail, item.output, *(d.hunks for d in item.diffs)]))
    return code_blocks(item.text) if item else []


@command(
    "conversation.copy",
    "Copy message",
    "y",
    "conversation",
    footer="Copy",
    unavailable=lambda context: None if _item_to_copy(context) else "There is no message yet.",
)
async def copy_message(context: Context) -> None:
    if item := _item_to_copy(context):
        await copy(context, item_as_markdown(item))


@command("conversation.copy_code", "Copy code block", "c", "conversation", footer="Copy code")
async def copy_code(context: Context) -> None:
    if not (blocks := _code_in(_item_to_copy(context))):
        context.feedback.say("This message has no code block.")
        return
    entries = [Entry(code, code, note=plural(code.count("\n") + 1, "line")) for code in blocks]
    if code := await pick_unless_alone(context.dialogs, "Copy which?", entries):
        await copy(context, code)


@command(
    "conversation.leave",
    "Back to the composer",
    "escape",
    "conversation",
    footer="Back",
    in_palette=False,
)
async def leave(context: Context) -> None:
    context.panes.transcript.clear_selection()
    context.panes.focus_composer()
