"""Taking a thread's files and conversation back to before a message, and forward again."""

import asyncio
import contextlib
import hashlib
import itertools
import sys
import time
from collections.abc import AsyncIterator
from functools import partial
from typing import NamedTuple

from linkcode_tui.agents.base import Variables
from linkcode_tui.git import restoring
from linkcode_tui.git.checkout import path_from, require_no_operation
from linkcode_tui.git.diffing import files_between
from linkcode_tui.git.program import commit_of
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.changes.review import Review, Reviews
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.sessions import Sessions
from linkcode_tui.host.thread.launcher import Launcher
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.conversation.tasks import conversation_id
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import FileChange, Step
from linkcode_tui.model.files.review import ChangedFile
from linkcode_tui.model.files.rewinding import Files, RewindPreview, Rewound, place_in_history
from linkcode_tui.model.thread.history_link import HistoryLink
from linkcode_tui.model.thread.record import ThreadRecord
from linkcode_tui.wire.jobs import past_cancelling


class _Restoration(NamedTuple):
    """The files that a rewind would put back."""

    review: Review
    plan: restoring.Plan
    changes: list[FileChange]
    """Those of the plan that the user chose."""


def _with_rewinds(record: ThreadRecord, rewinds: tuple[Rewound, ...]) -> ThreadRecord:
    return record.with_parts(record.turns.with_rewinds(*rewinds))


def _token_of(review: Review, plan: restoring.Plan) -> str:
    head = commit_of(review.checkout.top, "HEAD")
    return hashlib.sha256(repr((head, plan.sure, plan.whole)).encode()).hexdigest()


def _with_files(preview: RewindPreview, review: Review, steps: list[Step]) -> RewindPreview:
    """Blocks."""

    def described(changes: list[FileChange]) -> tuple[ChangedFile, ...]:
        old, new = {it.path: it.old for it in changes}, {it.path: it.new for it in changes}
        return tuple(files_between(review.objects, old, new))

    require_no_operation(review.checkout.location)
    plan = restoring.plan(review.files, review.objects, steps)
    sure = {change.path: change.new for change in plan.sure}
    beyond_sure = (it.but(old=sure.get(it.path, it.old)) for it in plan.whole)
    unsure = [change for change in beyond_sure if change.old != change.new]
    return preview.but(
        files=described(plan.sure),
        unsure=described(unsure),
        kept=plan.kept,
        token=_token_of(review, plan),
    )


