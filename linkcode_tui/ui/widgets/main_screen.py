"""Where the main screen's widgets go."""

from collections.abc import Callable
from typing import Literal, Protocol

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import Screen

from linkcode_tui.ui.widgets.composer import Composer
from linkcode_tui.ui.widgets.painted import Bar
from linkcode_tui.ui.widgets.sidebar import Sidebar
from linkcode_tui.ui.widgets.theme import Look
from linkcode_tui.ui.widgets.transcript.view import TranscriptView

WIDE_COLUMNS = 100


Pane = Literal["composer", "conversation", "threads"]


class Panes(Protocol):
    """The three widgets that the user works in, and the focus among them."""

    composer: Composer
    transcript: TranscriptView
    sidebar: Sidebar

    @property
    def focused_pane(self) -> Pane: ...

    def focus_composer(self) -> None: ...

    def focus_sidebar(self) -> None: ...

    def focus_transcript(self) -> None: ...


class MainScreen(Screen[None], inherit_bindings=False):
    """The panes, and the bars around them that controllers fill."""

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

    @property
    def look(self) -> Look:
        return self.transcript.look

    @property
    def focused_pane(self) -> Pane:
        if self.focused is self.sidebar:
            return "threads"
        return "conversation" if self.focused is self.transcript else "composer"

    def focus_transcript(self) -> None:
        self.set_focus(self.transcript)

    def focus_sidebar(self) -> None:
        self.add_class("-threads")  # A narrow screen shows it only while it has the focus.
        self.set_focus(self.sidebar)

    def focus_composer(self) -> None:
        self.set_focus(self.composer)

    def on_descendant_focus(self) -> None:
        if self.focused is not self.sidebar:
            self.remove_class("-threads")
        self.on_focus_change()
