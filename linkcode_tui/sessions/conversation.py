"""One thread's items: the current turn in memory, the rest in the database."""

from typing import Literal

from linkcode_tui.model.items import Item, Message, ToolCall
from linkcode_tui.sessions.records import Records


class Conversation:
    def __init__(self, thread_id: str, records: Records) -> None:
        self._thread_id = thread_id
        self._records = records
        self.count = records.database.item_count(thread_id)
        self._recent: dict[int, Item] = {}
        self._chunks: dict[int, list[str]] = {}
        self._indexes: dict[str, int] = {}

    def put(self, item: Item, key: str | None = None) -> None:
        index = self.count if key is None else self._indexes.setdefault(key, self.count)
        if index not in self._recent or self._read(index) != item:
            self._set(index, item)

    def stream(self, key: str, kind: Literal["assistant", "thinking"], text: str) -> None:
        if (index := self._indexes.get(key)) is not None:
            self._chunks.setdefault(index, []).append(text)
            self._records.put_item(self._thread_id, index, self._read, only_grew=True)
        elif text.strip():
            self.put(Message(kind=kind, text=text), key)

    def items(self, start: int, stop: int) -> dict[int, Item]:
        indexes = range(max(0, start), min(stop, self.count))
        missing = [index for index in indexes if index not in self._recent]
        stored: dict[int, Item] = {}
        if missing:
            rows = self._records.database.items(self._thread_id, missing[0], missing[-1] + 1)
            stored = dict(enumerate(rows, missing[0]))
        return {i: self._read(i) if i in self._recent else stored[i] for i in indexes}

    def cancel_open_calls(self, since: int) -> None:
        for index, item in self.items(since, self.count).items():
            if isinstance(item, ToolCall) and item.status == "running":
                self._set(index, item.but(status="cancelled"))

    def end_turn(self) -> None:
        """Save, and free the memory of what is now safe on disk."""
        self._indexes.clear()
        self._records.try_to_save()
        if self._records.storage_error is None:
            self._recent.clear()

    def _set(self, index: int, item: Item) -> None:
        self._recent[index] = item
        self.count = max(self.count, index + 1)
        self._records.put_item(self._thread_id, index, self._read)

    def _read(self, index: int) -> Item:
        item = self._recent[index]
        if chunks := self._chunks.pop(index, None):
            item = self._recent[index] = item.but(text="".join([item.text, *chunks]))
        return item
