"""The lines above the composer: problems, and what is waiting to happen."""

from collections.abc import Iterator

from rich.segment import Segment
from textual.strip import Strip

from linkcode_tui.client.mirror import Mirror, Mirrors, ThreadRef
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import exact, one_line, plural
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.controllers.base import Controller
from linkcode_tui.ui.controllers.hints import KeyHints
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.state.feedback import Feedback
from linkcode_tui.ui.state.keymap import Keymap
from linkcode_tui.ui.state.outbox import Outbox
from linkcode_tui.ui.state.view import View
from linkcode_tui.ui.widgets.lines import Runs, spread, wrap
from linkcode_tui.ui.widgets.main_screen import MainScreen

NOTICE_ROWS = 5
SHOWN_QUEUED = 2


def _rivals(ref: ThreadRef) -> int:
    if (race_id := ref.thread.race_id) is None:
        return 0
    others = (thread for thread in ref.mirror.threads.values() if thread.id != ref.id)
    return sum(thread.race_id == race_id and not thread.settled for thread in others)


class Notices(Controller):
    """Fills the lines above the composer, and shows what a host announces."""

    def __init__(
        self,
        screen: MainScreen,
        mirrors: Mirrors,
        view: View,
        outbox: Outbox,
        feedback: Feedback,
        dialogs: DialogStack,
        keymap: Keymap,
        hints: KeyHints,
    ) -> None:
        self._screen = screen
        self._mirrors = mirrors
        self._view = view
        self._outbox = outbox
        self._feedback = feedback
        self._dialogs = dialogs
        self._keymap = keymap
        self._hints = hints
        self._screen.notices.content = self._notices

    def mirror_updated(
        self, mirror: Mirror, changes: Changes | None, before: dict[str, Thread]
    ) -> None:
        if changes and changes.overview and (text := changes.overview.announcement):
            self._feedback.warn(f"{mirror.name}: {text}" if mirror.name else text)
            self._feedback.start(mirror.environment.announced(text), quietly=True)

    def refresh(self) -> None:
        screen = self._screen
        screen.notices.styles.height = len(self._notices(screen.composer.region.width))

    def _notices(self, width: int) -> list[Strip]:
        look = self._screen.look
        blank = Segment(" ", look.text)
        rows = [
            Strip([blank, *row])
            for problem in self._problems()
            for row in wrap([Segment(one_line(problem, 600), look.bad)], width - 2)
        ]
        rows += [
            spread([blank, *left], [*right, blank], width, blank) for left, right in self._pending()
        ]
        return rows[:NOTICE_ROWS]

    def _problems(self) -> Iterator[str]:
        mirror = self._view.current.mirror if self._view.current else self._mirrors.local
        overviews = [found.overview for found in dict.fromkeys([self._mirrors.local, mirror])]
        if mirror.problem:
            yield str(mirror.problem)
        for overview in overviews:
            yield from filter(None, [overview.config_error, overview.storage_error])
        if unknown := self._keymap.unknown_ids:
            yield f"[keys] in config.toml names no command: {', '.join(unknown)}. See docs/keys.md."

    def _pending(self) -> Iterator[tuple[Runs, Runs]]:
        look = self._screen.look
        if (ref := self._view.current) is None:
            return
        if self._feedback.progress:
            yield [Segment(one_line(self._feedback.progress), look.accent)], ()
        if subtask := self._view.subtask:
            back = [Segment("esc", look.accent), Segment(" Back to the thread ", look.muted)]
            yield (
                [
                    Segment("Showing the task  ", look.accent),
                    Segment(one_line(subtask.title), look.text),
                ],
                back,
            )
        if ref.thread.read_only or ref.thread.hit_limit:
            reason = ref.thread.read_only or "A usage limit ended the turn."
            left = [Segment(one_line(reason), look.warning)]
            yield left, self._hints.of("thread.hand_off", "Continue with another agent", look)
        if (requests := ref.thread.requests) and not self._dialogs.is_open:
            count = f" (1 of {len(requests)})" if len(requests) > 1 else ""
            words = f" {requests[0].title}{count}  {exact(requests[0].summary[:1_000])}"
            left = [Segment("!", look.urgent), Segment(f" {one_line(words)}", look.warning)]
            yield left, self._hints.of("request.next", "Answer", look)
        if ref.thread.rewinds:
            yield [Segment("Rewound.", look.accent)], self._hints.of("branch.menu", "Undo", look)
        if overlaps := ref.thread.overlaps:
            other = ref.mirror.threads.get(overlaps[0].thread_id)
            told = overlaps[0].told(f"“{other.title}”" if other else "another thread")
            more = f", and {plural(len(overlaps) - 1, 'other thread')}" if overlaps[1:] else ""
            yield [Segment(one_line(f"Overlap: {told}{more}"), look.warning)], ()
        if rivals := _rivals(ref):
            check = f"  Check {ref.thread.check}." if ref.thread.check else ""
            left = [Segment(f"In a race with {plural(rivals, 'other')}.{check}", look.muted)]
            yield left, self._hints.of("branch.menu", "Compare", look)
        for text in self._outbox.sending_to(ref)[:1]:
            yield [Segment("Sending  ", look.muted), Segment(one_line(text), look.text)], ()
        queue = ref.thread.queue
        for number, message in enumerate(queue[:SHOWN_QUEUED], 1):
            lead = "Queued" if ref.thread.at_work else "On hold"
            lead += f" {number} of {len(queue)}  " if len(queue) > 1 else "  "
            hints = [
                *self._hints.of("queue.edit", "Edit", look),
                *self._hints.of("queue.send_now", "Send now", look),
            ]
            left = [Segment(lead, look.accent), Segment(one_line(message.text), look.text)]
            yield left, hints if number == 1 else ()