class Rewinder:
    """Made for one operation on one thread."""

    def __init__(
        self,
        store: ThreadStore,
        sessions: Sessions,
        configuration: Configuration,
        launcher: Launcher,
        checkouts: Checkouts,
        reviews: Reviews,
        thread_id: str,
        variables: Variables,
    ) -> None:
        self._store = store
        self._configuration = configuration
        self._launcher = launcher
        self._checkouts = checkouts
        self._reviews = reviews
        self._variables = variables
        self._session = sessions[thread_id]
        self._state = self._session.state
        self._checkpoints = self._session.checkpoints

    async def preview(self, index: int) -> RewindPreview:
        await self._require_rest()
        preview = RewindPreview(
            prompt=self._prompts(index)[index],
            items=self._state.conversation.count - index,
            no_conversation=self._no_conversation(index),
        )
        try:
            review = await self._reviews.of(self._state.id)
            steps = self._steps_from(index, review.checkout.top)
            return await review.holding(partial(_with_files, preview, review, steps))
        except LinkCodeError as error:
            return preview.but(no_files=str(error))

    async def rewind(self, index: int, files: Files, conversation: bool, token: str) -> None:
        """It can be cancelled until it begins to write."""
        async with self._in_turn(changes_files=files != "none"):
            history = await self._history_before(index) if conversation else None
            changes = None
            if files != "none":
                review = await self._reviews.of(self._state.id)
                steps = self._steps_from(index, review.checkout.top)
                changes = await review.holding(
                    partial(self._kept_plan, review, steps, files, token)
                )
            await past_cancelling(self._rewind(index, changes, history))

    async def undo(self) -> dict[str, str]:
        """Returns the files that had to stay as they are, and why."""
        if not (rewinds := self._state.thread.rewinds):
            hint = "A rewind can be undone until the next message."
            raise LinkCodeError("There is no rewind to undo.", hint)
        async with self._in_turn(changes_files=rewinds[-1].step is not None):
            if self._state.thread.rewinds != rewinds:
                raise LinkCodeError("The thread has changed since.", "Look at it, and try again.")
            return await past_cancelling(self._undo(rewinds))

    @contextlib.asynccontextmanager
    async def _in_turn(self, *, changes_files: bool) -> AsyncIterator[None]:
        """The checkout comes first, so that messages need not wait behind another's commit."""
        async with contextlib.AsyncExitStack() as held:
            if changes_files:
                checkouts = self._checkouts
                checkout = await checkouts.require(self._state.thread.directory)
                await held.enter_async_context(checkouts.changing(checkout.location))
            await held.enter_async_context(self._session.in_order)
            await self._require_rest()
            yield

    async def _rewind(
        self, index: int, changes: _Restoration | None, history: HistoryLink | None
    ) -> None:
        rewound = await self._restore(changes) if changes else Rewound()
        if history is not None:
            await self._cut(index, history, rewound)
        self._store.save(durably=True)

    async def _undo(self, rewinds: tuple[Rewound, ...]) -> dict[str, str]:
        rewound, kept = rewinds[-1], dict[str, str]()
        if steps := [it for it in self._checkpoints.steps if it.number == rewound.step]:
            review = await self._reviews.of(self._state.id)
            restoration = await review.holding(partial(self._kept_plan, review, steps, "all", None))
            await self._restore(restoration)
            kept = restoration.plan.kept
        if rewound.cut_conversation:
            await self._session.stop()
            conversation = self._state.conversation
            added_since = conversation.items(rewound.start, conversation.count)
            record = _with_rewinds(self._state.record.as_it_was(rewound.fields), rewinds[:-1])
            self._move(self._set_aside(len(rewinds)), self._state.id, rewound.start, record)
            for item in added_since.values():
                conversation.put(item)
            self._checkpoints.mark_rewound(rewound.turns, is_rewound=False)
            await self._store.purge()
        self._state.become(_with_rewinds(self._state.record, rewinds[:-1]))
        self._store.save(durably=True)
        return kept

    async def _require_rest(self) -> None:
        thread = self._state.thread
        if thread.background_tasks and not thread.in_turn:
            raise LinkCodeError(
                "The thread is at work in the background.", "Stop that under Agents."
            )
        if thread.at_work:
            raise LinkCodeError("The thread is at work.", "Wait, or interrupt it first.")
        await self._checkpoints.taken()
        self._store.save()

    def _prompts(self, index: int) -> dict[int, str]:
        if index not in (prompts := dict(self._store.database.prompts(self._state.thread.id))):
            raise LinkCodeError("That is not one of your messages.", "Choose again.")
        return prompts

    def _no_conversation(self, index: int) -> str | None:
        info = self._configuration.adapter(self._state.thread.agent).info
        if info.can_fork or index == min(self._prompts(index)):
            return None
        return f"{info.label} cannot go back in a conversation."

    def _steps_from(self, index: int, top: str) -> list[Step]:
        steps = (step for step in self._checkpoints.steps if step.checkout == top)
        later = list(itertools.dropwhile(lambda step: not step.is_turn_at(index), steps))
        if not later or later[0].ended_at is None:
            raise LinkCodeError("No checkpoint was taken before that message.")
        return later

    def _kept_plan(
        self, review: Review, steps: list[Step], files: Files, token: str | None
    ) -> _Restoration:
        """With the bytes that it would replace safely stored. Blocks."""
        plan = restoring.plan(review.files, review.objects, steps)
        if token is not None and token != _token_of(review, plan):
            raise LinkCodeError("The files or HEAD have changed since.", "Preview it again.")
        changes = plan.whole if files == "all" else plan.sure
        archive = self._checkouts.archive
        archive.add(self._state.thread.id, review.files, changes, room=sys.maxsize)
        return _Restoration(review, plan, changes)

    async def _restore(self, restoration: _Restoration) -> Rewound:
        review, plan, changes = restoration
        # It is recorded first, so that even a rewind that fails halfway can be undone.
        rewound = Rewound(step=await self._checkpoints.record("rewind", review.files, changes))
        self._state.become(
            _with_rewinds(self._state.record, (*self._state.thread.rewinds, rewound))
        )
        self._store.save(durably=True)
        checkout, directory = review.checkout, self._state.thread.directory
        keep = path_from(checkout.top, directory)
        try:
            await review.holding(
                partial(restoring.restore, checkout, review.objects, plan, changes, keep)
            )
        except (LinkCodeError, OSError) as error:
            hint = "Undo rewind brings back those that were."
            raise LinkCodeError(f"Not every file was restored: {error}", hint) from error
        return rewound

    async def _history_before(self, index: int) -> HistoryLink:
        """The link to a copy of the agent's history. The original is left whole."""
        thread, prompts = self._state.thread, self._prompts(index)
        if reason := self._no_conversation(index):
            raise LinkCodeError(reason, "Rewind only the files.")
        link = self._state.record.history
        fresh = link.pointed_at(None, time.time())
        if index == min(prompts) or (source := thread.history_id or thread.forked_from) is None:
            return fresh
        history = self._launcher.history_of(thread, self._variables)
        marked = await history.prompts(source)
        if thread.forked_at:
            marked = list(itertools.takewhile(lambda it: it.mark != thread.forked_at, marked))
        ours, theirs = list(prompts.values()), [prompt.text for prompt in marked]
        if (place := place_in_history(ours, list(prompts).index(index), theirs)) == len(marked):
            return link.caught_up(time.time(), link.synced_offset)  # The agent never got it.
        if place == 0:
            return fresh
        if (mark := marked[place].mark) is None:
            raise LinkCodeError("That message was sent during a turn.", "Choose the one before.")
        try:
            copy_id = await asyncio.to_thread(history.copy_until, source, mark)
        except OSError as error:
            raise LinkCodeError(f"Cannot copy the conversation: {error}.") from error
        if copy_id:
            return link.pointed_at(copy_id, time.time())
        return link.pointed_at(None, time.time(), source, mark)

    async def _cut(self, index: int, history: HistoryLink, of_files: Rewound) -> None:
        await self._session.stop()
        record = self._state.record
        later = (it for it in self._checkpoints.steps if it.position >= index)
        rewound = Rewound(
            step=of_files.step,
            start=index,
            turns=tuple(step.number for step in later if step.is_turn_at(step.position)),
            cut_conversation=True,
            fields=record.before_rewind(),
        )
        rewinds = (*(it for it in record.turns.rewinds if it is not of_files), rewound)
        record = _with_rewinds(record.cut_at(index, history), rewinds)
        self._move(record.id, self._set_aside(len(rewinds)), index, record)
        self._checkpoints.mark_rewound(rewound.turns, is_rewound=True)
        await self._store.purge()

    def _move(self, source: str, target: str, start: int, record: ThreadRecord) -> None:
        """The items and the record change together, or not at all."""
        self._store.forget_unindexed(record.id, start)
        self._store.save()
        self._store.database.move_items(record, source, target, start)
        self._state.conversation.reload(start)
        self._state.become(record)
        self._store.try_to_save()

    def _set_aside(self, depth: int) -> str:
        return conversation_id(self._state.thread.id, f"rewound-{depth}")
