"""The header, the labels in the borders, the notices and the footer."""

import time
from collections.abc import Iterator
from typing import get_args

from rich.segment import Segment
from textual.content import Content
from textual.strip import Strip
from textual.timer import Timer

from linkcode_tui.model.changes import Changes
from linkcode_tui.model.selection import Setting
from linkcode_tui.model.text import duration, one_line, plural, visible
from linkcode_tui.model.threads import Thread
from linkcode_tui.ui.edges import edge
from linkcode_tui.ui.keymap import COMMANDS
from linkcode_tui.ui.lines import Runs, spread, width_of, wrap
from linkcode_tui.ui.link import Link, ThreadRef
from linkcode_tui.ui.look import Look
from linkcode_tui.ui.painted import Bar
from linkcode_tui.ui.routing import run_command, scope_of
from linkcode_tui.ui.window import Feature, Window

NOTICE_ROWS = 5
SHOWN_QUEUED = 2
_ALWAYS_IN_FOOTER = ("palette.open", "app.help")


def spaced(parts: list[Segment], look: Look) -> list[Segment]:
    """The parts that have text, made safe to show, with a gap between them."""
    gap = Segment("  ", look.text)
    shown = [Segment(one_line(part.text), part.style) for part in parts if part.text]
    return [run for part in shown for run in (gap, part)][1:]


