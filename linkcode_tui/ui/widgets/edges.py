"""The top and bottom borders of the panes, which carry a label at each end."""

from rich.segment import Segment
from textual.strip import Strip
from textual.widget import Widget

from linkcode_tui.ui.widgets.lines import Runs, fit, spread, width_of
from linkcode_tui.ui.widgets.main_screen import MainScreen
from linkcode_tui.ui.widgets.theme import Look


def edge(
    pane: Widget, look: Look, width: int, *, top: bool, left: Runs = (), right: Runs = ()
) -> list[Strip]:
    """A heavy line marks the focus, so that needs no colour."""
    heavy, light = ("┏━┓", "╭─╮") if top else ("┗━┛", "╰─╯")
    start, line, end = list(heavy if pane.has_focus else light)
    style, space = look.accent if pane.has_focus else look.border, Segment(" ", look.text)
    right = fit(right, width - 6)
    right = [space, *right, space] if right else []
    left = fit(left, width - width_of(right) - 7)
    left = [space, *left, space] if left else []
    ends = [Segment(start + line, style), *left], [*right, Segment(line + end, style)]
    return [spread(*ends, width, Segment(line, style))]


def draw_empty_edges(screen: MainScreen) -> None:
    """For the first paint, before there is anything to put in them."""
    pane, composer = screen.transcript, screen.composer
    screen.pane_top.content = lambda width: edge(pane, pane.look, width, top=True)
    screen.pane_bottom.content = lambda width: edge(pane, pane.look, width, top=False)
    screen.composer_top.content = lambda width: edge(composer, pane.look, width, top=True)
    screen.composer_bottom.content = lambda width: edge(composer, pane.look, width, top=False)
