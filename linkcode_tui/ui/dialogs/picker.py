"""Typing a line, or choosing from a list that typing narrows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input as Field

from linkcode_tui.model.text import as_typed, one_line, visible
from linkcode_tui.ui.dialogs.base import CANCEL_KEYS, Dialog, DialogStack
from linkcode_tui.ui.dialogs.pager import Pager
from linkcode_tui.ui.terminal.clicks import ClickJudge
from linkcode_tui.ui.terminal.keys import Input, key_of, run_editing_key, text_of
from linkcode_tui.ui.widgets.lines import Runs
from linkcode_tui.ui.widgets.painted import RowList
from linkcode_tui.ui.widgets.transcript.items import verbatim

T = TypeVar("T")

MOST_ROWS = 22
SAMPLED_LABELS = 100
LONGEST_LINE = 8_000


@dataclass(frozen=True)
class Entry(Generic[T]):
    """One row of a picker, and the value that choosing it gives."""

    value: T
    label: str
    detail: str = ""
    note: str = ""
    """At the right end, such as its key or its present value."""
    unavailable: str | None = None
    depth: int = 0
    snippet: tuple[str, str, str] | None = None
    """The label in three parts, of which the second is highlighted."""


NOTHING: Entry[Any] = Entry(None, "Nothing matches", unavailable=" ")


def matching(entries: Sequence[Entry[T]], query: str) -> list[Entry[T]]:
    """Those with every typed word. Labels that start with the query come first."""
    start, words = query.casefold().strip(), query.casefold().split()
    found = [e for e in entries if all(w in f"{e.label} {e.detail}".casefold() for w in words)]

    def rank(entry: Entry[T]) -> tuple[bool, ...]:
        label = entry.label.casefold()
        return (
            label != start,
            not label.startswith(start),
            start not in label,
            bool(entry.unavailable),
        )

    return sorted(found, key=rank) if words else found


class LineDialog(Dialog[T]):
    """A dialog with one line to type in."""

    def __init__(self, stack: DialogStack, title: str, hints: str, placeholder: str = "") -> None:
        super().__init__(stack, title, hints)
        self.field = Field(placeholder=placeholder, select_on_focus=False)
        self.field.cursor_blink = False

    def set_text(self, text: str) -> None:
        self.field.value = text
        self.field.cursor_position = len(text)

    async def edit(self, event: Input) -> None:
        if (text := text_of(event)) is None:
            await run_editing_key(self.field, key_of(event))
        else:
            line = as_typed(" ".join(text[:LONGEST_LINE].strip("\r\n").expandtabs(1).splitlines()))
            self.field.replace(line, *self.field.selection)


class TextPrompt(LineDialog[str]):
    def __init__(
        self,
        stack: DialogStack,
        title: str,
        value: str = "",
        *,
        note: str = "",
        secret: bool = False,
    ) -> None:
        super().__init__(stack, title, "enter Confirm  esc Cancel")
        self.field.password = secret
        self._value = as_typed(value)
        self._note = Pager(verbatim(note, "muted", 1, at_words=True))

    def body(self) -> Iterable[Widget]:
        yield self._note
        yield self.field

    def fit(self, width: int, height: int) -> None:
        self._note.fit(width, height - 2)

    def on_mount(self) -> None:
        self.set_text(self._value)
        self.field.select_all()

    async def press(self, event: Input) -> None:
        if key_of(event) in CANCEL_KEYS:
            self.close(None)
        elif key_of(event) == "enter":
            self.close(self.field.value)
        else:
            await self.edit(event)


class _Entries(RowList):
    """A picker's rows."""

    def __init__(self, choose: Callable[[], None]) -> None:
        super().__init__()
        self.entries: Sequence[Entry[Any]] = ()
        self._choose = choose
        self._label_width = 0

    @property
    def count(self) -> int:
        return len(self.entries)

    def draw(self, width: int, height: int) -> list[Strip]:
        """Details line up in a column, which the longest labels may overrun."""
        detailed = (it for it in self.entries[:SAMPLED_LABELS] if it.unavailable or it.detail)
        widths = (len(it.label) + 2 * it.depth for it in detailed)
        self._label_width = max((it for it in widths if it <= width * 2 // 5), default=0)
        return super().draw(width, height)

    def entry(self, index: int) -> list[tuple[Runs, Runs]]:
        look, entry = self.look, self.entries[index]
        label = one_line(entry.label)
        gap = " " * (2 + max(0, self._label_width - 2 * entry.depth - cell_len(label)))
        left = [
            Segment("  " * entry.depth, look.text),
            Segment(label, look.muted if entry.unavailable else look.text),
            Segment(f"{gap}{one_line(entry.unavailable or entry.detail)}".rstrip(), look.muted),
        ]
        if entry.snippet:
            styles = look.muted, look.warning + Style(bold=True, underline=True), look.muted
            left = list(map(Segment, map(visible, entry.snippet), styles))
        return [(left, [Segment(one_line(entry.note, 36), look.accent)])]

    def clicked(self, index: int) -> None:
        self.move_to(index)
        self._choose()


class Picker(LineDialog[T], ClickJudge):
    HINTS = "enter Choose  esc Back"

    def __init__(
        self, stack: DialogStack, title: str, entries: Sequence[Entry[T]], start: T | None = None
    ) -> None:
        super().__init__(stack, title, self.HINTS, "Type to filter")
        self.add_class("-picker")
        self.all_entries = entries
        self.rows = _Entries(self.choose)
        self.rows.entries = entries
        self.rows.cursor = next((n for n, entry in enumerate(entries) if entry.value == start), 0)

    def body(self) -> Iterable[Widget]:
        yield self.field
        yield self.rows

    def fit(self, width: int, height: int) -> None:
        self.rows.styles.height = shown = max(1, min(self.rows.count, MOST_ROWS, height - 4))
        more = f"{shown} of {self.rows.count:,} shown  " if shown < self.rows.count else ""
        self.frame.border_subtitle = Content(more + self.HINTS)

    @property
    def highlighted(self) -> Entry[T] | None:
        cursor = self.rows.cursor
        return self.rows.entries[cursor] if cursor is not None and self.rows.count else None

    def list_entries(self, entries: Sequence[Entry[T]]) -> None:
        self.rows.entries = entries
        self.refit()
        self.rows.move_to(0)

    def update_entries(self, entries: Sequence[Entry[T]]) -> None:
        """A cursor that the user has moved stays on its entry."""
        kept = self.highlighted.value if self.highlighted and self.rows.cursor else None
        self.all_entries = entries
        self.query_changed(self.field.value)
        values = [entry.value for entry in self.rows.entries]
        self.rows.move_to(values.index(kept) if kept in values else 0)
        self.refit()

    def query_changed(self, query: str) -> None:
        self.list_entries(matching(self.all_entries, query) or [NOTHING])

    def takes_press(self, event: events.MouseDown, *, is_repeat: bool) -> bool:
        """The first click may have put other entries under the pointer."""
        return not (is_repeat and self.rows.region.contains_point(event.screen_offset))

    def choose(self) -> None:
        if (entry := self.highlighted) and not entry.unavailable:
            self.close(entry.value)

    async def press(self, event: Input) -> None:
        key, page = key_of(event), self.rows.page
        if key in CANCEL_KEYS:
            self.close(None)
        elif key == "enter":
            self.choose()
        elif step := {"up": -1, "down": 1, "pageup": -page, "pagedown": page}.get(key):
            self.rows.move(step)
        else:
            before = self.field.value
            await self.edit(event)
            if self.field.value != before:
                self.query_changed(self.field.value)


async def pick_unless_alone(
    stack: DialogStack, title: str, entries: Sequence[Entry[T]]
) -> T | None:
    """The only entry is taken without asking."""
    if len(entries) == 1:
        return entries[0].value
    return await Picker(stack, title, entries).show()
