"""Claude Code's to-do tools, folded into one list."""

from collections.abc import Iterable
from typing import Any

from linkcode_tui.model.conversation.items import Todo, TodoList
from linkcode_tui.wire.lines import Json

TODO_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")


class Todos:
    """The to-do list as Claude Code's calls have left it so far."""

    def __init__(self, entries: Iterable[Todo]) -> None:
        self._entries = {todo.id: todo for todo in entries}

    def after(self, arguments: Json, result: Any) -> TodoList:
        """The list once a successful call is applied."""
        match arguments, result:
            case {"todos": list(todos)}, _:
                self._entries = {
                    str(n): Todo(id=str(n), text=todo["content"], status=todo["status"])
                    for n, todo in enumerate(todos)
                }
            case _, {"task": {"id": str(task_id), "subject": str(subject)}}:
                self._entries[task_id] = Todo(id=task_id, text=subject)
            case {"taskId": task_id, "status": "deleted"}, _:
                self._entries.pop(task_id, None)
            case {"taskId": task_id}, _ if old := self._entries.get(task_id):
                text, status = arguments.get("subject"), arguments.get("status")
                self._entries[task_id] = Todo(
                    id=task_id, text=text or old.text, status=status or old.status
                )
        return TodoList(entries=tuple(self._entries.values()))
