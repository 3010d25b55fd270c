"""A thread's unsent review comments. Its host keeps them, as it does drafts."""

from pydantic import TypeAdapter

from linkcode_tui.model.diffs import Line
from linkcode_tui.model.review import Comment
from linkcode_tui.ui.link import ThreadRef

_STORED = TypeAdapter(list[Comment])


class Comments:
    def __init__(self, ref: ThreadRef) -> None:
        self._ref = ref
        self._key = f"{ref.id}/comments"
        self.all: list[Comment] = []

    async def load(self) -> None:
        self.all = _STORED.validate_json(await self._ref.environment.draft_text(self._key) or "[]")

    def on(self, path: str, line: Line) -> Comment | None:
        place = path, line.number, line.sign == "-"
        return next((comment for comment in self.all if comment[:3] == place), None)

    async def put(self, path: str, line: Line, text: str) -> None:
        """Empty text removes it."""
        added = [Comment(path, line.number, line.sign == "-", line.text, text)] if text else []
        await self.replace([it for it in self.all if it != self.on(path, line)] + added)

    async def replace(self, comments: list[Comment]) -> None:
        self.all = comments
        stored = _STORED.dump_json(comments).decode() if comments else ""
        await self._ref.environment.save_draft_text(self._key, stored)
