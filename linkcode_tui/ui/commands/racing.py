"""Giving one task to several agents or models, and comparing what they did."""

from functools import partial
from typing import NamedTuple

from linkcode_tui.client.mirror import ThreadRef
from linkcode_tui.client.workflows import racing
from linkcode_tui.model.agents import TrustReport
from linkcode_tui.model.errors import LinkCodeError, Untrusted
from linkcode_tui.model.files.worktrees import MOST_ENTRANTS
from linkcode_tui.model.text import joined_lines, plural
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import thread_command
from linkcode_tui.ui.commands.reviewing import review, waiting_requests
from linkcode_tui.ui.commands.starting import ask_for_trust
from linkcode_tui.ui.dialogs.base import DialogStack
from linkcode_tui.ui.dialogs.picker import Entry, Picker
from linkcode_tui.ui.review.race import RaceScreen


class _Entrant(NamedTuple):
    """A row of the picker. Without a model, the agent uses its usual one."""

    agent: str
    model: str | None = None


_START = _Entrant("")


class _EntrantPicker(Picker[_Entrant]):
    """Enter ticks an agent or one of its models, or starts the race."""

    HINTS = "enter Tick or start  esc Cancel"

    def __init__(self, stack: DialogStack, ref: ThreadRef) -> None:
        self.ticked: list[_Entrant] = []
        self._labels = {_Entrant(agent.name): agent.label for agent in ref.mirror.overview.agents}
        for agent in ref.mirror.overview.agents:
            models = agent.catalog.model
            self._labels |= {
                _Entrant(agent.name, it.id): f"{agent.label}  {it.label}" for it in models
            }
        super().__init__(stack, "Who races?", self._entries(), _Entrant(ref.thread.agent))

    def _entries(self) -> list[Entry[_Entrant]]:
        fits = 2 <= len(self.ticked) <= MOST_ENTRANTS
        start = Entry(
            _START,
            "Start the race",
            plural(len(self.ticked), "entrant"),
            unavailable=None if fits else f"Tick 2 to {MOST_ENTRANTS} below",
        )
        marks = dict.fromkeys(self.ticked, "x")
        return [
            start,
            *(Entry(it, f"[{marks.get(it, ' ')}] {label}") for it, label in self._labels.items()),
        ]

    def choose(self) -> None:
        if (entry := self.highlighted) is None or entry.unavailable or entry.value == _START:
            super().choose()
            return
        if entry.value in self.ticked:
            self.ticked.remove(entry.value)
        else:
            self.ticked.append(entry.value)
        self.set_text("")
        self.update_entries(self._entries())


@thread_command(
    "race.start",
    "Race this task",
    needs="enter_race",
    unavailable=lambda ref: None if ref.thread.is_draft else "Write a new task first.",
)
async def start_race(context: Context, ref: ThreadRef) -> None:
    async def accepts(entrant: Thread, report: TrustReport) -> bool:
        return await ask_for_trust(context, ThreadRef(ref.mirror, entrant), report)

    composer = context.panes.composer
    if not composer.text.strip():
        raise LinkCodeError("Write the task first.")
    await racing.require_worktrees(ref.environment, ref.id)
    picker = _EntrantPicker(context.dialogs, ref)
    if await picker.show() is None:
        return
    entrants = [
        racing.entrant_from_draft(ref.thread, agent, model)
        for name, model in picker.ticked
        if (agent := ref.mirror.agent(name))
    ]
    text = composer.take()
    started: list[Thread] = []
    context.feedback.show_progress("Starting the race…")
    try:
        started = await racing.start_race(
            ref.environment,
            ref.thread.directory,
            entrants,
            text,
            accepts=accepts,
            base=ref.thread.base_branch,
            like=ref.id,
        )
    except Untrusted:  # The user has just declined.
        return
    finally:
        context.feedback.show_progress("")
        if not started:
            context.drafts.change(ref, lambda typed: joined_lines(text, typed))
    await context.mirrors.catch_up()
    if context.view.current is ref and not context.dialogs.is_open and not composer.text:
        await compare(context, ThreadRef(ref.mirror, started[0]))


@thread_command(
    "race.compare",
    "Compare the race",
    needs="race_results",
    unavailable=lambda ref: None if ref.thread.race_id else "It is not in a race.",
)
async def compare(context: Context, ref: ThreadRef) -> None:
    await context.view.go_to(ref)
    await RaceScreen(
        context.dialogs,
        waiting_requests(context),
        ref,
        open_thread=context.view.go_to,
        review=partial(review, context),
    ).show()
