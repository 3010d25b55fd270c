"""Every pending request, with the whole of the highlighted one below the list."""

from collections.abc import Iterable, Sequence

from textual.widget import Widget

from linkcode_tui.model.requests import Request
from linkcode_tui.ui.dialogs.base import key_of
from linkcode_tui.ui.dialogs.pager import Pager
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.keyboard import Input
from linkcode_tui.ui.link import ThreadRef
from linkcode_tui.ui.transcript.blocks import Divider
from linkcode_tui.ui.transcript.items import verbatim
from linkcode_tui.ui.window import Window

Pending = tuple[ThreadRef, Request]


class Inbox(Picker[Pending]):
    HINTS = "enter Answer  esc Close"

    def __init__(self, window: Window, entries: Sequence[Entry[Pending]]) -> None:
        super().__init__(window, "Inbox", entries)
        self._preview = Pager(())

    def body(self) -> Iterable[Widget]:
        yield from super().body()
        yield self._preview

    def fit(self, width: int, height: int) -> None:
        self.rows.styles.height = rows = max(1, min(self.rows.count, height // 3))
        entry = self.highlighted
        request = entry.value[1] if entry and not entry.unavailable else None
        self._preview.show([Divider(request.title), *verbatim(request.summary)] if request else ())
        self._preview.fit(width, height - rows - 4)

    async def press(self, event: Input) -> None:
        if key_of(event) in ("pageup", "pagedown"):
            self._preview.page(key_of(event))
            return
        await super().press(event)
        if self.is_current:
            self.refit()
