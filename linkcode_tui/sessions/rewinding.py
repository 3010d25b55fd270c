"""Taking a thread's files and conversation back to before a message, and forward again."""

import asyncio
import hashlib
import itertools
import time
from typing import Any

from linkcode_tui.agents.base import Variables
from linkcode_tui.git import restoring
from linkcode_tui.git.checkout import Checkout
from linkcode_tui.git.diffing import changed_files
from linkcode_tui.model.checkpoints import Step
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.rewinding import Files, RewindPreview, Rewound, place_in_history
from linkcode_tui.model.tasks import conversation_id
from linkcode_tui.sessions.manager import Manager

_OF_THE_CONVERSATION = {
    *("history_id", "forked_from", "forked_at", "synced_at", "synced_offset"),
    *("turn_first_item", "read_items", "error", "interrupted"),
}


class Rewinder:
    def __init__(self, manager: Manager, thread_id: str, variables: Variables) -> None:
        self._manager = manager
        self._session = manager.session(thread_id)
        self._state = self._session.state
        self._variables = variables

    async def preview(self, index: int) -> RewindPreview:
        await self._require_rest()
        return (await self._preview(index))[0]

    async def rewind(self, index: int, files: Files, conversation: bool, token: str) -> None:
        async with self._session.in_order:
            await self._require_rest()
            history = await self._history_before(index) if conversation else None
            preview, plan = await self._preview(index)
            rewound = Rewound()
            if files != "none":
                if plan is None:
                    raise LinkCodeError(preview.no_files or "")
                if token != preview.token:
                    raise LinkCodeError("The files have changed since.", "Preview it again.")
                rewound = await self._restore(plan, plan.whole if files == "all" else plan.sure)
            if history is not None:
                await self._cut(index, history, rewound)
            self._manager.records.save()

    async def undo(self) -> dict[str, str]:
        """Returns the files that had to stay as they are, and why."""
        async with self._session.in_order:
            await self._require_rest()
            if not (rewinds := self._state.thread.rewinds):
                hint = "A rewind can be undone until the next message."
                raise LinkCodeError("There is no rewind to undo.", hint)
            rewound, kept = rewinds[-1], dict[str, str]()
            if steps := [it for it in self._state.checkpoints.steps if it.number == rewound.step]:
                plan = await asyncio.to_thread(restoring.plan, await self._checkout(), steps)
                await self._restore(plan, plan.whole)
                kept = plan.kept
            changes = {**rewound.fields, "rewinds": rewinds[:-1]}
            if rewound.fields:
                await self._session.stop()
                conversation = self._state.conversation
                since = conversation.items(
                    rewound.start, conversation.count
                )  # such as `!` commands
                self._move(self._set_aside(len(rewinds)), self._state.thread.id, rewound, changes)
                for item in since.values():
                    conversation.put(item)
                self._state.checkpoints.mark_rewound(rewound.turns, is_rewound=False)
            self._state.update(**changes)
            self._manager.records.save()
            return kept

    async def _require_rest(self) -> None:
        if self._state.thread.at_work:
            raise LinkCodeError("The thread is at work.", "Wait, or interrupt it first.")
        await self._state.checkpoints.taken()
        self._manager.records.save()

    async def _checkout(self) -> Checkout:
        return await self._manager.checkouts.require(self._state.thread.directory)

    def _prompts(self, index: int) -> dict[int, str]:
        if index not in (prompts := dict(self._manager.database.prompts(self._state.thread.id))):
            raise LinkCodeError("That is not one of your messages.", "Choose again.")
        return prompts

    def _no_conversation(self, index: int) -> str | None:
        info = self._manager.configuration.adapter(self._state.thread.agent).info
        if info.can_fork or index == min(self._prompts(index)):
            return None
        return f"{info.label} cannot go back in a conversation."

    def _steps_from(self, index: int, checkout: Checkout) -> list[Step]:
        steps = (step for step in self._state.checkpoints.steps if step.checkout == checkout.top)
        if later := list(itertools.dropwhile(lambda step: not step.is_turn_at(index), steps)):
            return later
        raise LinkCodeError("No checkpoint was taken before that message.")

    async def _preview(self, index: int) -> tuple[RewindPreview, restoring.Plan | None]:
        preview = RewindPreview(
            prompt=self._prompts(index)[index],
            items=self._state.conversation.count - index,
            no_conversation=self._no_conversation(index),
        )
        try:
            checkout = await self._checkout()
            steps = self._steps_from(index, checkout)
            plan = await asyncio.to_thread(restoring.plan, checkout, steps)
        except LinkCodeError as error:
            return preview.but(no_files=error.message), None
        sure, unsure = [
            tuple(file for _, file in await asyncio.to_thread(changed_files, checkout.top, *trees))
            for trees in ((plan.now.tree, plan.sure), (plan.sure, plan.whole))
        ]
        token = hashlib.sha256(repr((sure, unsure)).encode()).hexdigest()
        return preview.but(files=sure, unsure=unsure, kept=plan.kept, token=token), plan

    async def _restore(self, plan: restoring.Plan, target: str) -> Rewound:
        checkout = await self._checkout()
        step = await self._state.checkpoints.record_rewind(checkout, plan.now, target)
        rewound = Rewound(step=step)
        self._state.update(rewinds=(*self._state.thread.rewinds, rewound))
        try:
            await asyncio.to_thread(restoring.restore, checkout, plan, target)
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
        history = self._manager.launcher.history(thread.agent, self._variables)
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
