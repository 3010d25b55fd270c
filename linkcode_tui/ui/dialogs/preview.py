"""A list with more about the highlighted entry below it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from textual.widget import Widget

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.pager import Pager
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.terminal.keys import Input, key_of
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain

T = TypeVar("T")

# Keys that pass over an entry do not start loading it.
SETTLE_SECONDS = 0.05


class PreviewPicker(Picker[T]):
    PINS_CELLS = True

    def __init__(
        self,
        stack: DialogStack,
        title: str,
        entries: Sequence[Entry[T]],
        preview: Callable[[T], Awaitable[Sequence[Block]]],
    ) -> None:
        super().__init__(stack, title, entries)
        self.add_class("-roomy")
        self._preview = preview
        self._pager = Pager(())
        self._previewed: object = None
        self._loading: asyncio.Task[None] | None = None

    def body(self) -> Iterable[Widget]:
        yield from super().body()
        yield self._pager

    def fit(self, width: int, height: int) -> None:
        super().fit(width, for_list := min(height, height // 3 + 5))
        self._pager.fit(width, height - min(for_list, self.rows.count + 4))
        entry = self.highlighted
        if (value := entry.value if entry and not entry.unavailable else None) != self._previewed:
            self._previewed = value
            self._stop_loading()
            self._loading = self.stack.start(self._load(value))

    def on_unmount(self) -> None:
        self._stop_loading()

    def _stop_loading(self) -> None:
        if self._loading:
            self._loading.cancel()

    async def _load(self, value: T | None) -> None:
        await asyncio.sleep(SETTLE_SECONDS)
        try:
            blocks = () if value is None else await self._preview(value)
        except LinkCodeError as error:
            blocks = [Plain(str(error), "bad")]
        self._pager.show(blocks)
        self.refit()

    async def press(self, event: Input) -> None:
        if key_of(event) in ("pageup", "pagedown"):
            self._pager.page(key_of(event))
            return
        await super().press(event)
        if self.is_on_top:
            self.refit()
