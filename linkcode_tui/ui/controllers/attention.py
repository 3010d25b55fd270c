"""Telling the user that a thread needs them: the prompt, the bell and the terminal's title."""

import os

from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import one_line
from linkcode_tui.model.thread.attention import alert_for
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.dialogs.request import RequestDialog, answer_requests
from linkcode_tui.ui.mirror import Link
from linkcode_tui.ui.window import Feature, Window

_WORDS = {"awaiting_input": "needs you", "finished": "finished", "failed": "failed"}


class Attention(Feature):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._offered: set[str] = set()
        self._title = ""

    def link_updated(self, link: Link, changes: Changes | None, before: dict[str, Thread]) -> None:
        window, news = self.window, []
        for thread in changes.threads if changes else ():
            alert = alert_for(before.get(thread.id), thread)
            in_view = window.current and window.current.id == thread.id and window.app.app_focus
            # Many terminals never report losing the focus, so a request always rings.
            if alert == "awaiting_input" or (alert and not in_view):
                news.append(f"{thread.title} {_WORDS[alert]}")
        if news and window.settings.alert != "none":
            self._alert(one_line("; ".join(news), 200))

    def _alert(self, text: str) -> None:
        self.window.app.bell()
        if self.window.settings.alert == "notification":
            sequence = f"\x1b]9;LinkCode: {text}\x1b\\"
            if "TMUX" in os.environ:
                sequence = "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
            self.window.app.write_to_terminal(sequence)

    def refresh(self) -> None:
        window = self.window
        live = window.threads(only_live=True)
        waiting = [ref for ref in live if ref.thread.requests and ref.link.online]
        title = f"({len(waiting)}) LinkCode" if waiting else "LinkCode"
        if title != self._title:
            self._title = title
            window.app.write_to_terminal(f"\x1b]2;{title}\x1b\\")
        if isinstance(dialog := window.app.screen, RequestDialog):
            dialog.follow_thread()
        self._offered &= {request.id for ref in waiting for request in ref.thread.requests}
        self._offer_prompt()

    def _offer_prompt(self) -> None:
        """A request opens by itself only as it appears, and only if it interrupts nothing."""
        window = self.window
        if (ref := window.current) is None or not ref.link.online or not window.drafts.is_loaded:
            return
        new = {request.id for request in ref.thread.requests} - self._offered
        self._offered |= new
        if new:
            window.start(answer_requests(window, ref, unasked=True))
