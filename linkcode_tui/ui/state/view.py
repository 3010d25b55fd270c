"""Which thread a window shows."""

from collections.abc import Callable

from linkcode_tui.client.mirror import Mirror, ThreadRef
from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.ui.state.drafts import Drafts
from linkcode_tui.ui.state.feedback import Feedback
from linkcode_tui.ui.state.outbox import Outbox
from linkcode_tui.ui.widgets.main_screen import Panes


class View:
    """The open thread, and the ways to open another."""

    def __init__(
        self,
        panes: Panes,
        drafts: Drafts,
        outbox: Outbox,
        feedback: Feedback,
        opened: Callable[[ThreadRef], None],
        changed: Callable[[], None],
    ) -> None:
        self.current: ThreadRef | None = None
        self.subtask: Task | None = None
        """The subagent or background job whose conversation is shown in place of the thread's."""
        self._panes = panes
        self._drafts = drafts
        self._outbox = outbox
        self._feedback = feedback
        self._opened = opened
        self._changed = changed

    @property
    def target(self) -> ThreadRef | None:
        """The thread that commands act on: under the sidebar's cursor, or else the open one."""
        if self._panes.focused_pane == "threads":
            return self._panes.sidebar.highlighted
        return self.current

    async def open(self, ref: ThreadRef, *, keep_text: bool = False) -> None:
        """`keep_text` moves the composer's text along, instead of leaving it with its thread."""
        left, self.current, self.subtask = self.current, ref, None
        loaded = self._drafts.switch_to(ref, keep_text=keep_text)
        self._opened(ref)
        self._changed()
        if left and left.id != ref.id and left.thread.is_draft:
            self._feedback.start(self._discard(left), quietly=True)
        await loaded
        self._changed()

    async def go_to(self, ref: ThreadRef) -> None:
        """Show the thread's own conversation, with the focus in the composer."""
        self._panes.focus_composer()
        if self.current is None or self.current.id != ref.id:
            await self.open(ref)
        elif self.subtask:
            self.show_subtask(None)

    def show_subtask(self, subtask: Task | None) -> None:
        self.subtask = subtask
        if self.current:
            self._opened(self.current)
        self._changed()

    async def open_new_task(
        self, mirror: Mirror, directory: str, agent: str | None, *, keep_text: bool = False
    ) -> None:
        like = self.current.id if self.current and self.current.mirror is mirror else None
        thread = await mirror.environment.create_draft(directory, agent, like)
        await self.open(ThreadRef(mirror, thread), keep_text=keep_text)

    async def _discard(self, new_task: ThreadRef) -> None:
        await self._outbox.settled(new_task)
        if (await new_task.environment.thread(new_task.id)).is_draft:
            await new_task.environment.close(new_task.id)
