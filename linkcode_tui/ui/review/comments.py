"""A thread's unsent review comments. Its host keeps them, as it does drafts."""

from pydantic import TypeAdapter

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.conversation.diffs import Line, numbered
from linkcode_tui.model.conversation.items import FileDiff
from linkcode_tui.model.files.review import Comment

_STORED = TypeAdapter(list[Comment])


class Comments:
    def __init__(self, ref: ThreadRef) -> None:
        self._ref = ref
        self._key = f"{ref.id}/comments"
        self.all: list[Comment] = []

    async def load(self) -> None:
        self.all = _STORED.validate_json(await self._ref.environment.draft_text(self._key) or "[]")

    def on(self, path: str, line: Line) -> Comment | None:
        place = path, line.number, line.sign == "-", line.text
        return next((comment for comment in self.all if comment[:4] == place), None)

    async def put(self, path: str, line: Line, text: str) -> None:
        """Empty text removes it."""
        await self.load()  # Another window may have added some.
        added = [Comment(path, line.number, line.sign == "-", line.text, text)] if text else []
        await self.replace([it for it in self.all if it != self.on(path, line)] + added)

    async def follow(self, diff: FileDiff) -> None:
        """When lines come or go above a comment, it moves with its own."""

        def moved(comment: Comment) -> Comment:
            if comment.path != diff.path or not comment.line:
                return comment
            alike = (it for it in numbered(diff) if it.text == comment.code and it.sign != "@")
            numbers = (it.number for it in alike if (it.sign == "-") == comment.is_removed)
            nearest = min(numbers, key=lambda it: abs(it - comment.line), default=comment.line)
            return comment._replace(line=nearest)

        if list(map(moved, self.all)) != self.all:
            await self.load()
            await self.replace(list(map(moved, self.all)))

    async def replace(self, comments: list[Comment]) -> None:
        self.all = comments
        stored = _STORED.dump_json(comments).decode() if comments else ""
        await self._ref.environment.save_draft_text(self._key, stored)
