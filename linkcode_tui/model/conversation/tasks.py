"""Work that an agent has handed to a subagent or left running in the background."""

from collections.abc import Iterator, Sequence
from typing import Literal

from linkcode_tui.model.base import Value

TaskStatus = Literal["running", "done", "failed", "stopped"]
USERS_TASK_PREFIX = "shell-"


class Task(Value):
    """One subagent, background command or `!` command of a thread."""

    id: str
    title: str = ""
    status: TaskStatus = "running"
    parent_id: str | None = None
    in_background: bool = False
    """It may outlast the turn that started it."""
    is_dismissed: bool = False
    """It was stopped on purpose, and did not just end with its agent."""
    started_at: float = 0
    ended_at: float | None = None

    @property
    def is_users(self) -> bool:
        """A `!` command, which does not end with the agent."""
        return self.id.startswith(USERS_TASK_PREFIX)


def conversation_id(thread_id: str, task_id: str | None) -> str:
    """Each task has a conversation of its own beside its thread's."""
    return f"{thread_id}/{task_id}" if task_id else thread_id


def as_tree(tasks: Sequence[Task]) -> Iterator[tuple[int, Task]]:
    """Each task with its depth, children after their parent."""
    known = {task.id for task in tasks}
    children: dict[str | None, list[Task]] = {}
    for task in sorted(tasks, key=lambda task: task.started_at, reverse=True):
        children.setdefault(task.parent_id if task.parent_id in known else None, []).append(task)
    pending = [(0, task) for task in children.get(None, ())]
    while pending:
        depth, task = pending.pop()
        yield depth, task
        pending += [(depth + 1, child) for child in children.get(task.id, ())]
