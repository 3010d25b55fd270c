"""Editing an always-allow rule before it is saved."""

from collections.abc import Iterable

from textual.widget import Widget

from linkcode_tui.model.approvals.rules import check_pattern
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import exact
from linkcode_tui.ui.dialogs.base import CANCEL_KEYS, DialogStack
from linkcode_tui.ui.dialogs.pager import Pager
from linkcode_tui.ui.dialogs.picker import LineDialog
from linkcode_tui.ui.terminal.keys import Input, key_of
from linkcode_tui.ui.widgets.transcript.blocks import Plain
from linkcode_tui.ui.widgets.transcript.items import command_blocks

_HELP = Plain("Keep the first words, and end with * to allow any arguments after them.", "muted")


class PatternPrompt(LineDialog[str]):
    """Stays open, with the reason, until the pattern covers the command."""

    PINS_CELLS = True

    def __init__(self, stack: DialogStack, command: str, pattern: str) -> None:
        super().__init__(stack, "Always allow for this thread", "enter Save and allow  esc Back")
        self._command = command
        self._pattern = pattern
        self._shown = Pager(command_blocks(exact(command)))
        self._note = Pager([_HELP])

    def body(self) -> Iterable[Widget]:
        yield self._shown
        yield self.field
        yield self._note

    def fit(self, width: int, height: int) -> None:
        self._shown.fit(width, height - 7)
        self._note.fit(width, 5)

    def on_mount(self) -> None:
        self.set_text(self._pattern)

    async def press(self, event: Input) -> None:
        if key_of(event) in CANCEL_KEYS:
            self.close(None)
        elif key_of(event) == "enter":
            self._save()
        elif key_of(event) in ("pageup", "pagedown"):
            self._shown.page(key_of(event))
        else:
            await self.edit(event)

    def _save(self) -> None:
        try:
            check_pattern(self.field.value, self._command)
        except LinkCodeError as error:
            self._note.show([Plain(str(error), "bad")])
            self.refit()
        else:
            self.close(self.field.value)
