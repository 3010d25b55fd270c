"""The review screen: a thread's changed files, and the diff of one."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import NamedTuple

from rich.segment import Segment
from textual.containers import Container
from textual.widget import Widget

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.conversation.diffs import Line
from linkcode_tui.model.conversation.items import FileDiff
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import (
    TOO_LARGE,
    ChangedFile,
    Changeset,
    Scope,
    comments_message,
    summary_of,
    told_left_out,
)
from linkcode_tui.model.text import exact_path, one_line, plural
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.dialogs.pager import TextDialog
from linkcode_tui.ui.dialogs.picker import Entry, Picker, TextPrompt
from linkcode_tui.ui.review.blocks import file_row
from linkcode_tui.ui.review.comments import Comments
from linkcode_tui.ui.review.diff_view import WHOLE_FILE, DiffView
from linkcode_tui.ui.review.screen import FullScreen, Waiting
from linkcode_tui.ui.widgets.lines import Runs
from linkcode_tui.ui.widgets.main_screen import WIDE_COLUMNS
from linkcode_tui.ui.widgets.painted import RowList
from linkcode_tui.ui.widgets.transcript.blocks import Plain
from linkcode_tui.ui.widgets.transcript.items import verbatim

NARROW_FILE_ROWS = 4
SPLIT_BESIDE_COLUMNS = 190
_SCOPES: dict[Scope, str] = {"thread": "Whole thread", "uncommitted": "Uncommitted changes"}
_KEYS = {
    "↑ ↓ j k": "Move by a line",
    "pgup pgdn": "Move by a page; space goes on into the next file",
    "n p": "Next and previous change",
    "← → h l": "Previous and next file",
    "/": "Find a file",
    "t": "Choose the whole thread, one turn, or all that is uncommitted",
    "s": "Switch between unified and side by side",
    "c enter": "Comment on the line",
    "m": "Send the comments as one message",
    "C": "Commit",
    "P": "Push",
    "R": "Open a pull request",
}


class _Files(RowList):
    """The changed files, each with its number of comments."""

    def __init__(self, comments: Comments, chosen: Callable[[int], None]) -> None:
        super().__init__("files")
        self.files: Sequence[ChangedFile] = ()
        self._comments = comments
        self._chosen = chosen

    @property
    def count(self) -> int:
        return len(self.files)

    @property
    def current(self) -> ChangedFile | None:
        return self.files[self.cursor or 0] if self.files else None

    def entry(self, index: int) -> list[tuple[Runs, Runs]]:
        file = self.files[index]
        said = sum(comment.path == file.path for comment in self._comments.all)
        mark = f"┃{said} " if said else ""
        left, right = file_row(file, self.look, self.size.width - 3 - len(mark))
        return [(left, [Segment(mark, self.look.warning), *right])]

    def clicked(self, index: int) -> None:
        self._chosen(index)


class ReviewActions(NamedTuple):
    """What the user can do with the thread from its review."""

    send: Callable[[str], None]
    commit: Callable[[bool], Awaitable[None]]
    """It is told whether to commit everything, or only the thread's own files."""
    push: Callable[[], Awaitable[None]]
    open_pull_request: Callable[[], Awaitable[None]]


