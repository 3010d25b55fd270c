"""The Agents view: subagents and background work."""

import time
from collections.abc import Sequence
from functools import partial

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.conversation.tasks import Task, as_tree
from linkcode_tui.model.text import duration
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import thread_command
from linkcode_tui.ui.commands.threads import not_begun
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.picker import Entry
from linkcode_tui.ui.dialogs.preview import PreviewPicker
from linkcode_tui.ui.widgets.transcript.blocks import Block, Divider
from linkcode_tui.ui.widgets.transcript.items import preview_of

PREVIEW_ITEMS = 30


class _AgentsView(PreviewPicker[str]):
    """A thread's subtasks as a tree, brought up to date each second."""

    HINTS = "enter Open or stop  esc Close"

    def __init__(self, stack: DialogStack, ref: ThreadRef, tasks: list[Task]) -> None:
        self._ref = ref
        self.tasks = {task.id: task for task in tasks}
        super().__init__(stack, "Agents", (), self._blocks)

    def on_mount(self) -> None:
        self.update_entries(self._entries())
        self.set_interval(1, lambda: self.stack.start(self._update(), quietly=True))

    async def _update(self) -> None:
        self.tasks = {task.id: task for task in await self._ref.environment.tasks(self._ref.id)}
        if self.is_attached:
            self.update_entries(self._entries())

    def _entries(self) -> list[Entry[str]]:
        asking = {request.task_id for request in self._ref.thread.requests}
        entries = []
        for depth, task in as_tree(list(self.tasks.values())):
            state, word = (
                ("awaiting_input", "asks") if task.id in asking else (task.status, task.status)
            )
            elapsed = duration((task.ended_at or time.time()) - task.started_at)
            title = f"{self.rows.look.glyph(state)} {task.title or 'Subagent'}"
            entries.append(Entry(task.id, title, note=f"{word} {elapsed}", depth=depth))
        return entries

    async def _blocks(self, task_id: str) -> Sequence[Block]:
        items = await self._ref.environment.items(self._ref.id, 0, PREVIEW_ITEMS, task_id)
        return [Divider(self.tasks[task_id].title), *preview_of(items.values())]


async def _open(context: Context, ref: ThreadRef, task: Task) -> None:
    await context.view.go_to(ref)
    context.view.show_subtask(task)


@thread_command(
    "tasks.view",
    "Agents: subagents and background tasks",
    "a",
    "conversation",
    needs="tasks",
    footer="Agents",
    unavailable=not_begun,
)
async def show_tasks(context: Context, ref: ThreadRef) -> None:
    if not (tasks := await ref.environment.tasks(ref.id)):
        context.feedback.say("This thread has started no subagent or background task.")
        return
    view = _AgentsView(context.dialogs, ref, tasks)
    if (task := view.tasks.get(await view.show() or "")) is None:
        return
    if task.status != "running":
        await _open(context, ref, task)
        return
    can_stop = task.is_users or (ref.agent and ref.agent.can_stop_tasks)
    actions: list[Action] = [
        Entry(partial(_open, context, ref, task), "Open its conversation"),
        Entry(
            partial(ref.environment.stop_task, ref.id, task.id),
            "Stop it",
            unavailable=None if can_stop else f"{ref.agent_label} cannot stop one task.",
        ),
    ]
    await choose_action(context.dialogs, task.title, actions)
