"""One thread's items: the current turn in memory, the rest in the database."""

from typing import Literal

from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.conversation.items import Item, Message, ToolCall


class Conversation:
    """The items of a thread, or of one of its tasks."""

    def __init__(self, thread_id: str, store: ThreadStore, *, is_searchable: bool) -> None:
        self._is_searchable = is_searchable
        self._unindexed_from: int | None = None
        self._thread_id = thread_id
        self._store = store
        self.count = store.database.item_count(thread_id)
        self._recent: dict[int, Item] = {}
        self._chunks: dict[int, list[str]] = {}
        self._indexes: dict[str, int] = {}

    def put(self, item: Item, key: str | None = None) -> int:
        index = self.count if key is None else self._indexes.setdefault(key, self.count)
        self.replace(index, item)
        return index

    def replace(self, index: int, item: Item) -> None:
        if index not in self._recent or self._read(index) != item:
            if index == self.count and self._unindexed_from is None:
                self._unindexed_from = index
            self._recent[index] = item
            self.count = max(self.count, index + 1)
            self._store.put_item(self._thread_id, index, self._read)

    def stream(self, key: str, kind: Literal["user", "assistant", "thinking"], text: str) -> None:
        if (index := self._indexes.get(key)) is not None:
            self._chunks.setdefault(index, []).append(text)
            self._store.put_item(self._thread_id, index, self._read, only_grew=True)
        elif text.strip():
            self.put(Message(kind=kind, text=text), key)

    def items(self, start: int, stop: int) -> dict[int, Item]:
        indexes = range(max(0, start), min(stop, self.count))
        missing = [index for index in indexes if index not in self._recent]
        stored: dict[int, Item] = {}
        if missing:
            rows = self._store.database.items(self._thread_id, missing[0], missing[-1] + 1)
            stored = dict(enumerate(rows, missing[0]))
        return {i: self._read(i) if i in self._recent else stored[i] for i in indexes}

    def cancel_open_calls(self, since: int) -> None:
        """Those from this index on, and any earlier ones that are still in memory."""
        for index, item in (self.items(since, self.count) | self._recent).items():
            if _is_open(item):
                self.replace(index, item.but(status="cancelled"))

    def index_what_was_said(self, *, turn_is_over: bool) -> None:
        """The user's messages, and each reply that no tool call or other reply follows."""
        if not self._is_searchable or self._unindexed_from is None:
            return
        said, ends_turn = [], turn_is_over
        for index, item in reversed(self.items(self._unindexed_from, self.count).items()):
            if item.kind == "user" or (item.kind == "assistant" and ends_turn):
                said.append((index, item.text))
            if item.kind in ("user", "assistant", "tool"):
                ends_turn = item.kind == "user"
        for index, text in reversed(said):
            self._store.make_searchable(self._thread_id, index, text)
        self._unindexed_from = None if turn_is_over else self.count

    def save_and_forget(self, *, keep_open_calls: bool = False, durably: bool = False) -> None:
        """Free the memory, and the keys, of what is now safe on disk."""
        self.index_what_was_said(turn_is_over=True)
        kept = {i: item for i, item in self._recent.items() if keep_open_calls and _is_open(item)}
        self._indexes = {key: index for key, index in self._indexes.items() if index in kept}
        self._store.try_to_save(durably=durably)
        if self._store.storage_error is None:
            self._recent = kept

    def reload(self, start: int) -> None:
        """After the stored items from `start` on were taken away, or put back."""
        self.count = self._store.database.item_count(self._thread_id)
        self._recent, self._indexes, self._unindexed_from = {}, {}, start
        self.index_what_was_said(turn_is_over=True)
        for observer in self._store.observers:
            observer.conversation_replaced(self._thread_id)

    def _read(self, index: int) -> Item:
        item = self._recent[index]
        if chunks := self._chunks.pop(index, None):
            item = self._recent[index] = item.but(text="".join([item.text, *chunks]))
        return item


def _is_open(item: Item) -> bool:
    return isinstance(item, ToolCall) and item.status == "running"
