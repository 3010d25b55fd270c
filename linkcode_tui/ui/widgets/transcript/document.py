"""The part of a conversation that a window holds, as rows that can be walked from any place.

Nothing here depends on the length of the thread: no total height is ever worked out.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from textual.strip import Strip

from linkcode_tui.model.conversation.items import Item, ToolCall
from linkcode_tui.model.feed import ConversationChanges
from linkcode_tui.ui.widgets.theme import Look
from linkcode_tui.ui.widgets.transcript.blocks import Block, Divider, Plain, render
from linkcode_tui.ui.widgets.transcript.items import MarkdownBlocks, Showing, blocks_of

PAGE_ITEMS = 60
HELD_ITEMS = 600


class Place(NamedTuple):
    """A row of the conversation, named so that it survives changes above it."""

    item: int
    block: int = 0
    """0 is the space above the item."""
    row: int = 0


@dataclass
class _Layout:
    """An item's blocks, and what they were made from."""

    inputs: object = None
    blocks: list[Block] = field(default_factory=list)
    markdown: MarkdownBlocks = field(default_factory=MarkdownBlocks)


@dataclass
class Bookmark:
    """Where the user is in a thread. It outlives the items, which are fetched again."""

    top: Place | None = None
    """None while following the end."""
    cursor: int | None = None
    expand_all: bool = False
    toggled: set[int] = field(default_factory=set)


class Document:
    """The items near the view. It fetches more as the view moves, and drops distant ones."""

    def __init__(self, bookmark: Bookmark, first_unread: int, fetch: Callable[[int], None]) -> None:
        """`fetch` asks for the page that starts at an index, to be handed to `add_page`."""
        self.bookmark = bookmark
        self.count = 0
        self.items: dict[int, Item] = {}
        self.asking: frozenset[str] = frozenset()
        self.expand_key = "^o"
        self.settled_items = 0
        """How many items were from earlier turns when the last changes came."""
        self._first_unread = first_unread
        self._is_loaded = False
        self._fetch = fetch
        self._wanted: set[int] = set()
        self._layouts: dict[int, _Layout] = {}

    @property
    def end(self) -> Place:
        return Place(self.count)

    def start_of(self, index: int) -> Place:
        return Place(index, 1)

    def apply(self, changes: ConversationChanges) -> None:
        if not self._is_loaded and self._first_unread >= changes.count:
            self._first_unread = 0  # What arrives while the user watches is not marked unread.
        self._is_loaded, self.count = True, changes.count
        if changes.snapshot:
            # Keep what was final, so that a view scrolled up does not flicker.
            final = min(self.settled_items, self.count)  # A rewind can shorten the thread.
            self.items = {i: item for i, item in self.items.items() if i < final}
            self._wanted.clear()
        self.items.update(changes.items)
        if (more := changes.appended) and (item := self.items.get(more.index)):
            self.items[more.index] = item.but(text=item.text + more.text)

    def add_page(self, start: int, items: dict[int, Item]) -> None:
        self._wanted.discard(start)
        self.items = items | self.items  # What the feed sent meanwhile is newer than the page.

    def keep_near(self, index: int) -> None:
        """Fetch ahead of scrolling, and forget what is far from both here and the end."""
        for near in (index - PAGE_ITEMS // 2, index + PAGE_ITEMS):
            if 0 <= near < self.count:
                self._item(near)
        if len(self.items) > HELD_ITEMS:
            reach = HELD_ITEMS // 4
            self.items = {
                i: item
                for i, item in self.items.items()
                if abs(i - index) < reach or i >= self.count - reach
            }
            self._layouts = {i: found for i, found in self._layouts.items() if i in self.items}

    def rows_from(self, start: Place, width: int, look: Look) -> Iterator[tuple[Place, Strip]]:
        """`start` itself first, or the nearest row that still exists."""
        for index in range(start.item, self.count):
            blocks = self._blocks(index)
            first = min(start.block, len(blocks)) if index == start.item else 0
            for number in range(first, len(blocks) + 1):
                strips = self._strips(index, number, blocks, width, look)
                skip = min(start.row, len(strips) - 1) if (index, number) == start[:2] else 0
                for row in range(max(0, skip), len(strips)):
                    yield Place(index, number, row), strips[row]

    def rows_before(self, stop: Place, width: int, look: Look) -> Iterator[tuple[Place, Strip]]:
        """Upwards from the row above `stop`."""
        for index in range(min(stop.item, self.count - 1), -1, -1):
            blocks = self._blocks(index)
            last = min(stop.block, len(blocks)) if index == stop.item else len(blocks)
            for number in range(last, -1, -1):
                strips = self._strips(index, number, blocks, width, look)
                end = min(stop.row, len(strips)) if (index, number) == stop[:2] else len(strips)
                for row in range(end - 1, -1, -1):
                    yield Place(index, number, row), strips[row]

    def fraction_at(self, place: Place) -> float:
        """Roughly how far down this is."""
        return (place.item + place.block / (len(self._blocks(place.item)) + 1)) / self.count

    def _strips(
        self, index: int, number: int, blocks: list[Block], width: int, look: Look
    ) -> list[Strip]:
        if number:
            return render(blocks[number - 1], width, look)
        if index == 0:
            return []
        gap = render(Block(), width, look)
        if index == self._first_unread:
            return gap + render(Divider("New since you last looked", "accent"), width, look) + gap
        neighbours = self.items.get(index - 1), self.items.get(index)
        return [] if all(isinstance(item, ToolCall) for item in neighbours) else gap

    def _item(self, index: int) -> Item | None:
        start = index - index % PAGE_ITEMS
        if index not in self.items and start not in self._wanted:
            self._wanted.add(start)
            self._fetch(start)
        return self.items.get(index)

    def _blocks(self, index: int) -> list[Block]:
        if (item := self._item(index)) is None:
            return [Plain("…", "muted")]
        showing = Showing(
            expanded=self.bookmark.expand_all != (index in self.bookmark.toggled),
            awaits_answer=isinstance(item, ToolCall) and item.call_id in self.asking,
            thread_awaits_answer=_is_open(item) and bool(self.asking),
            expand_key=self.expand_key,
        )
        layout = self._layouts.get(index) or self._layouts.setdefault(index, _Layout())
        if layout.inputs != (item, showing) or _is_open(item):  # A running call shows its age.
            layout.inputs = item, showing
            layout.blocks = blocks_of(item, showing, layout.markdown)
        return layout.blocks


def _is_open(item: Item) -> bool:
    return isinstance(item, ToolCall) and item.status == "running"
