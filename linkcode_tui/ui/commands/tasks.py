"""The Agents view: subagents and background work."""

import time
from collections.abc import Sequence
from functools import partial

from linkcode_tui.model.conversation.tasks import Task, as_tree
from linkcode_tui.model.text import duration
from linkcode_tui.ui.commands.threads import go_to, not_begun
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.picker import Entry
from linkcode_tui.ui.dialogs.preview import PreviewPicker
from linkcode_tui.ui.keymap import thread_command
from linkcode_tui.ui.mirror import ThreadRef
from linkcode_tui.ui.widgets.transcript.blocks import Block, Divider
from linkcode_tui.ui.widgets.transcript.items import preview_of
from linkcode_tui.ui.window import Window

PREVIEW_ITEMS = 30


class _AgentsView(PreviewPicker[str]):
    HINTS = "enter Open or stop  esc Close"

    def __init__(self, window: Window, ref: ThreadRef, tasks: list[Task]) -> None:
        self._ref = ref
        self.tasks = {task.id: task for task in tasks}
        super().__init__(window, "Agents", self._entries(window), self._blocks)

    def on_mount(self) -> None:
        self.set_interval(1, lambda: self.window.start(self._update(), quietly=True))

    async def _update(self) -> None:
        self.tasks = {task.id: task for task in await self._ref.environment.tasks(self._ref.id)}
        if self.is_attached:
            self.update_entries(self._entries(self.window))

    def _entries(self, window: Window) -> list[Entry[str]]:
        asking = {request.task_id for request in self._ref.thread.requests}
        entries = []
        for depth, task in as_tree(list(self.tasks.values())):
            state, word = ("awaiting_input", "asks") if task.id in asking else (task.status,) * 2
            elapsed = duration((task.ended_at or time.time()) - task.started_at)
            title = f"{window.app.look.glyph(state)} {task.title or 'Subagent'}"
            entries.append(Entry(task.id, title, note=f"{word} {elapsed}", depth=depth))
        return entries

    async def _blocks(self, task_id: str) -> Sequence[Block]:
        items = await self._ref.environment.items(self._ref.id, 0, PREVIEW_ITEMS, task_id)
        return [Divider(self.tasks[task_id].title), *preview_of(items.values())]


async def _open(window: Window, ref: ThreadRef, task: Task) -> None:
    await go_to(window, ref)
    window.show_task(task)


@thread_command(
    "tasks.view",
    "Agents: subagents and background tasks",
    "a",
    "conversation",
    needs="tasks",
    footer="Agents",
    unavailable=not_begun,
)
async def show_tasks(window: Window, ref: ThreadRef) -> None:
    if not (tasks := await ref.environment.tasks(ref.id)):
        window.say("This thread has started no subagent or background task.")
        return
    view = _AgentsView(window, ref, tasks)
    if (task := view.tasks.get(await view.show() or "")) is None:
        return
    if task.status != "running":
        await _open(window, ref, task)
        return
    can_stop = task.is_users or (ref.agent and ref.agent.can_stop_tasks)
    actions: list[Action] = [
        Entry(partial(_open, window, ref, task), "Open its conversation"),
        Entry(
            partial(ref.environment.stop_task, ref.id, task.id),
            "Stop it",
            unavailable=None if can_stop else f"{ref.agent_label} cannot stop one task.",
        ),
    ]
    await choose_action(window, task.title, actions)
