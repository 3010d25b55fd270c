"""Creating, opening, stopping and closing threads."""

from linkcode_tui.client.mirror import Mirror, ThreadRef
from linkcode_tui.client.workflows import closing
from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import command, thread_command
from linkcode_tui.ui.commands.starting import with_recovery
from linkcode_tui.ui.commands.workspaces import pick_place
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.dialogs.picker import Entry, Picker, TextPrompt
from linkcode_tui.ui.review.blocks import leftover_blocks
from linkcode_tui.ui.widgets.sidebar import NEW_TASK
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain


@command("threads.focus", "Go to the threads", "ctrl+t", footer="Threads")
async def focus_threads(context: Context) -> None:
    if context.panes.focused_pane == "threads":
        context.panes.focus_composer()
    else:
        context.panes.focus_sidebar()


async def start_new_task(
    context: Context, mirror: Mirror, directory: str, agent: str | None
) -> None:
    """If a new task is open already, its draft moves to this one."""
    is_moving = context.view.current is not None and context.view.current.thread.is_draft
    agent = agent if agent and mirror.agent(agent) else None
    await context.view.open_new_task(mirror, directory, agent, keep_text=is_moving)
    context.panes.focus_composer()


@command("thread.new", "New task here", "ctrl+n", footer="New")
async def new_task(context: Context) -> None:
    if (
        context.view.current and context.view.current.thread.is_draft
    ):  # Its first message may be on its way.
        await context.outbox.settled(context.view.current)
        await context.mirrors.catch_up()
    if (ref := context.view.current) and not ref.thread.is_draft:
        await start_new_task(context, ref.mirror, ref.thread.workspace, ref.thread.agent)
    context.panes.focus_composer()


class _AgentPicker(Picker[str]):
    """Versions are filled in as the programs answer."""

    def __init__(self, stack: DialogStack, mirror: Mirror, start: str | None) -> None:
        entries = [Entry(agent.name, agent.label) for agent in mirror.overview.agents]
        super().__init__(stack, "Agent", entries, start)
        self.add_class("-roomy")
        self._mirror = mirror

    def on_mount(self) -> None:
        for agent in self._mirror.overview.agents:
            self.stack.start(self._describe(agent), quietly=True)

    async def _describe(self, agent: AgentInfo) -> None:
        found = await self._mirror.environment.installation(agent.name)
        described = Entry(
            agent.name,
            agent.label,
            "" if agent.is_tested else "An untested preset",
            found.problem or found.version,
            unavailable=found.hint or None,
        )
        if self.is_attached:
            self.update_entries(
                [described if e.value == agent.name else e for e in self.all_entries]
            )


async def pick_agent(context: Context, mirror: Mirror) -> str | None:
    start = context.view.current.thread.agent if context.view.current else None
    return await _AgentPicker(context.dialogs, mirror, start).show()


@command("thread.new_anywhere", "New thread")
async def new_thread(context: Context) -> None:
    mirror = context.view.current.mirror if context.view.current else context.mirrors.local
    if (agent := await pick_agent(context, mirror)) and (place := await pick_place(context)):
        await start_new_task(context, *place, agent)


def has_begun(context: Context) -> str | None:
    is_new_task = context.view.current and context.view.current.thread.is_draft
    return None if is_new_task else "This thread has begun. Start a new task first."


@command("draft.agent", "Change this task's agent", "f4", unavailable=has_begun)
async def change_agent(context: Context) -> None:
    if (ref := context.view.current) and (agent := await pick_agent(context, ref.mirror)):
        await start_new_task(context, ref.mirror, ref.thread.directory, agent)


@command("draft.directory", "Change this task's directory", "f5", unavailable=has_begun)
async def change_directory(context: Context) -> None:
    if (ref := context.view.current) and (place := await pick_place(context)):
        await start_new_task(context, *place, ref.thread.agent)


