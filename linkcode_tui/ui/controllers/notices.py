"""The lines above the composer: problems, and what is waiting to happen."""

from collections.abc import Iterator

from rich.segment import Segment
from textual.strip import Strip

from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import exact, one_line, plural
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.keymap import COMMANDS
from linkcode_tui.ui.lines import Runs, spread, wrap
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.ui.window import Feature, Window

NOTICE_ROWS = 5
SHOWN_QUEUED = 2


def key_hint(window: Window, command_id: str, words: str) -> list[Segment]:
    look, key = window.app.look, window.keymap.label(command_id)
    if not key or COMMANDS[command_id].unavailable(window) is not None:
        return []
    if command_id == "turn.escape":
        key, words = (key, "Back") if window.task else (f"{key} {key}", words)
    return [Segment(f" {key}", look.accent), Segment(f" {words} ", look.muted)]


def _rivals(ref: ThreadRef) -> int:
    if (race_id := ref.thread.race_id) is None:
        return 0
    others = (thread for thread in ref.link.threads.values() if thread.id != ref.id)
    return sum(thread.race_id == race_id and not thread.settled for thread in others)


class Notices(Feature):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        window.screen.notices.content = self._notices

    def link_updated(self, link: Link, changes: Changes | None, before: dict[str, Thread]) -> None:
        if changes and changes.overview and (text := changes.overview.announcement):
            self.window.warn(f"{link.name}: {text}" if link.name else text)
            self.window.start(link.environment.announced(text), quietly=True)

    def refresh(self) -> None:
        screen = self.window.screen
        screen.notices.styles.height = len(self._notices(screen.composer.region.width))

    def _notices(self, width: int) -> list[Strip]:
        look = self.window.app.look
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
        window = self.window
        link = window.current.link if window.current else window.local
        overviews = [found.overview for found in dict.fromkeys([window.local, link])]
        yield from [str(link.problem)] if link.problem else ()
        yield from filter(None, (p for o in overviews for p in (o.config_error, o.storage_error)))
        if unknown := window.keymap.unknown_ids:
            yield f"[keys] in config.toml names no command: {', '.join(unknown)}. See docs/keys.md."

    def _pending(self) -> Iterator[tuple[Runs, Runs]]:
        window, look = self.window, self.window.app.look
        if (ref := window.current) is None:
            return
        if window.progress:
            yield [Segment(one_line(window.progress), look.accent)], ()
        if task := window.task:
            back = [Segment("esc", look.accent), Segment(" Back to the thread ", look.muted)]
            yield (
                [
                    Segment("Showing the task  ", look.accent),
                    Segment(one_line(task.title), look.text),
                ],
                back,
            )
        if reason := ref.thread.read_only or (
            "A usage limit ended the turn." * ref.thread.hit_limit
        ):
            left = [Segment(one_line(reason), look.warning)]
            yield left, key_hint(window, "thread.hand_off", "Continue with another agent")
        if (requests := ref.thread.requests) and not window.has_dialog:
            count = f" (1 of {len(requests)})" if len(requests) > 1 else ""
            words = f" {requests[0].title}{count}  {exact(requests[0].summary[:1_000])}"
            left = [Segment("!", look.urgent), Segment(f" {one_line(words)}", look.warning)]
            yield left, key_hint(window, "request.next", "Answer")
        if ref.thread.rewinds:
            yield [Segment("Rewound.", look.accent)], key_hint(window, "branch.menu", "Undo")
        if overlaps := ref.thread.overlaps:
            other = ref.link.threads.get(overlaps[0].thread_id)
            told = overlaps[0].told(f"“{other.title}”" if other else "another thread")
            more = f", and {plural(len(overlaps) - 1, 'other thread')}" if overlaps[1:] else ""
            yield [Segment(one_line(f"Overlap: {told}{more}"), look.warning)], ()
        if rivals := _rivals(ref):
            check = f"  Check {ref.thread.check}." if ref.thread.check else ""
            left = [Segment(f"In a race with {plural(rivals, 'other')}.{check}", look.muted)]
            yield left, key_hint(window, "branch.menu", "Compare")
        for text in window.outbox.sending_to(ref)[:1]:
            yield [Segment("Sending  ", look.muted), Segment(one_line(text), look.text)], ()
        queue = ref.thread.queue
        for number, message in enumerate(queue[:SHOWN_QUEUED], 1):
            lead = "Queued" if ref.thread.at_work else "On hold"
            lead += f" {number} of {len(queue)}  " if len(queue) > 1 else "  "
            hints = [
                *key_hint(window, "queue.edit", "Edit"),
                *key_hint(window, "queue.send_now", "Send now"),
            ]
            left = [Segment(lead, look.accent), Segment(one_line(message.text), look.text)]
            yield left, hints if number == 1 else ()
