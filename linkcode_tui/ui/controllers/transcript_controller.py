"""Feeding the open thread's conversation to the pane, and noting what has been read."""

from collections.abc import Callable

from rich.segment import Segment
from textual.strip import Strip

from linkcode_tui.client.mirror import Mirror, ThreadRef
from linkcode_tui.model.conversation.tasks import conversation_id
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import visible
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.controllers.base import Controller
from linkcode_tui.ui.state.feedback import Feedback
from linkcode_tui.ui.state.keymap import Keymap
from linkcode_tui.ui.state.view import View
from linkcode_tui.ui.widgets.lines import hang, wrap
from linkcode_tui.ui.widgets.main_screen import Panes
from linkcode_tui.ui.widgets.transcript.document import PAGE_ITEMS, Bookmark, Document

WELCOME_WIDTH = 64
_FIRST_STEPS = {
    "message.send": "Send the task that you type below",
    "message.background": "Start it in the background, and write the next",
    "thread.selection": "Choose the model, the effort and how much it asks",
    "draft.agent": "Use another agent",
    "draft.directory": "Work in another directory",
    "draft.mode": "Work in a new worktree",
    "history.import": "Import earlier conversations from your agents",
    "threads.focus": "Go to your threads",
    "palette.open": "Find any command, such as Sign in or Settings",
}


class TranscriptController(Controller):
    """Has the host follow the open thread, fetches pages, and marks what was seen as read."""

    def __init__(
        self,
        panes: Panes,
        view: View,
        keymap: Keymap,
        feedback: Feedback,
        has_focus: Callable[[], bool],
    ) -> None:
        self._panes = panes
        self._view = view
        self._keymap = keymap
        self._feedback = feedback
        self._has_focus = has_focus
        self._transcript = self._panes.transcript
        self._transcript.welcome = self._welcome
        self._bookmarks: dict[str, Bookmark] = {}
        self._watched: Mirror | None = None
        self._marking = False

    @property
    def _subtask_id(self) -> str | None:
        return self._view.subtask.id if self._view.subtask else None

    def thread_opened(self, ref: ThreadRef) -> None:
        task_id = self._subtask_id

        async def fetch(start: int) -> None:
            document.add_page(
                start, await ref.environment.items(ref.id, start, start + PAGE_ITEMS, task_id)
            )
            self._transcript.redraw()

        def start_fetch(start: int) -> None:
            self._feedback.start(fetch(start), quietly=True)

        bookmark = self._bookmarks.setdefault(conversation_id(ref.id, task_id), Bookmark())
        document = Document(bookmark, 0 if task_id else ref.thread.read_items, start_fetch)
        self._transcript.show(document)
        if self._watched not in (None, ref.mirror):
            self._feedback.start(self._watch(self._watched, None), quietly=True)
        self._watched = ref.mirror
        self._feedback.start(self._watch(ref.mirror, ref.id), quietly=True)

    async def _watch(self, mirror: Mirror | None, thread_id: str | None) -> None:
        if mirror:
            await mirror.environment.watch(thread_id, self._subtask_id)
        if mirror and thread_id:
            self._panes.composer.offer_prompts(await mirror.environment.recent_prompts())

    def mirror_updated(
        self, mirror: Mirror, changes: Changes | None, before: dict[str, Thread]
    ) -> None:
        ref, document = self._view.current, self._transcript.document
        if changes is None or ref is None or document is None or ref.mirror is not mirror:
            return
        if changes.sequence == 0:
            self._feedback.start(self._watch(mirror, ref.id), quietly=True)
        news = changes.conversation
        if news and news.thread_id == ref.id and news.task_id == self._subtask_id:
            document.apply(news)
            document.settled_items = 0 if news.task_id else ref.thread.turn_first_item
            self.refresh()

    def refresh(self) -> None:
        ref, document = self._view.current, self._transcript.document
        if ref and document:
            document.asking = frozenset(request.call_id for request in ref.thread.requests)
            document.expand_key = self._keymap.label("conversation.expand_all")
            self._transcript.redraw()
            self._mark_read(ref, document)

    def _mark_read(self, ref: ThreadRef, document: Document) -> None:
        thread = ref.thread
        # The item that is still arriving has not been read to its end.
        seen = document.count - 1 if thread.in_turn else document.count
        is_news = seen > thread.read_items or (thread.unread and seen > 0 and not thread.in_turn)
        is_watching = self._transcript.following and self._has_focus() and ref.mirror.online
        if is_news and is_watching and not self._marking and not self._subtask_id:
            self._marking = True
            self._feedback.start(self._send_mark(ref, seen), quietly=True)

    async def _send_mark(self, ref: ThreadRef, seen: int) -> None:
        try:
            await ref.environment.mark_read(ref.id, seen)
        finally:
            self._marking = False

    def _welcome(self, width: int, height: int) -> list[Strip]:
        look, ref = self._transcript.look, self._view.current
        if ref is None or not ref.thread.is_draft:
            return []
        room = min(WELCOME_WIDTH, width - 2)
        place = ref.mirror.short(ref.thread.workspace)
        place = f"{ref.mirror.name}:{place}" if ref.mirror.name else place
        kind = "a new worktree of " if ref.thread.wants_worktree else ""
        kind = kind or ("this worktree of " if ref.thread.worktree else "")
        heading = [
            Segment(f"What should {visible(ref.agent_label)} do in {kind}", look.strong),
            Segment(visible(place), look.accent + look.strong.without_color),
            Segment("?", look.strong),
        ]
        rows = [*wrap(heading, room), []]
        for command_id, words in _FIRST_STEPS.items():
            key = Segment(f"{self._keymap.label(command_id):7}", look.accent)
            rows += hang(wrap([Segment(words, look.muted)], room - 7), [key])
        if self._panes.sidebar.count == 1 and ref.agent and ref.agent.can_sign_in:
            note = (
                f"{ref.agent_label} uses your existing login. If you have none, choose Sign in,"
                " or paste an API key in Settings → Agents."
            )
            rows += [[], *wrap([Segment(visible(note), look.muted)], room)]
        margin = Segment(" " * ((width - room) // 2), look.text)
        above = [Strip([])] * max(0, (height - len(rows)) // 2)
        return [*above, *(Strip([margin, *row]) for row in rows)]
