"""Moving through the conversation, expanding and copying."""

from linkcode_tui.model.conversation.export import item_as_markdown
from linkcode_tui.model.conversation.items import Item, ToolCall
from linkcode_tui.model.text import plural
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.keymap import command
from linkcode_tui.ui.terminal.handover import copy
from linkcode_tui.ui.widgets.transcript.split import code_blocks
from linkcode_tui.ui.window import Window


@command("conversation.page_up", "Scroll up", "pageup", in_palette=False)
async def page_up(window: Window) -> None:
    window.screen.transcript.scroll_pages(-1)


@command("conversation.page_down", "Scroll down", "pagedown", in_palette=False)
async def page_down(window: Window) -> None:
    window.screen.transcript.scroll_pages(1)


@command("conversation.expand_all", "Expand or fold all tool output", "ctrl+o")
async def expand_all(window: Window) -> None:
    if document := window.screen.transcript.document:
        document.reading.expand_all ^= True
        document.reading.toggled.clear()


@command("conversation.up", "Previous item", "k up", "conversation", footer="Up", in_palette=False)
async def step_up(window: Window) -> None:
    window.screen.transcript.step(-1)


@command(
    "conversation.down", "Next item", "j down", "conversation", footer="Down", in_palette=False
)
async def step_down(window: Window) -> None:
    window.screen.transcript.step(1)


@command("conversation.start", "Go to the start of the thread", "g home", "conversation")
async def go_to_start(window: Window) -> None:
    if document := window.screen.transcript.document:
        document.reading.top, document.reading.cursor = document.start_of(0), 0


@command("conversation.end", "Go to the end of the thread", "G end", "conversation")
async def go_to_end(window: Window) -> None:
    if document := window.screen.transcript.document:
        document.reading.top, document.reading.cursor = None, document.count - 1


@command(
    "conversation.toggle",
    "Expand or fold this item",
    "enter space",
    "conversation",
    footer="Expand",
    in_palette=False,
)
async def toggle(window: Window) -> None:
    view = window.screen.transcript
    if view.document and view.document.reading.cursor is not None:
        view.toggle(view.document.reading.cursor)


def _item_to_copy(window: Window) -> Item | None:
    """The one under the cursor or, from elsewhere, the agent's last message."""
    view = window.screen.transcript
    if window.screen.focused is view or view.document is None:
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
    unavailable=lambda window: None if _item_to_copy(window) else "There is no message yet.",
)
async def copy_message(window: Window) -> None:
    if item := _item_to_copy(window):
        await copy(window, item_as_markdown(item))


@command("conversation.copy_code", "Copy code block", "c", "conversation", footer="Copy code")
async def copy_code(window: Window) -> None:
    if not (blocks := _code_in(_item_to_copy(window))):
        window.say("This message has no code block.")
        return
    entries = [Entry(code, code, note=plural(code.count("\n") + 1, "line")) for code in blocks]
    if code := await Picker(window, "Copy which?", entries).show() if blocks[1:] else blocks[0]:
        await copy(window, code)


@command(
    "conversation.leave",
    "Back to the composer",
    "escape",
    "conversation",
    footer="Back",
    in_palette=False,
)
async def leave(window: Window) -> None:
    window.screen.transcript.clear_selection()
    window.screen.focus_composer()
