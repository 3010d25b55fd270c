"""Naming a command's key, where it would work."""

from collections.abc import Callable

from rich.segment import Segment

from linkcode_tui.ui.state.keymap import Keymap
from linkcode_tui.ui.widgets.theme import Look


class KeyHints:
    """Makes the short hints in the footer, the notices and the toolbar."""

    def __init__(self, keymap: Keymap, is_available: Callable[[str], bool]) -> None:
        self.label = keymap.label
        self._is_available = is_available

    def of(self, command_id: str, words: str, look: Look, presses: int = 1) -> list[Segment]:
        """Empty if the command has no key, or cannot run now."""
        key = self.label(command_id)
        if not key or not self._is_available(command_id):
            return []
        return [Segment(f" {key}" * presses, look.accent), Segment(f" {words} ", look.muted)]
