"""Telling the user that a thread needs them: the prompt, the bell and the terminal's title."""

import os
from collections.abc import Callable
from typing import Any

from linkcode_tui.client.mirror import Mirror, Mirrors, ThreadRef
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import one_line
from linkcode_tui.model.thread.attention import alert_for
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.controllers.base import Controller
from linkcode_tui.ui.state.drafts import Drafts
from linkcode_tui.ui.state.view import View
from linkcode_tui.ui.terminal.app import TerminalApp

_WORDS = {"awaiting_input": "needs you", "finished": "finished", "failed": "failed"}


class Attention(Controller):
    """Rings, sets the title, and opens the prompt when a request arrives in the open thread."""

    def __init__(
        self,
        app: TerminalApp[Any],
        mirrors: Mirrors,
        view: View,
        drafts: Drafts,
        offer_requests: Callable[[ThreadRef], object],
    ) -> None:
        self._app = app
        self._mirrors = mirrors
        self._view = view
        self._drafts = drafts
        self._offer_requests = offer_requests
        self._offered: set[str] = set()
        self._title = ""

    def mirror_updated(
        self, mirror: Mirror, changes: Changes | None, before: dict[str, Thread]
    ) -> None:
        news = []
        for thread in changes.threads if changes else ():
            alert = alert_for(before.get(thread.id), thread)
            in_view = (
                self._view.current and self._view.current.id == thread.id and self._app.app_focus
            )
            # Many terminals never report losing the focus, so a request always rings.
            if alert == "awaiting_input" or (alert and not in_view):
                news.append(f"{thread.title} {_WORDS[alert]}")
        if news and self._mirrors.settings.alert != "none":
            self._alert(one_line("; ".join(news), 200))

    def _alert(self, text: str) -> None:
        self._app.bell()
        if self._mirrors.settings.alert == "notification":
            sequence = f"\x1b]9;LinkCode: {text}\x1b\\"
            if "TMUX" in os.environ:
                sequence = "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
            self._app.output.write(sequence)

    def refresh(self) -> None:
        live = self._mirrors.threads(only_live=True)
        waiting = [ref for ref in live if ref.thread.requests and ref.mirror.online]
        title = f"({len(waiting)}) LinkCode" if waiting else "LinkCode"
        if title != self._title:
            self._title = title
            self._app.output.write(f"\x1b]2;{title}\x1b\\")
        self._offered &= {request.id for ref in waiting for request in ref.thread.requests}
        self._offer_prompt()

    def _offer_prompt(self) -> None:
        """A request opens by itself only as it appears, and only if it interrupts nothing."""
        if (
            (ref := self._view.current) is None
            or not ref.mirror.online
            or not self._drafts.is_loaded
        ):
            return
        new = {request.id for request in ref.thread.requests} - self._offered
        self._offered |= new
        if new:
            self._offer_requests(ref)
