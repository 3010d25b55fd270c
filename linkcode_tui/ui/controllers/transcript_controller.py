"""Feeding the open thread's conversation to the pane, and noting what has been read."""

from rich.segment import Segment
from textual.strip import Strip

from linkcode_tui.model.conversation.tasks import conversation_id
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import visible
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.lines import hang, wrap
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.ui.widgets.transcript.document import PAGE_ITEMS, Document, Reading
from linkcode_tui.ui.window import Feature, Window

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


class Reader(Feature):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._view = window.screen.transcript
        self._view.welcome = self._welcome
        self._readings: dict[str, Reading] = {}
        self._watched: Link | None = None
        self._marking = False

    @property
    def _task_id(self) -> str | None:
        return self.window.task.id if self.window.task else None

    def thread_opened(self, ref: ThreadRef) -> None:
        task_id = self._task_id

        async def fetch(start: int) -> None:
            document.add_page(
                start, await ref.environment.items(ref.id, start, start + PAGE_ITEMS, task_id)
            )
            self._view.redraw()

        def start_fetch(start: int) -> None:
            self.window.start(fetch(start), quietly=True)

        reading = self._readings.setdefault(conversation_id(ref.id, task_id), Reading())
        document = Document(reading, 0 if task_id else ref.thread.read_items, start_fetch)
        self._view.show(document)
        if self._watched not in (None, ref.link):
            self.window.start(self._watch(self._watched, None), quietly=True)
        self._watched = ref.link
        self.window.start(self._watch(ref.link, ref.id), quietly=True)

    async def _watch(self, link: Link | None, thread_id: str | None) -> None:
        if link:
            await link.environment.watch(thread_id, self._task_id)
        if link and thread_id:
            self.window.screen.composer.offer_prompts(await link.environment.recent_prompts())

    def link_updated(self, link: Link, changes: Changes | None, before: dict[str, Thread]) -> None:
        ref, document = self.window.current, self._view.document
        if changes is None or ref is None or document is None or ref.link is not link:
            return
        if changes.sequence == 0:
            self.window.start(self._watch(link, ref.id), quietly=True)
        if (news := changes.conversation) and (news.thread_id, news.task_id) == (
            ref.id,
            self._task_id,
        ):
            document.apply(news)
            document.settled_items = 0 if news.task_id else ref.thread.turn_first_item
            self.refresh()

    def refresh(self) -> None:
        ref, document = self.window.current, self._view.document
        if ref and document:
            document.asking = frozenset(request.call_id for request in ref.thread.requests)
            document.expand_key = self.window.keymap.label("conversation.expand_all")
            self._view.redraw()
            self._mark_read(ref, document)

    def _mark_read(self, ref: ThreadRef, document: Document) -> None:
        thread = ref.thread
        # The item that is still arriving has not been read to its end.
        seen = document.count - thread.in_turn
        is_news = seen > thread.read_items or (thread.unread and seen > 0 and not thread.in_turn)
        is_watching = self._view.following and self.window.app.app_focus and ref.link.online
        if is_news and is_watching and not self._marking and not self._task_id:
            self._marking = True
            self.window.start(self._send_mark(ref, seen), quietly=True)

    async def _send_mark(self, ref: ThreadRef, seen: int) -> None:
        try:
            await ref.environment.mark_read(ref.id, seen)
        finally:
            self._marking = False

    def _welcome(self, width: int, height: int) -> list[Strip]:
        window, look, ref = self.window, self.window.app.look, self.window.current
        if ref is None or not ref.thread.is_draft:
            return []
        room = min(WELCOME_WIDTH, width - 2)
        place = ref.link.short(ref.thread.workspace)
        place = f"{ref.link.name}:{place}" if ref.link.name else place
        kind = "a new worktree of " if ref.thread.wants_worktree else ""
        kind = kind or ("this worktree of " if ref.thread.worktree else "")
        heading = [
            Segment(f"What should {visible(ref.agent_label)} do in {kind}", look.strong),
            Segment(visible(place), look.accent + look.strong.without_color),
            Segment("?", look.strong),
        ]
        rows = [*wrap(heading, room), []]
        for command_id, words in _FIRST_STEPS.items():
            key = Segment(f"{window.keymap.label(command_id):7}", look.accent)
            rows += hang(wrap([Segment(words, look.muted)], room - 7), [key])
        if window.screen.sidebar.count == 1 and ref.agent and ref.agent.can_sign_in:
            note = (
                f"{ref.agent_label} uses your existing login. If you have none, choose Sign in,"
                " or paste an API key in Settings → Agents."
            )
            rows += [[], *wrap([Segment(visible(note), look.muted)], room)]
        margin = Segment(" " * ((width - room) // 2), look.text)
        above = [Strip([])] * max(0, (height - len(rows)) // 2)
        return [*above, *(Strip([margin, *row]) for row in rows)]
