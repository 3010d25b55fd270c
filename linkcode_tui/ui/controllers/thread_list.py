"""Keeping the sidebar in step with the environments, and acting on its mouse."""

from textual.content import Content

from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import visible
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.commands.organising import move_pin
from linkcode_tui.ui.keymap import COMMANDS
from linkcode_tui.ui.mirror import Link, ThreadRef
from linkcode_tui.ui.routing import run_command
from linkcode_tui.ui.window import Feature, Window


class ThreadList(Feature):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        sidebar = self._sidebar = window.screen.sidebar
        sidebar.on_choose = lambda: run_command(window, COMMANDS["threads.open"])
        sidebar.on_menu = self._open_menu
        sidebar.on_drop = self._drop
        self._left: ThreadRef | None = None
        self._heading = ""

    def _open_menu(self) -> None:
        self.window.screen.focus_sidebar()
        run_command(self.window, COMMANDS["thread.menu"])

    def _drop(self, dragged: ThreadRef, target: ThreadRef) -> None:
        if target.thread.pin_rank is not None:
            self.window.start(move_pin(self.window, dragged, target))

    def link_updated(self, link: Link, changes: Changes | None, before: dict[str, Thread]) -> None:
        if changes and self.window.listing.is_affected_by(changes, before):
            self.window.list_threads()

    def thread_opened(self, ref: ThreadRef) -> None:
        left, self._left = self._left, ref
        if ref.thread.settled or (left and left.thread.settled):
            self.window.list_threads()

    def refresh(self) -> None:
        window, sidebar, listing = self.window, self._sidebar, self.window.listing
        sidebar.new_key = window.keymap.label("thread.new")
        sidebar.show_machines = len(window.links) > 1
        if window.screen.focused is not sidebar:
            if listing.filter or listing.is_typing:
                listing.filter, listing.is_typing = "", False
                window.list_threads()
            sidebar.highlight(window.current)
        heading = "Threads"
        if listing.filter or listing.is_typing:
            heading = f"Filter: {visible(listing.filter)[-16:]}{'▏' * listing.is_typing}"
        if heading != self._heading:
            self._heading, sidebar.border_title = heading, Content(heading)
        sidebar.redraw()