class ReviewScreen(FullScreen[None]):
    def __init__(
        self, stack: DialogStack, waiting: Waiting, ref: ThreadRef, actions: ReviewActions
    ) -> None:
        super().__init__(stack, waiting, "Review")
        self._actions = actions
        self._ref = ref
        self._scope: Scope = "thread"
        self._scope_name = _SCOPES["thread"]
        self._changeset = Changeset()
        self._diffs: dict[ChangedFile, FileDiff | None] = {}
        self._in_view: ChangedFile | None = None
        self._comments = Comments(ref)
        self._files = _Files(self._comments, self._go_to_file)
        self._view = DiffView()
        self._view.comment_on = self._comment_on

    def body(self) -> Iterable[Widget]:
        yield Container(self._files, self._view, id="panes")
        yield self.footer

    def fit(self, width: int, height: int) -> None:
        needed = SPLIT_BESIDE_COLUMNS if self._view.is_split else WIDE_COLUMNS
        self.set_class(is_wide := width >= needed, "-beside")
        self._files.display = bool(self._files.count)
        rows = min(self._files.count, NARROW_FILE_ROWS, max(1, height // 5))
        self._files.styles.height = "100%" if is_wide else rows + 1

    async def show(self) -> None:
        await self._comments.load()
        await super().show()

    def version(self) -> object:
        thread = self._ref.thread
        return self._scope, thread.standing, thread.in_turn, self._ref.mirror.online

    def hints(self) -> list[tuple[str, str]]:
        hints = [("←→", "File"), ("c", "Comment"), ("t", "Turn"), ("C", "Commit"), ("?", "Keys")]
        hints.append(("s", "Unified" if self._view.is_split else "Side by side"))
        hints += [("P", "Push"), ("R", "Pull request"), ("n", "Next change")]
        if comments := self._comments.all:
            hints.insert(0, ("m", f"Send {plural(len(comments), 'comment')}"))
        return hints

    async def load(self) -> None:
        changeset = await self._ref.environment.changeset(self._ref.id, scope := self._scope)
        if scope != self._scope:
            return
        kept = self._files.current
        paths = [file.path for file in changeset.files]
        self._changeset, self._files.files = changeset, changeset.files
        self._files.move_to(paths.index(kept.path) if kept and kept.path in paths else 0)
        self._diffs = {it: self._diffs[it] for it in changeset.files if it in self._diffs}
        self.set_heading(f"Review: {self._scope_name}, {summary_of(changeset.files).lower()}")
        if self.is_mounted:
            self.refit()
        await self._show_file()

    def act_on(self, key: str) -> None:
        view, file = self._view, self._files.cursor or 0
        match key:
            case "down" | "j" | "up" | "k":
                view.move(1 if key in ("down", "j") else -1)
            case "space" if view.is_at_end:
                self._go_to_file(file + 1)
            case "pagedown" | "space" | "pageup":
                view.page(-1 if key == "pageup" else 1)
            case "home" | "g" | "end" | "G":
                view.move(10**9 * (1 if key in ("end", "G") else -1))
            case "n" | "p" if not view.jump_to_change(step := 1 if key == "n" else -1):
                self._go_to_file(file + step)
            case "right" | "l" | "tab" | "left" | "h" | "shift+tab":
                self._go_to_file(file + (1 if key in ("right", "l", "tab") else -1))
            case "s":
                view.toggle_split()
                self.refit()
                self.footer.redraw()
            case "c" | "enter":
                self.run(self._comment)
            case "m":
                self.run(self._send_comments)
            case "t":
                self.run(self._choose_scope)
            case "/":
                self.run(self._find_file)
            case "?" | "f1":
                self.run(self._show_keys)
            case "C":
                self.run(lambda: self._actions.commit(self._scope == "uncommitted"))
            case "P":
                self.run(self._actions.push)
            case "R":
                self.run(self._actions.open_pull_request)

    def _go_to_file(self, index: int) -> None:
        self._files.move_to(index)
        self.run(self._show_file)

    async def _show_file(self) -> None:
        left_out = told_left_out(self._changeset.left_out)
        if (file := self._files.current) is None:
            self._in_view = None
            self._view.show(None, f"No changes. Press t to choose what to review. {left_out}")
            return
        if file == self._in_view:
            return
        notes = [f"Renamed from {exact_path(file.old_path)}." if file.old_path else "", file.note]
        try:
            if not file.is_binary and file not in self._diffs:
                [self._diffs[file]] = await self._ref.environment.diffs(self._ref.id, [file])
            if diff := self._diffs.get(file):
                await self._comments.follow(diff)
            notes.append("" if file.is_binary or self._diffs[file] else TOO_LARGE)
        except LinkCodeError as error:
            notes.append(str(error))
        if file.is_binary:
            notes.append(f"A binary file was {file.status}.")
        elif not any(notes) and not file.added + file.removed:
            notes.append(f"An empty file was {file.status}.")
        if file == self._files.current:
            self._in_view = file
            notes.append(left_out if self._files.cursor == 0 else "")
            self._view.show(self._diffs.get(file), " ".join(filter(None, notes)))

    def _comment_on(self, line: Line) -> str | None:
        comment = self._comments.on(self._in_view.path, line) if self._in_view else None
        return comment.text if comment else None

    async def _comment(self) -> None:
        if (file := self._in_view) is None:
            return
        line = self._view.line or WHOLE_FILE
        title = f"Comment on {file.path}" + (f":{line.number}" if line.number else "")
        before = self._comment_on(line) or ""
        prompt = TextPrompt(self.stack, title, before, note=one_line(line.text, 200))
        if (text := await prompt.show()) is not None:
            try:
                await self._comments.put(file.path, line, text.strip())
            finally:
                self._view.redraw()
                self._files.redraw()

    async def _send_comments(self) -> None:
        await self._comments.load()
        if not self._comments.all:
            raise LinkCodeError("There is no comment yet.", "Press c on a line.")
        message = comments_message(self._comments.all)
        labels = [f"Send to {self._ref.agent_label}", "Delete them", "Cancel"]
        chosen = await ChoiceDialog(self.stack, "Comments", verbatim(message), labels).show()
        if chosen == [0]:
            self._actions.send(message)
            self.close(None)
        if chosen in ([0], [1]):
            await self._comments.replace([])
            self._view.redraw()
            self._files.redraw()

    async def _choose_scope(self) -> None:
        turns = [turn for turn in await self._ref.environment.turns(self._ref.id) if turn.files]
        entries: list[Entry[Scope]] = [Entry(scope, name) for scope, name in _SCOPES.items()]
        entries += [Entry(turn.index, turn.text, note=turn.note) for turn in reversed(turns)]
        if (scope := await Picker(self.stack, "Review", entries, self._scope).show()) is not None:
            label = next(entry.label for entry in entries if entry.value == scope)
            self._scope, self._scope_name = scope, _SCOPES.get(scope, f"“{one_line(label, 40)}”")
            await self.load()  # The next key may be meant for the new list.

    async def _find_file(self) -> None:
        entries = [Entry(it.path, it.label, note=it.size) for it in self._files.files]
        path = await Picker(self.stack, "Changed files", entries).show()
        if path in (paths := [file.path for file in self._files.files]):
            self._go_to_file(paths.index(path))

    async def _show_keys(self) -> None:
        rows = [Plain(words, lead=f"{key:11}", lead_tone="accent") for key, words in _KEYS.items()]
        await TextDialog(self.stack, "Keys in a review", rows).show()
