"""Colours and glyphs."""

import functools
from typing import NamedTuple

from rich.style import Style
from textual.theme import Theme


class Colours(NamedTuple):
    background: str
    raised: str
    text: str
    muted: str
    border: str
    accent: str
    good: str
    warning: str
    bad: str
    keyword: str
    added: str
    removed: str


COLOURS = {
    "dark": Colours(
        *("#14161b", "#24262c", "#d8dce4", "#8b93a3", "#454c5b", "#6cb6ff"),
        *("#7bd88f", "#f0c060", "#ff7b7b", "#d2a8ff", "#17301f", "#3a1c20"),
    ),
    "light": Colours(
        *("#fbfbfa", "#eaecef", "#22262c", "#626a76", "#b4bac4", "#0b62c4"),
        *("#17733a", "#8f5f00", "#c22b2b", "#7a3fc4", "#dcf5e1", "#fde2e2"),
    ),
    # For terminals with 16 colours, where the nearest to those above would make green grey.
    "dark-16": Colours(
        *("#000000", "#000000", "#ffffff", "#aaaaaa", "#555555", "#55ffff"),
        *("#55ff55", "#ffff55", "#ff5555", "#ff55ff", "#000000", "#000000"),
    ),
    "light-16": Colours(
        *("#ffffff", "#ffffff", "#000000", "#555555", "#555555", "#0000aa"),
        *("#00aa00", "#aa00aa", "#aa0000", "#0000aa", "#ffffff", "#ffffff"),
    ),
}

# A glyph, and its ASCII stand-in. Each is one cell wide everywhere, and has no emoji form.
_GLYPHS = {
    "starting": "◌~",
    "idle": "◦o",
    "running": "▸*",
    "awaiting_input": "!!",
    "stopped": "▪-",
    "failed": "✗x",
    "done": "✓+",
}


class Look:
    """A theme's styles and glyphs, for widgets that draw their own rows."""

    def __init__(self, name: str, ascii_glyphs: bool) -> None:
        self.name = name
        self.colours = colours = COLOURS[name]
        self._ascii = ascii_glyphs
        self.text = Style(color=colours.text, bgcolor=colours.background)
        self.strong = self.text + Style(bold=True)
        self.muted = self.text + Style(color=colours.muted)
        self.border = self.text + Style(color=colours.border)
        self.accent = self.text + Style(color=colours.accent)
        self.good = self.text + Style(color=colours.good)
        self.warning = self.text + Style(color=colours.warning)
        self.bad = self.text + Style(color=colours.bad)
        self.keyword = self.text + Style(color=colours.keyword)
        self.urgent = self.warning + Style(bold=True, reverse=True)
        # These only tint, and are added to the styles above.
        self.raised = Style(bgcolor=colours.raised)
        self.added = Style(bgcolor=colours.added)
        self.removed = Style(bgcolor=colours.removed)

    def glyph(self, state: str) -> str:
        return _GLYPHS[state][1 if self._ascii else 0]

    def style_of(self, state: str) -> Style:
        return {
            "running": self.accent,
            "awaiting_input": self.urgent,
            "failed": self.bad,
            "done": self.good,
        }.get(state, self.muted)


@functools.cache
def look_for(theme: str, ascii_glyphs: bool = False, colour_system: str | None = None) -> Look:
    name = "light" if theme.lower() == "light" else "dark"
    return Look(f"{name}-16" if colour_system == "standard" else name, ascii_glyphs)


def textual_theme(name: str) -> Theme:
    colours = COLOURS[name]
    return Theme(
        name=name,
        dark=name.startswith("dark"),
        primary=colours.accent,
        accent=colours.accent,
        foreground=colours.text,
        background=colours.background,
        surface=colours.background,
        panel=colours.raised,
        success=colours.good,
        warning=colours.warning,
        error=colours.bad,
        variables={"border-blurred": colours.border},
    )
