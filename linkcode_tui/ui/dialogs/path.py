"""Typing a directory, with completion from the machine that it is on."""

import os
from collections.abc import Awaitable, Callable

from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.terminal.keys import Input, key_of


class PathPrompt(Picker[str]):
    HINTS = "tab Complete  enter Confirm  esc Cancel"

    def __init__(
        self,
        stack: DialogStack,
        title: str,
        start: str,
        complete: Callable[[str], Awaitable[list[str]]],
    ) -> None:
        super().__init__(stack, title, ())
        self.field.placeholder = "Path"
        self._start = start
        self._complete = complete

    def on_mount(self) -> None:
        self._go_to(self._start)

    def _go_to(self, path: str) -> None:
        self.set_text(path)
        self.query_changed(path)

    def query_changed(self, query: str) -> None:
        self.rows.cursor = None
        # Typing an absolute path over the suggested one starts afresh, as in Emacs.
        if (restart := max(query.rfind("//"), query.rfind("/~"))) >= 0:
            self.set_text(query := query[restart + 1 :])
        self.stack.start(self._list(query), quietly=True)

    async def _list(self, query: str) -> None:
        paths = await self._complete(query)
        if query == self.field.value and self.is_attached:
            self.list_entries([Entry(path, path) for path in paths])
            self.rows.cursor = None
            self.rows.redraw()

    def choose(self) -> None:
        self.close(self.highlighted.value if self.highlighted else self.field.value.strip() or None)

    async def press(self, event: Input) -> None:
        if key_of(event) != "tab":
            await super().press(event)
        elif self.highlighted:
            self._go_to(self.highlighted.value)
        else:
            self.stack.start(self._complete_typed(), holds_keys=True)

    async def _complete_typed(self) -> None:
        typed = self.field.value
        if (paths := await self._complete(typed)) and typed == self.field.value:
            self._go_to(max(typed, os.path.commonprefix(paths), key=len))  # noqa: RUF071