@command("threads.open", "Open", "enter", "threads", footer="Open", in_palette=False)
async def open_highlighted(context: Context) -> None:
    if ref := context.panes.sidebar.highlighted:
        await context.view.go_to(ref)
    elif (heading := context.panes.sidebar.under_cursor) is NEW_TASK:
        await new_task(context)
    else:
        context.listing.toggle_shelf(heading.id)


@command("threads.down", "Next", "j down", "threads", in_palette=False)
async def move_down(context: Context) -> None:
    context.panes.sidebar.move(1)


@command("threads.up", "Previous", "k up", "threads", in_palette=False)
async def move_up(context: Context) -> None:
    context.panes.sidebar.move(-1)


@command("threads.page_down", "Page down", "pagedown", "threads", in_palette=False)
async def page_down(context: Context) -> None:
    context.panes.sidebar.move(context.panes.sidebar.page)


@command("threads.page_up", "Page up", "pageup", "threads", in_palette=False)
async def page_up(context: Context) -> None:
    context.panes.sidebar.move(-context.panes.sidebar.page)


def has_only_subtasks(ref: ThreadRef) -> bool:
    """Whether it is between turns, and at work only in the background."""
    thread = ref.thread
    is_at_rest = thread.status in ("idle", "stopped") and thread.check != "running"
    return is_at_rest and thread.background_tasks > 0


def not_begun(ref: ThreadRef) -> str | None:
    return "Nothing has been sent yet." if ref.thread.is_draft else None


@thread_command(
    "thread.rename",
    "Rename thread",
    "r",
    "threads",
    needs="rename",
    unavailable=not_begun,
)
async def rename(context: Context, ref: ThreadRef) -> None:
    if title := await TextPrompt(context.dialogs, "Rename thread", ref.thread.title).show():
        await ref.environment.rename(ref.id, title)


@thread_command(
    "thread.stop",
    "Stop thread",
    "x",
    "threads",
    needs="stop",
    footer="Stop",
    unavailable=lambda ref: (
        "Already stopped." if ref.thread.status == "stopped" else not_begun(ref)
    ),
)
async def stop(context: Context, ref: ThreadRef) -> None:
    context.feedback.start(ref.environment.stop(ref.id))


@thread_command(
    "thread.resume",
    "Resume thread",
    "R",
    "threads",
    needs="start",
    unavailable=lambda ref: not_begun(ref) if ref.thread.status == "stopped" else "Not stopped.",
)
async def resume(context: Context, ref: ThreadRef) -> None:
    context.feedback.start(with_recovery(context, ref, lambda: ref.environment.start(ref.id)))


@thread_command(
    "thread.close",
    "Close thread",
    "X",
    "threads",
    needs="close",
    unavailable=not_begun,
)
async def close(context: Context, ref: ThreadRef) -> None:
    blocks: list[Block] = [
        Plain(ref.thread.title, "strong"),
        Plain(
            "This stops its agent, and removes it and its checkpoints from LinkCode. Your checkout,"
            f" and the transcript that {ref.agent_label} keeps, stay as they are.",
            "muted",
        ),
    ]
    labels = ["Close it"]
    leftover = await closing.left_by_closing(ref.environment, ref.thread)
    if leftover:
        blocks += [Block(), *leftover_blocks(leftover)]
        removing = "Close it, and remove the worktree"
        labels = [removing] if leftover.is_spare else ["Close it, and keep the worktree"]
        if closing.may_be_lost(leftover):
            labels.append(removing)
    dialog = ChoiceDialog(context.dialogs, "Close this thread?", blocks, [*labels, "Cancel"])
    chosen = await dialog.show()
    if chosen is None or chosen == [len(labels)]:
        return
    losing = leftover if chosen == [1] else None
    if told := await closing.close_thread(ref.environment, ref.id, losing):
        context.feedback.say(told)


@command(
    "threads.leave", "Back to the composer", "escape", "threads", footer="Back", in_palette=False
)
async def leave(context: Context) -> None:
    context.panes.focus_composer()
