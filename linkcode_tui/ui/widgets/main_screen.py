"""Where the main screen's widgets go."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import Screen

from linkcode_tui.ui.widgets.composer import Composer
from linkcode_tui.ui.widgets.painted import Bar
from linkcode_tui.ui.widgets.sidebar import Sidebar
from linkcode_tui.ui.widgets.transcript.view import TranscriptView

WIDE_COLUMNS = 100


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "#composer"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE_COLUMNS, "-wide")]

    def __init__(self) -> None:
        super().__init__()
        self.sidebar = Sidebar()
        self.sidebar.border_title = "Threads"
        self.transcript = TranscriptView()
        self.composer = Composer()
        self.header = Bar("header")
        self.pane_top = Bar("pane-top")
        self.pane_bottom = Bar("pane-bottom")
        self.notices = Bar("notices")
        self.composer_top = Bar("composer-top")
        self.composer_bottom = Bar("composer-bottom")
        self.footer = Bar("footer")
        self.on_focus_change: Callable[[], None] = lambda: None

    def compose(self) -> ComposeResult:
        yield self.header
        column = Vertical(
            *(self.pane_top, self.transcript, self.pane_bottom, self.notices),
            *(self.composer_top, self.composer, self.composer_bottom),
        )
        yield Horizontal(self.sidebar, column)
        yield self.footer

    @property
    def is_wide(self) -> bool:
        return self.size.width >= WIDE_COLUMNS

    def focus_sidebar(self) -> None:
        self.add_class("-threads")  # a narrow screen shows it only while it has the focus
        self.set_focus(self.sidebar)

    def focus_composer(self) -> None:
        self.set_focus(self.composer)

    def on_descendant_focus(self) -> None:
        if self.focused is not self.sidebar:
            self.remove_class("-threads")
        self.on_focus_change()