class Chrome(Feature):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        screen = self._screen = window.screen
        self._bars = list(screen.query(Bar))
        self._timer: Timer | None = None
        self._period = 0
        self._waiting = 0
        screen.header.content = self._header
        screen.pane_top.content = self._pane_top
        screen.pane_bottom.content = self._pane_bottom
        screen.notices.content = self._notices
        screen.composer_top.content = self._composer_top
        screen.composer_bottom.content = self._composer_bottom
        screen.footer.content = self._footer
        screen.on_focus_change = window.refresh
        screen.sidebar.on_choose = lambda: run_command(window, COMMANDS["threads.open"])

    @property
    def _look(self) -> Look:
        return self.window.app.look

    def link_updated(self, link: Link, changes: Changes | None, before: dict[str, Thread]) -> None:
        def was_listed(thread: Thread) -> bool:
            return thread.id in before and not before[thread.id].is_draft

        if changes and (
            changes.sequence == 0
            or changes.removed
            or changes.overview
            or any(not thread.is_draft and not was_listed(thread) for thread in changes.threads)
        ):
            self._screen.sidebar.list_threads(self.window.threads())

    def refresh(self) -> None:
        window, screen = self.window, self._screen
        live = window.threads(lambda thread: thread.status != "stopped")
        self._waiting = sum(bool(ref.thread.requests) for ref in live if ref.link.online)
        sidebar = screen.sidebar
        sidebar.new_key = window.keymap.label("thread.new")
        sidebar.show_machines = len(window.links) > 1
        if screen.focused is not sidebar:
            sidebar.highlight(window.current)
        sidebar.redraw()
        if screen.composer.placeholder != (hint := Content(self._placeholder())):
            screen.composer.placeholder = hint
        screen.notices.styles.height = len(self._notices(screen.composer.region.width))
        for bar in self._bars:
            bar.redraw()
        # Clocks tick once a second while something runs; otherwise only ages move.
        period = 1 if any(ref.thread.status == "running" for ref in live) else 60
        if period != self._period:
            if self._timer:
                self._timer.stop()
            self._period, self._timer = period, window.app.set_interval(period, window.refresh)

    def _placeholder(self) -> str:
        if (ref := self.window.current) is None:
            return ""
        if ref.thread.is_draft:
            return f"Describe a task for {visible(ref.agent_label)}"
        if ref.thread.read_only:
            return "Read-only"
        if ref.thread.in_turn:
            return "Queue a message"
        return "Send a message to resume" if ref.thread.status == "stopped" else "Reply"

    def _status(self) -> list[Segment]:
        if (ref := self.window.current) is None:
            return []
        look, thread, state = self._look, ref.thread, ref.state
        if not ref.link.online:
            return [Segment("Offline", look.warning)]
        if thread.is_draft:
            return []
        words = thread.status.replace("_", " ").capitalize()
        if thread.status == "running" and thread.turn_started_at:
            words += f" {duration(time.time() - thread.turn_started_at)}"
        elif thread.background_tasks:
            words += f", {plural(thread.background_tasks, 'background task')}"
        colour = look.warning if thread.requests else look.style_of(state)
        return [Segment(look.glyph(state), look.style_of(state)), Segment(f" {words}", colour)]

    def _title(self) -> Segment:
        ref = self.window.current
        return Segment(visible(ref.thread.title or "New task") if ref else "", self._look.strong)

    def _header(self, width: int) -> list[Strip]:
        window, look, is_wide = self.window, self._look, self._screen.is_wide
        link, blank = (
            window.current.link if window.current else window.local,
            Segment(" ", look.text),
        )
        left = [Segment("LinkCode", look.strong)]
        if not is_wide:
            left = [*status, blank, blank] if (status := self._status()) else []
            left.append(self._title())
        host = f"{link.greeting.user}@{link.label}" if is_wide and link.greeting else link.label
        offline = [found.label for found in window.links.values() if found.problem]
        waiting = f"! {self._waiting} waiting ({window.keymap.label('request.next')})"
        right = [
            Segment("Demo: scripted model" if window.app.launch.is_demo else "", look.warning),
            Segment(f"{', '.join(offline)} offline" if offline else "", look.warning),
            Segment(waiting if self._waiting else "", look.urgent),
            Segment("" if link.problem else host, look.muted),
        ]
        return [spread([blank, *left], [*spaced(right, look), blank], width, blank)]

    def _pane_top(self, width: int) -> list[Strip]:
        title = [self._title()] if self.window.current else []
        pane = self._screen.transcript
        return edge(pane, self._look, width, top=True, left=title, right=self._status())

    def _place(self) -> list[Segment]:
        if (ref := self.window.current) is None:
            return []
        place = ref.link.short(ref.thread.directory)
        parts = (place, ref.thread.branch or "")
        return spaced([Segment(part, self._look.muted) for part in parts], self._look)

    def _pane_bottom(self, width: int) -> list[Strip]:
        return edge(self._screen.transcript, self._look, width, top=False, left=self._place())

    def _composer_top(self, width: int) -> list[Strip]:
        look = self._look
        left = [Segment("Message", look.text)] if self._screen.is_wide else self._place()
        return edge(self._screen.composer, look, width, top=True, left=left)

    def _composer_bottom(self, width: int) -> list[Strip]:
        look, left, right = self._look, [], []
        if ref := self.window.current:
            labels = {setting: _label(ref, setting) for setting in get_args(Setting)}
            is_loose = ref.thread.in_force.policy == "bypass"
            policy = Segment(labels["policy"], look.bad if is_loose else look.text)
            parts = [ref.agent_label, labels["model"], labels["effort"]]
            right = self._usage(ref.thread)
            # The policy always stays; the rest gives way from the left.
            for start in range(len(parts) + 1):
                left = spaced([*(Segment(p, look.muted) for p in parts[start:]), policy], look)
                if width_of(left) + width_of(right) + 9 <= width:
                    break
            else:
                right = []
        return edge(self._screen.composer, look, width, top=False, left=left, right=right)

    def _usage(self, thread: Thread) -> list[Segment]:
        usage, parts = thread.usage, []
        if usage.context_tokens is not None and usage.context_limit and not thread.is_draft:
            share = usage.context_tokens / usage.context_limit
            style = self._look.warning if share > 0.8 else self._look.muted
            parts.append(Segment(f"context {share:.0%}", style))
        if usage.cost_usd:
            parts.append(Segment(f"${max(usage.cost_usd, 0.01):.2f}", self._look.muted))
        return spaced(parts, self._look)

    def _notices(self, width: int) -> list[Strip]:
        look = self._look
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
        window, look = self.window, self._look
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
            yield left, self._hint("thread.hand_off", "Continue with another agent")
        if (requests := ref.thread.requests) and not window.has_dialog:
            count = f" (1 of {len(requests)})" if len(requests) > 1 else ""
            words = f" {requests[0].title}{count}  {requests[0].summary}"
            left = [Segment("!", look.urgent), Segment(f" {one_line(words)}", look.warning)]
            yield left, self._hint("request.next", "Answer")
        for text in window.outbox.sending_to(ref)[:1]:
            yield [Segment("Sending  ", look.muted), Segment(one_line(text), look.text)], ()
        queue = ref.thread.queue
        for number, message in enumerate(queue[:SHOWN_QUEUED], 1):
            lead = "Queued" if ref.thread.at_work else "On hold"
            lead += f" {number} of {len(queue)}  " if len(queue) > 1 else "  "
            hints = [*self._hint("queue.edit", "Edit"), *self._hint("queue.send_now", "Send now")]
            left = [Segment(lead, look.accent), Segment(one_line(message.text), look.text)]
            yield left, hints if number == 1 else ()

    def _hint(self, command_id: str, words: str) -> list[Segment]:
        look, key = self._look, self.window.keymap.label(command_id)
        if not key or COMMANDS[command_id].unavailable(self.window) is not None:
            return []
        if command_id == "turn.escape":
            key, words = (key, "Back") if self.window.task else (f"{key} {key}", words)
        return [Segment(f" {key}", look.accent), Segment(f" {words} ", look.muted)]

    def _footer(self, width: int) -> list[Strip]:
        if self.window.has_dialog:
            return []
        scope = scope_of(self.window)
        right = [run for id in _ALWAYS_IN_FOOTER for run in self._hint(id, COMMANDS[id].footer)]
        offered = [
            found
            for found in COMMANDS.values()
            if found.footer and found.id not in _ALWAYS_IN_FOOTER
            if found.scope == scope or (found.scope, scope) == ("anywhere", "composer")
        ]
        left: list[Segment] = []
        for found in offered:
            hint = self._hint(found.id, found.footer)
            if width_of([*left, *hint, *right]) < width:
                left += hint
        return [spread(left, right, width, Segment(" ", self._look.text))]


def _label(ref: ThreadRef, setting: Setting) -> str:
    value = getattr(ref.thread.in_force, setting)
    return ref.agent.catalog.label(setting, value) if value and ref.agent else value or ""
