"""Taking a thread's files and conversation back to before a message, and forward again."""

import asyncio
import contextlib
import hashlib
import itertools
import sys
import time
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, NamedTuple

from linkcode_tui.agents.base import Variables
from linkcode_tui.git import restoring
from linkcode_tui.git.checkout import path_from, require_no_operation
from linkcode_tui.git.diffing import files_between
from linkcode_tui.git.program import commit_of
from linkcode_tui.host.changes.review import Review
from linkcode_tui.host.threads import Manager
from linkcode_tui.model.conversation.tasks import conversation_id
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import FileChange, Step
from linkcode_tui.model.files.review import ChangedFile
from linkcode_tui.model.files.rewinding import Files, RewindPreview, Rewound, place_in_history
from linkcode_tui.wire.jobs import past_cancelling

_OF_THE_CONVERSATION = {
    *("history_id", "forked_from", "forked_at", "synced_at", "synced_offset"),
    *("turn_first_item", "read_items", "error", "interrupted", "history_place"),
}


class _Restoration(NamedTuple):
    review: Review
    plan: restoring.Plan
    changes: list[FileChange]
    """Those of the plan that the user chose."""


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
    def __init__(self, manager: Manager, thread_id: str, variables: Variables) -> None:
        self._manager = manager
        self._session = manager.session(thread_id)
        self._state = self._session.state
        self._variables = variables

    async def preview(self, index: int) -> RewindPreview:
        await self._require_rest()
        preview = RewindPreview(
            prompt=self._prompts(index)[index],
            items=self._state.conversation.count - index,
            no_conversation=self._no_conversation(index),
        )
        try:
            review = await Review.of(self._manager, self._state.thread.id)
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
                review = await Review.of(self._manager, self._state.thread.id)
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
                checkouts = self._manager.checkouts
                checkout = await checkouts.require(self._state.thread.directory)
                await held.enter_async_context(checkouts.changing(checkout.location))
            await held.enter_async_context(self._session.in_order)
            await self._require_rest()
            yield

    async def _rewind(
        self, index: int, changes: _Restoration | None, history: dict[str, Any] | None
    ) -> None:
        rewound = await self._restore(changes) if changes else Rewound()
        if history is not None:
            await self._cut(index, history, rewound)
        self._manager.records.save(durably=True)

    async def _undo(self, rewinds: tuple[Rewound, ...]) -> dict[str, str]:
        rewound, kept = rewinds[-1], dict[str, str]()
        if steps := [it for it in self._state.checkpoints.steps if it.number == rewound.step]:
            review = await Review.of(self._manager, self._state.thread.id)
            restoration = await review.holding(partial(self._kept_plan, review, steps, "all", None))
            await self._restore(restoration)
            kept = restoration.plan.kept
        changes = {**rewound.fields, "rewinds": rewinds[:-1]}
        if rewound.fields:
            await self._session.stop()
            conversation = self._state.conversation
            added_since = conversation.items(rewound.start, conversation.count)
            self._move(self._set_aside(len(rewinds)), self._state.thread.id, rewound, changes)
            for item in added_since.values():
                conversation.put(item)
            self._state.checkpoints.mark_rewound(rewound.turns, is_rewound=False)
        self._state.update(**changes)
        self._manager.records.save(durably=True)
        return kept

    async def _require_rest(self) -> None:
        if self._state.thread.at_work:
            raise LinkCodeError("The thread is at work.", "Wait, or interrupt it first.")
        await self._state.checkpoints.taken()
        self._manager.records.save()

    def _prompts(self, index: int) -> dict[int, str]:
        if index not in (prompts := dict(self._manager.database.prompts(self._state.thread.id))):
            raise LinkCodeError("That is not one of your messages.", "Choose again.")
        return prompts

    def _no_conversation(self, index: int) -> str | None:
        info = self._manager.configuration.adapter(self._state.thread.agent).info
        if info.can_fork or index == min(self._prompts(index)):
            return None
        return f"{info.label} cannot go back in a conversation."

    def _steps_from(self, index: int, top: str) -> list[Step]:
        steps = (step for step in self._state.checkpoints.steps if step.checkout == top)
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
        archive = self._manager.checkouts.archive
        archive.add(self._state.thread.id, review.files, changes, room=sys.maxsize)
        return _Restoration(review, plan, changes)

    async def _restore(self, restoration: _Restoration) -> Rewound:
        review, plan, changes = restoration
        # It is recorded first, so that even a rewind that fails halfway can be undone.
        rewound = Rewound(
            step=await self._state.checkpoints.record("rewind", review.files, changes)
        )
        self._state.update(rewinds=(*self._state.thread.rewinds, rewound))
        self._manager.records.save(durably=True)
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

    async def _history_before(self, index: int) -> dict[str, Any]:
        """The thread's fields for a copy of the agent's history. The original is left whole."""
        thread, prompts = self._state.thread, self._prompts(index)
        if reason := self._no_conversation(index):
            raise LinkCodeError(reason, "Rewind only the files.")
        fresh = {"history_id": None, "forked_from": None, "forked_at": None, "synced_offset": 0}
        if index == min(prompts) or (source := thread.history_id or thread.forked_from) is None:
            return fresh
        history = self._manager.launcher.history_of(thread, self._variables)
        marked = await history.prompts(source)
        if thread.forked_at:
            marked = list(itertools.takewhile(lambda it: it.mark != thread.forked_at, marked))
        ours, theirs = list(prompts.values()), [prompt.text for prompt in marked]
        if (place := place_in_history(ours, list(prompts).index(index), theirs)) == len(marked):
            return {}  # the agent never got it
        if place == 0:
            return fresh
        if (mark := marked[place].mark) is None:
            raise LinkCodeError("That message was sent during a turn.", "Choose the one before.")
        try:
            copy_id = await asyncio.to_thread(history.copy_until, source, mark)
        except OSError as error:
            raise LinkCodeError(f"Cannot copy the conversation: {error}.") from error
        if copy_id:
            return fresh | {"history_id": copy_id}
        return fresh | {"forked_from": source, "forked_at": mark}

    async def _cut(self, index: int, history: dict[str, Any], of_files: Rewound) -> None:
        await self._session.stop()
        state, thread = self._state, self._state.thread
        steps = state.checkpoints.steps
        rewound = of_files.but(
            start=index,
            turns=tuple(
                s.number for s in steps if s.position >= index and s.is_turn_at(s.position)
            ),
            fields=thread.model_dump(include=_OF_THE_CONVERSATION),
        )
        rewinds = (*(it for it in thread.rewinds if it is not of_files), rewound)
        changes = history | {
            "rewinds": rewinds,
            "synced_at": time.time(),
            "turn_first_item": index,
            "read_items": index,
            "error": None,
            "interrupted": False,
            "usage": thread.usage.but(context_tokens=None),
        }
        self._move(thread.id, self._set_aside(len(rewinds)), rewound, changes)
        state.checkpoints.mark_rewound(rewound.turns, is_rewound=True)
        state.update(**changes)

    def _move(self, source: str, target: str, rewound: Rewound, changes: dict[str, Any]) -> None:
        self._manager.records.save()
        thread = self._state.thread.but(**changes)
        self._manager.database.move_items(thread, source, target, rewound.start)
        self._state.conversation.reload(rewound.start)

    def _set_aside(self, depth: int) -> str:
        return conversation_id(self._state.thread.id, f"rewound-{depth}")
