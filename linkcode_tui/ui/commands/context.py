"""What a command is given."""

from dataclasses import dataclass

from linkcode_tui.client.mirror import Mirrors
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.startup import Launch
from linkcode_tui.ui.state.drafts import Drafts
from linkcode_tui.ui.state.feedback import Feedback
from linkcode_tui.ui.state.keymap import Keymap
from linkcode_tui.ui.state.listing import Listing
from linkcode_tui.ui.state.outbox import Outbox
from linkcode_tui.ui.state.view import View
from linkcode_tui.ui.terminal.handover import Terminal
from linkcode_tui.ui.widgets.main_screen import Panes


@dataclass(frozen=True, eq=False)
class Context:
    """The parts of a window that commands act on. None leads to another, or to the app.

    Only commands take a context. A dialog is handed the parts that it needs.
    """

    launch: Launch
    mirrors: Mirrors
    view: View
    panes: Panes
    listing: Listing
    drafts: Drafts
    outbox: Outbox
    keymap: Keymap
    dialogs: DialogStack
    feedback: Feedback
    terminal: Terminal
