"""Keeping the sidebar in step with the environments."""

from textual.content import Content

from linkcode_tui.client.mirror import Mirror, Mirrors, ThreadRef
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import visible
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.controllers.base import Controller
from linkcode_tui.ui.state.keymap import Keymap
from linkcode_tui.ui.state.listing import Listing, shelf_of
from linkcode_tui.ui.state.view import View
from linkcode_tui.ui.widgets.main_screen import Panes


class ThreadList(Controller):
    """Lists the threads again when their places change, and keeps the cursor and title right."""

    def __init__(
        self, panes: Panes, mirrors: Mirrors, view: View, listing: Listing, keymap: Keymap
    ) -> None:
        self._panes = panes
        self._mirrors = mirrors
        self._view = view
        self._listing = listing
        self._keymap = keymap
        self._sidebar = panes.sidebar
        self._left: ThreadRef | None = None
        self._heading = ""

    def mirror_updated(
        self, mirror: Mirror, changes: Changes | None, before: dict[str, Thread]
    ) -> None:
        if changes and self._listing.is_affected_by(changes, before):
            self._listing.relist()

    def thread_opened(self, ref: ThreadRef) -> None:
        left, self._left = self._left, ref
        if shelf_of(ref.thread) or (left and shelf_of(left.thread)):
            self._listing.relist()

    def refresh(self) -> None:
        sidebar, listing = self._sidebar, self._listing
        sidebar.new_key = self._keymap.label("thread.new")
        sidebar.show_machines = len(self._mirrors) > 1
        if self._panes.focused_pane != "threads":
            if listing.filter or listing.is_typing:
                listing.filter, listing.is_typing = "", False
                self._listing.relist()
            sidebar.highlight(self._view.current)
        heading = "Threads"
        if listing.filter or listing.is_typing:
            heading = f"Filter: {visible(listing.filter)[-16:]}"
            heading += "▏" if listing.is_typing else ""
        if heading != self._heading:
            self._heading, sidebar.border_title = heading, Content(heading)
        sidebar.redraw()
