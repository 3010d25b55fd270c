"""Finding text in a thread, and files in its directory."""

from collections.abc import Sequence
from typing import NamedTuple

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.conversation.search import Hit
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import thread_command
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.live import LivePicker, Lookup
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.dialogs.preview import PreviewPicker
from linkcode_tui.ui.widgets.transcript.blocks import Block
from linkcode_tui.ui.widgets.transcript.items import verbatim

MOST_HITS = 50
# The path is an argument, and begins with ./, so that it is neither shell code nor an option.
_EDIT = '${VISUAL:-${EDITOR:-vi}} "./$0"'


class Found(NamedTuple):
    """An item of a thread that a search hit."""

    ref: ThreadRef
    item: int


def hit_entry(ref: ThreadRef, hit: Hit, note: str = "") -> Entry[Found]:
    snippet = hit.before, hit.match, hit.after
    return Entry(Found(ref, hit.index), hit.snippet, note=note, snippet=snippet)


async def reveal(context: Context, found: Found) -> None:
    await context.view.go_to(found.ref)
    if document := context.panes.transcript.document:
        bookmark = document.bookmark
        bookmark.top, bookmark.cursor = document.start_of(found.item), found.item
        if not bookmark.expand_all:
            bookmark.toggled.add(found.item)
        context.panes.focus_transcript()


class _Finder(LivePicker[Found]):
    """Lists the hits in one thread as the user types."""

    def __init__(self, stack: DialogStack, ref: ThreadRef) -> None:
        super().__init__(stack, "Find in this thread", ())
        self.add_class("-roomy")
        self._ref = ref

    def look_up(self, query: str) -> list[Lookup[Found]]:
        async def find() -> list[Entry[Found]]:
            hits = await self._ref.environment.find(self._ref.id, query, MOST_HITS)
            return [hit_entry(self._ref, hit) for hit in hits]

        return [find()] if query.strip() else []


@thread_command("thread.find", "Find in this thread", "ctrl+f", needs="find", unavailable=not_begun)
async def find(context: Context, ref: ThreadRef) -> None:
    if found := await _Finder(context.dialogs, ref).show():
        await reveal(context, found)


async def file_entries(ref: ThreadRef, query: str) -> list[Entry[str]]:
    return [Entry(path, path) for path in await ref.environment.complete_file(ref.id, query)]


def mention_file(context: Context, path: str) -> None:
    composer = context.panes.composer
    context.panes.focus_composer()
    if not composer.is_at_word_start:
        composer.type(" ")
    composer.type(f'@"{path}" ' if " " in path else f"@{path} ")


class _FileSearch(LivePicker[str], PreviewPicker[str]):
    """Lists a thread's files as the user types, and shows the start of one."""

    def __init__(self, stack: DialogStack, ref: ThreadRef) -> None:
        async def preview(path: str) -> Sequence[Block]:
            return [Block(), *verbatim(await ref.environment.file_start(ref.id, path), indent=2)]

        super().__init__(stack, "Search files", (), preview)
        self._ref = ref

    def look_up(self, query: str) -> list[Lookup[str]]:
        return [file_entries(self._ref, query)]


@thread_command("thread.files", "Search files", "ctrl+p", needs="file_start")
async def search_files(context: Context, ref: ThreadRef) -> None:
    if (path := await _FileSearch(context.dialogs, ref).show()) is None:
        return
    uses = [Entry("mention", "Mention it in the message"), Entry("open", "Open it in your editor")]
    match await Picker(context.dialogs, path, uses).show():
        case "mention":
            await context.view.go_to(ref)
            mention_file(context, path)
        case "open":
            context.terminal.hand_over_there(
                ref.mirror, ["/bin/sh", "-c", _EDIT, path], ref.thread.directory
            )
