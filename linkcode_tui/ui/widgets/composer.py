"""The message editor."""

from collections.abc import Callable, Sequence

from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult, Location

from linkcode_tui.model.text import as_typed, joined_lines, unix_newlines
from linkcode_tui.ui.widgets.folds import Folds


class Composer(TextArea):
    """Holds the draft, recalls earlier prompts, and folds very long text."""

    def __init__(self) -> None:
        self._folds = Folds()
        super().__init__(id="composer", highlight_cursor_line=False)
        self.cursor_blink = False  # Blinking would keep an idle app writing to the terminal.
        self.match_cursor_bracket = False
        self.on_draft_change: Callable[[], None] = lambda: None
        self._prompts: list[str] = []
        """Newest first: those written in this window, then the host's."""
        self._written: list[str] = []
        self._rows = 1
        self._recalled: int | None = None
        self._set_aside = ""

    @property
    def text(self) -> str:
        return self._folds.unfold(self.document.text)

    @text.setter
    def text(self, text: str) -> None:
        self.reset(text)

    @property
    def selected_text(self) -> str:
        return self._folds.unfold(self.get_text_range(*self._with_whole_folds(*self.selection)))

    def _with_whole_folds(self, one: Location, other: Location) -> tuple[Location, Location]:
        (top, left), (bottom, right) = sorted((one, other))
        end = bottom, self._folds.label_around(self.document[bottom], right)[1]
        start = top, self._folds.label_around(self.document[top], left)[0]
        return (end if one == other else start), end

    def edit(self, edit: Edit) -> EditResult:
        """A fold is deleted whole or not at all, and text typed into it goes after it."""
        span = self._with_whole_folds(edit.from_location, edit.to_location)
        if span != (edit.top, edit.bottom):
            edit = Edit(edit.text, *span, maintain_selection_offset=False)
        edit.text = self._folds.fold(edit.text)
        return super().edit(edit)

    @property
    def draft(self) -> str:
        """What the user wrote, even while an earlier prompt is shown in its place."""
        return self._set_aside if self._is_recalling else joined_lines(self._set_aside, self.text)

    @property
    def _is_recalling(self) -> bool:
        return self._recalled is not None and self.text == self._prompt(self._recalled)

    @property
    def is_at_word_start(self) -> bool:
        row, column = self.cursor_location
        return not self.document[row][max(0, column - 1) : column].strip()

    def _prompt(self, position: int) -> str | None:
        return as_typed(self._prompts[position]) if position < len(self._prompts) else None

    def offer_prompts(self, prompts: Sequence[str]) -> None:
        if not self._is_recalling:
            self._prompts = list(dict.fromkeys([*self._written, *prompts]))

    def _remember(self, text: str) -> None:
        self._written.insert(0, text)
        self._prompts = list(dict.fromkeys([text, *self._prompts]))

    def type(self, text: str) -> None:
        self._put(text, *self.selection)

    def _put(self, text: str, start: Location, end: Location) -> None:
        result = self.replace(as_typed(unix_newlines(text)), start, end)
        self.move_cursor(result.end_location)

    def rewrite(self, text: str) -> None:
        """Replace everything, as one step that Ctrl+Z undoes."""
        self.history.checkpoint()
        # Undo brings back the selection too, and the next key would replace all that is in it.
        self.move_cursor(self.cursor_location)
        self._put(text, (0, 0), self.document.end)
        self.history.checkpoint()

    def replace_draft(self, text: str) -> None:
        self._recalled, self._set_aside = None, ""
        self.rewrite(text)

    def reset(self, text: str = "") -> None:
        """Start afresh, with nothing to undo."""
        self._recalled, self._set_aside = None, ""
        self._folds = Folds()
        self.load_text(self._folds.fold(as_typed(text)))
        self.move_cursor(self.document.end)

    def discard(self) -> None:
        """Clear it. Up finds it again, even after a switch of thread has ended undo."""
        if not self._is_recalling:
            self._remember(self.text)
        self.replace_draft(self._set_aside)

    def take(self) -> str:
        """The text to send. A draft set aside for an earlier prompt comes back."""
        text = self.text
        self.reset(self._set_aside)
        self._remember(text)
        return text

    def continue_line(self) -> bool:
        """Turn a backslash before the cursor into a new line, if there is one."""
        row, column = self.cursor_location
        if not self.document[row][:column].endswith("\\"):
            return False
        self.delete((row, column - 1), (row, column))
        self.type("\n")
        return True

    def action_cursor_up(self, select: bool = False) -> None:
        at_top = self.navigator.is_first_wrapped_line(self.cursor_location)
        older = self._recalled + 1 if self._recalled is not None and self._is_recalling else 0
        if select or not (at_top or (self._is_recalling and self.cursor_at_end_of_text)):
            super().action_cursor_up(select)
        elif (prompt := self._prompt(older)) is not None:
            self._set_aside, self._recalled = self.draft, older
            self.rewrite(prompt)

    def action_cursor_down(self, select: bool = False) -> None:
        at_bottom = self.navigator.is_last_wrapped_line(self.cursor_location)
        if select or not at_bottom or self._recalled is None or not self._is_recalling:
            super().action_cursor_down(select)
            return
        self._recalled = self._recalled - 1 if self._recalled else None
        newer = None if self._recalled is None else self._prompt(self._recalled)
        if newer is None:
            newer, self._set_aside = self._set_aside, ""
        self.rewrite(newer)

    def on_text_area_changed(self) -> None:
        self._fit()
        self.on_draft_change()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def _fit(self) -> None:
        rows = max(1, min(self.wrapped_document.height, self.app.size.height // 3 - 2))
        if rows != self._rows:
            self.styles.height = self._rows = rows
            self.call_after_refresh(self.scroll_cursor_visible)
