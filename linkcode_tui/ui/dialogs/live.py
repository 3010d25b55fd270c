"""A picker whose entries are looked up as the user types."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar

from linkcode_tui.ui.dialogs.picker import NOTHING, Entry, Picker, matching

T = TypeVar("T")

Lookup = Coroutine[Any, Any, Sequence[Entry[T]]]


class LivePicker(Picker[T]):
    """What is looked up follows its own entries. A slow source holds up no other."""

    _own: Sequence[Entry[T]] = ()
    _found: Sequence[Sequence[Entry[T]]] = ()
    _pending: Sequence[asyncio.Task[None]] = ()

    def look_up(self, query: str) -> Sequence[Lookup[T]]:
        raise NotImplementedError

    def nothing_to_choose(self) -> None:
        """Enter was pressed on an empty list."""

    def on_mount(self) -> None:
        self.query_changed(self.field.value)

    def on_unmount(self) -> None:
        self._cancel()

    def _cancel(self) -> None:
        for task in self._pending:
            task.cancel()

    def query_changed(self, query: str) -> None:
        self._cancel()
        self._own, lookups = matching(self.all_entries, query), self.look_up(query)
        # Earlier results stay until their source replaces them, so the list does not flicker.
        if len(lookups) != len(self._found):
            self._found = [()] * len(lookups)
        self._pending = [self.stack.start(self._take(*each)) for each in enumerate(lookups)]
        for task, lookup in zip(self._pending, lookups, strict=True):
            task.add_done_callback(lambda _, lookup=lookup: lookup.close())  # type: ignore[misc]
        self._show(0)

    async def _take(self, number: int, lookup: Lookup[T]) -> None:
        found: Sequence[Entry[T]] = ()
        try:
            found = await lookup
        finally:
            if asyncio.current_task() in self._pending and self.is_attached:
                self._found = [found if n == number else it for n, it in enumerate(self._found)]
                self._show(self.rows.cursor or 0)

    def _show(self, cursor: int) -> None:
        entries = [*self._own, *(entry for found in self._found for entry in found)]
        self.list_entries(entries or ([NOTHING] if self.field.value else []))
        self.rows.move_to(cursor)

    def choose(self) -> None:
        async def choose_when_listed() -> None:
            if self._pending:
                await asyncio.wait(self._pending)
            if self.highlighted not in (None, NOTHING):
                Picker.choose(self)
            else:
                self.nothing_to_choose()

        if (self.rows.cursor or 0) < len(self._own):
            super().choose()
        else:
            self.stack.start(choose_when_listed(), holds_keys=True)
