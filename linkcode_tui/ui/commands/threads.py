"""Creating, opening, stopping and closing threads."""

from linkcode_tui.client.workflows.shipping import remove_as_seen
from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.ui.commands.starting import with_recovery
from linkcode_tui.ui.commands.workspaces import pick_place
from linkcode_tui.ui.controllers.listing import SETTLED
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.dialogs.picker import Entry, Picker, TextPrompt
from linkcode_tui.ui.keymap import COMMANDS, command, thread_command
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.ui.review.blocks import leftover_blocks
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain
from linkcode_tui.ui.window import Window


@command("threads.focus", "Go to the threads", "ctrl+t", footer="Threads")
async def focus_threads(window: Window) -> None:
    if window.screen.focused is window.screen.sidebar:
        window.screen.focus_composer()
    else:
        window.screen.focus_sidebar()


async def start_draft(window: Window, link: Link, directory: str, agent: str | None) -> None:
    """A task that is being written keeps its text when it moves."""
    is_moving = window.current is not None and window.current.thread.is_draft
    agent = agent if agent and link.agent(agent) else None
    await window.new_draft(link, directory, agent, keep_text=is_moving)
    window.screen.focus_composer()


@command("thread.new", "New task here", "ctrl+n", footer="New")
async def new_task(window: Window) -> None:
    if window.current and window.current.thread.is_draft:  # though perhaps not for long
        await window.outbox.settled(window.current)
        await window.catch_up()
    if (ref := window.current) and not ref.thread.is_draft:
        await start_draft(window, ref.link, ref.thread.workspace, ref.thread.agent)
    window.screen.focus_composer()


class _AgentPicker(Picker[str]):
    """Versions are filled in as the programs answer."""

    def __init__(self, window: Window, link: Link) -> None:
        entries = [Entry(agent.name, agent.label) for agent in link.overview.agents]
        super().__init__(
            window, "Agent", entries, window.current.thread.agent if window.current else None
        )
        self.add_class("-roomy")
        self._link = link

    def on_mount(self) -> None:
        for agent in self._link.overview.agents:
            self.window.start(self._describe(agent), quietly=True)

    async def _describe(self, agent: AgentInfo) -> None:
        found = await self._link.environment.installation(agent.name)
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


async def pick_agent(window: Window, link: Link) -> str | None:
    return await _AgentPicker(window, link).show()


@command("thread.new_anywhere", "New thread")
async def new_thread(window: Window) -> None:
    link = window.current.link if window.current else window.local
    if (agent := await pick_agent(window, link)) and (place := await pick_place(window)):
        await start_draft(window, *place, agent)


def has_begun(window: Window) -> str | None:
    is_draft = window.current and window.current.thread.is_draft
    return None if is_draft else "This thread has begun. Start a new task first."


@command("draft.agent", "Change this task's agent", "f4", unavailable=has_begun)
async def change_agent(window: Window) -> None:
    if (ref := window.current) and (agent := await pick_agent(window, ref.link)):
        await start_draft(window, ref.link, ref.thread.directory, agent)


@command("draft.directory", "Change this task's directory", "f5", unavailable=has_begun)
async def change_directory(window: Window) -> None:
    if (ref := window.current) and (place := await pick_place(window)):
        await start_draft(window, *place, ref.thread.agent)


async def go_to(window: Window, ref: ThreadRef) -> None:
    window.screen.focus_composer()
    if window.current is None or window.current.id != ref.id:
        await window.open(ref)
    elif window.task:
        window.show_task(None)


@command("threads.open", "Open", "enter", "threads", footer="Open", in_palette=False)
async def open_highlighted(window: Window) -> None:
    if ref := window.screen.sidebar.highlighted:
        await go_to(window, ref)
    elif window.screen.sidebar.under_cursor.id == SETTLED:
        await COMMANDS["threads.settled"].run(window)
    else:
        await new_task(window)


@command("threads.down", "Next", "j down", "threads", in_palette=False)
async def move_down(window: Window) -> None:
    window.screen.sidebar.move(1)


@command("threads.up", "Previous", "k up", "threads", in_palette=False)
async def move_up(window: Window) -> None:
    window.screen.sidebar.move(-1)


@command("threads.page_down", "Page down", "pagedown", "threads", in_palette=False)
async def page_down(window: Window) -> None:
    window.screen.sidebar.move(window.screen.sidebar.page)


@command("threads.page_up", "Page up", "pageup", "threads", in_palette=False)
async def page_up(window: Window) -> None:
    window.screen.sidebar.move(-window.screen.sidebar.page)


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
async def rename(window: Window, ref: ThreadRef) -> None:
    if title := await TextPrompt(window, "Rename thread", ref.thread.title).show():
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
async def stop(window: Window, ref: ThreadRef) -> None:
    window.start(ref.environment.stop(ref.id))


@thread_command(
    "thread.resume",
    "Resume thread",
    "R",
    "threads",
    needs="start",
    unavailable=lambda ref: not_begun(ref) if ref.thread.status == "stopped" else "Not stopped.",
)
async def resume(window: Window, ref: ThreadRef) -> None:
    window.start(with_recovery(window, ref, lambda: ref.environment.start(ref.id)))


@thread_command(
    "thread.close",
    "Close thread",
    "X",
    "threads",
    needs="close",
    unavailable=not_begun,
)
async def close(window: Window, ref: ThreadRef) -> None:
    blocks: list[Block] = [
        Plain(ref.thread.title, "strong"),
        Plain(
            "This stops its agent, and removes it and its checkpoints from LinkCode. Your checkout,"
            f" and the transcript that {ref.agent_label} keeps, stay as they are.",
            "muted",
        ),
    ]
    labels, leftover = ["Close it"], None
    if ref.thread.worktree:
        leftover = await ref.environment.left_by_closing(ref.id)
    if leftover:
        blocks += [Block(), *leftover_blocks(leftover)]
        removing = "Close it, and remove the worktree"
        labels = [removing] if leftover.is_spare else ["Close it, and keep the worktree"]
        labels += [removing] if leftover.losses and not leftover.threads else []
    chosen = await ChoiceDialog(window, "Close this thread?", blocks, [*labels, "Cancel"]).show()
    if chosen is None or chosen == [len(labels)]:
        return
    told = await ref.environment.close(ref.id)
    if leftover and chosen == [1]:
        told = await remove_as_seen(ref.environment, leftover)
    if told:
        window.say(told)


@command(
    "threads.leave", "Back to the composer", "escape", "threads", footer="Back", in_palette=False
)
async def leave(window: Window) -> None:
    window.screen.focus_composer()
