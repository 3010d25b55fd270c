"""The entrants of a race, side by side."""

import time
from collections.abc import Awaitable, Callable, Iterable

from textual.widget import Widget

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.model.files.review import ChangedFile, summary_of
from linkcode_tui.model.files.worktrees import RaceResult
from linkcode_tui.model.text import duration, one_line, plural
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.pager import Pager
from linkcode_tui.ui.review.blocks import diffs_of, file_blocks
from linkcode_tui.ui.review.columns import Columns
from linkcode_tui.ui.review.screen import FullScreen, Waiting
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain, Summary, Tone

NARROWEST_COLUMN = 36
LISTED_FILES = 8
RELOAD_SECONDS = 2


def _name(ref: ThreadRef) -> str:
    model = ref.thread.in_force.model or ""
    return f"{ref.agent_label}  {ref.agent.catalog.label('model', model) if ref.agent else model}"


def _facts(ref: ThreadRef, result: RaceResult) -> list[Block]:
    thread = ref.thread
    status = "settled" if thread.settled else ref.state.replace("_", " ")
    cost = f"${max(thread.usage.cost_usd, 0.01):.2f}" if thread.usage.cost_usd else "not reported"
    verdicts: dict[str | None, Tone] = {"passed": "good", "failed": "bad", None: "muted"}
    return [
        Summary(ref.state, "", status.capitalize()),
        Plain(duration(result.seconds), lead="Time   "),
        Plain(cost, "text" if thread.usage.cost_usd else "muted", "Cost   "),
        Plain(thread.check or "not run", verdicts.get(thread.check, "text"), "Check  "),
        Plain(summary_of(result.files), lead="Diff   "),
        Block(),
        *([Plain(one_line(thread.error), "bad")] if thread.error else []),
        *file_blocks(result.files, LISTED_FILES),
    ]


class RaceScreen(FullScreen[None]):
    def __init__(
        self,
        stack: DialogStack,
        waiting: Waiting,
        ref: ThreadRef,
        *,
        open_thread: Callable[[ThreadRef], Awaitable[None]],
        review: Callable[[ThreadRef], Awaitable[None]],
    ) -> None:
        super().__init__(stack, waiting, f"Race: {ref.thread.title}")
        self._open_thread = open_thread
        self._review = review
        self._mirror = ref.mirror
        self._chosen = ref
        self._entrants: list[tuple[ThreadRef, RaceResult]] = []
        self._diffs: dict[tuple[ChangedFile, ...], list[Block]] = {}
        self._pager = Pager(())
        self._in_view: object = None

    def body(self) -> Iterable[Widget]:
        yield self._pager
        yield self.footer

    def hints(self) -> list[tuple[str, str]]:
        place = f"Entrant {self._position + 1} of {len(self._entrants)}"
        return [("←→", place), ("K", "Keep this one"), ("r", "Review"), ("enter", "Open")]

    def version(self) -> object:
        race_id = self._chosen.thread.race_id
        threads = [thread for thread in self._mirror.threads.values() if thread.race_id == race_id]
        is_running = any(thread.status == "running" for thread in threads)
        return threads, is_running and time.monotonic() // RELOAD_SECONDS

    async def load(self) -> None:
        results = await self._mirror.environment.race_results(self._chosen.id)
        threads = self._mirror.threads
        entrants = [
            (ThreadRef(self._mirror, threads[it.thread_id]), it)
            for it in results
            if it.thread_id in threads
        ]
        self._diffs = {
            result.files: self._diffs.get(result.files) or await diffs_of(ref, result.files)
            for ref, result in entrants
        }
        self._entrants = entrants
        if self.is_mounted:
            self.refit()

    @property
    def _position(self) -> int:
        return next((n for n, it in enumerate(self._entrants) if it[0].id == self._chosen.id), 0)

    def fit(self, width: int, height: int) -> None:
        fitting = max(1, width // NARROWEST_COLUMN)
        first = max(0, self._position - fitting + 1)
        columns = tuple(
            (self._heading(ref), *_facts(ref, result), *self._diffs[result.files])
            for ref, result in self._entrants[first : first + fitting]
        )
        if columns and columns != self._in_view:
            self._in_view = columns
            self._pager.show([Columns(columns)], keep_place=True)
        self._pager.styles.height = max(2, height - 1)
        self.footer.redraw()

    def _heading(self, ref: ThreadRef) -> Block:
        if ref.id == self._chosen.id:
            return Plain(_name(ref), "accent", "> ", "accent", max_rows=1)
        return Plain(_name(ref), "strong", max_rows=1)

    def act_on(self, key: str) -> None:
        step = {"left": -1, "h": -1, "right": 1, "l": 1, "tab": 1}.get(key)
        if step and self._entrants:
            self._chosen = self._entrants[(self._position + step) % len(self._entrants)][0]
            self.refit()
        elif key == "K":
            self.run(self._keep)
        elif key in ("r", "ctrl+r"):
            self.run(lambda: self._review(self._chosen))
        elif key == "enter":
            self.run(self._open)
        else:
            self._pager.page({"j": "down", "k": "up"}.get(key, key))

    async def _open(self) -> None:
        self.close(None)
        await self._open_thread(self._chosen)

    async def _keep(self) -> None:
        others = plural(len(self._entrants) - 1, "other entrant")
        note = f"This stops and settles {others}. Their worktrees stay until you clean them up."
        blocks = [Plain(_name(self._chosen), "strong"), Plain(note, "muted")]
        if await confirm(self.stack, "Keep this one?", blocks, "Keep it"):
            await self._mirror.environment.keep_winner(self._chosen.id)
            await self._open()
