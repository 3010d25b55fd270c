"""A thread's conversation, with its tasks and each one's own conversation."""

from functools import cached_property

from linkcode_tui.agents import events
from linkcode_tui.host.thread.conversation import Conversation
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.conversation.tasks import Task, conversation_id


class ThreadLog:
    """Turns an agent's events into items and tasks."""

    def __init__(self, thread_id: str, store: ThreadStore) -> None:
        self._thread_id = thread_id
        self._store = store
        self._conversations: dict[str | None, Conversation] = {}

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self._store.database.tasks(self._thread_id)}

    @property
    def running(self) -> list[Task]:
        return [task for task in self.tasks.values() if task.status == "running"]

    def conversation(self, task_id: str | None = None) -> Conversation:
        if task_id not in self._conversations:
            own_id = conversation_id(self._thread_id, task_id)
            self._conversations[task_id] = Conversation(
                own_id, self._store, is_searchable=not task_id
            )
        return self._conversations[task_id]

    def record(self, event: events.Event, now: float, task_id: str | None = None) -> None:
        """Events that are not about the conversation are ignored."""
        match event:
            case events.TextDelta(key, kind, text):
                self.conversation(task_id).stream(key, kind, text)
            case events.ItemReported(item, key):
                self.conversation(task_id).put(item, key)
            case events.InTask(task_id, inner):
                self.record(inner, now, task_id)
            case events.TaskChanged():
                self._change_task(event, now)

    def dismiss(self, task_id: str) -> None:
        self.tasks[task_id] = task = self.tasks[task_id].but(is_dismissed=True)
        self._store.put_task(self._thread_id, task)

    def _change_task(self, change: events.TaskChanged, now: float) -> None:
        before = self.tasks.get(change.id)
        given = {name: value for name, value in vars(change).items() if value is not None}
        task = (before or Task(id=change.id, started_at=now)).but(**given)
        task = task.but(ended_at=None if task.status == "running" else task.ended_at or now)
        if task == before:
            return
        self.tasks[task.id] = task
        self._store.put_task(self._thread_id, task)
        if task.status != "running":
            self.conversation(task.id).cancel_open_calls(0)
            self.conversation(task.id).save_and_forget()
