"""How one thread's record and conversation follow from what happens to it."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from linkcode_tui.agents import events
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.changes.checkpoints import Checkpoints
from linkcode_tui.host.thread.log import ThreadLog
from linkcode_tui.host.thread.requests import Requests
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.conversation.items import Message, Notice
from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import one_line
from linkcode_tui.model.thread.selection import Selection
from linkcode_tui.model.thread.summary import OwnTurns, ProcessState, Thread, status_of


class ThreadState:
    def __init__(
        self,
        thread: Thread,
        records: ThreadStore,
        checkouts: Checkouts,
        changed: Callable[[], None],
    ) -> None:
        self.thread = thread
        self._records = records
        self._changed = changed
        self.recorder = ThreadLog(thread.id, records)
        self.conversation = self.recorder.conversation()
        self.requests = Requests(records.database, lambda: self.thread, self.update)
        self.checkpoints = Checkpoints(self, records, checkouts)
        self.process: ProcessState = "absent"
        self.in_turn = False
        self.turn_ended = asyncio.Event()
        self.history_named = asyncio.Event()
        self._running_since: float | None = None

    @property
    def running_seconds(self) -> float:
        so_far = time.monotonic() - self._running_since if self._running_since else 0
        return self.thread.running_seconds + so_far

    def update(self, **changes: Any) -> None:
        requests = self.requests.pending
        status = status_of(self.process, in_turn=self.in_turn, pending_requests=len(requests))
        thread = self.thread.but(status=status, requests=requests, **changes)
        if status != self.thread.status:
            thread = thread.but(running_seconds=self.running_seconds)
            self._running_since = time.monotonic() if status == "running" else None
        if requests and not self.thread.requests:  # a settled thread must not ask unseen
            thread = thread.but(settled=False)
        if thread != self.thread and thread.id in self._records.threads:
            self.thread = thread
            self._records.put_thread(thread)
            self._changed()

    def save_or_go_back_to(self, before: Thread) -> None:
        try:
            self._records.save(durably=True)
        except LinkCodeError:
            self.thread = before
            self._records.put_thread(before)
            raise

    def set_process(self, process: ProcessState) -> None:
        self.process = process
        self.update()

    def stop_tasks(self, which: Callable[[Task], bool]) -> None:
        """Record that they have ended. The user may be counting on those in the background."""
        stopped = list(filter(which, self.recorder.running))
        for task in stopped:
            self.apply(events.TaskChanged(task.id, "stopped"))
        if titles := [task.title or "a subagent" for task in stopped if task.in_background]:
            self.add_notice("Background work ended with the agent.", one_line("; ".join(titles)))
            self.update(unread=True)

    def begin_turn(self) -> None:
        if not self.in_turn:
            self.in_turn = True
            now, first = time.time(), self.conversation.count
            self.update(
                active_at=now,
                turn_started_at=now,
                turn_first_item=first,
                error=None,
                hit_limit=False,
                kept_active=False,
                rewinds=(),
                check=None,
            )
            self.checkpoints.turn_began()

    def add_prompt(self, text: str) -> None:
        self.begin_turn()
        self.conversation.put(Message(kind="user", text=text))
        self.conversation.index_what_was_said(turn_is_over=False)

    def note_activity(self) -> None:
        """The user took the work up, here or in the agent's own app."""
        now = time.time()
        self.update(active_at=now, resumed_at=now, settled=False, kept_active=False)

    def add_notice(self, text: str, hint: str = "") -> None:
        if not self.thread.is_draft:
            self.conversation.put(Notice(text=text, hint=hint))

    def end_turn(self, ending: events.TurnEnded) -> None:
        """Close whatever the agent left open."""
        self.stop_tasks(lambda task: not task.in_background)
        going_on = {task.id for task in self.recorder.running}
        self.requests.expire(unless=lambda request: request.task_id in going_on)
        if self.in_turn:
            self.conversation.cancel_open_calls(self.thread.turn_first_item)
            self.checkpoints.turn_ended()
            self.update(uncompared=self._uncompared())
        had_turn, self.in_turn = self.in_turn, False
        error = None
        if ending.outcome == "interrupted":
            self.add_notice(ending.message or "Interrupted.", ending.hint)
        elif ending.outcome != "completed":
            error = f"{ending.message} {ending.hint}".strip()
            if not self.thread.is_draft:
                self.conversation.put(Notice(kind="error", text=ending.message, hint=ending.hint))
        self.update(
            active_at=time.time(),
            turn_started_at=None,
            interrupted=ending.outcome == "interrupted",
            hit_limit=ending.outcome == "limit",
            error=error,
            synced_at=time.time() if had_turn else self.thread.synced_at,
            unread=True,
        )
        self.conversation.save_and_forget()
        self.turn_ended.set()

    def _uncompared(self) -> OwnTurns:
        thread, earlier = self.thread, self.thread.uncompared
        if earlier and earlier.history_id == thread.history_id:
            return earlier
        return OwnTurns(
            history_id=thread.history_id,
            started_at=thread.turn_started_at or time.time(),
            first_item=thread.turn_first_item,
        )

    def apply(self, event: events.Event) -> None:
        match event:
            case events.TextDelta() | events.ItemReported() | events.InTask():
                if not self.thread.is_draft:
                    self.recorder.record(event, time.time())
            case events.TaskChanged(task_id):
                self.recorder.record(event, time.time())
                if self.recorder.tasks[task_id].status != "running":
                    self.requests.expire(unless=lambda request: request.task_id != task_id)
                self.update(background_tasks=sum(t.in_background for t in self.recorder.running))
            case events.TurnStarted() if not self.thread.is_draft:
                self.begin_turn()
            case events.HistoryNamed(history_id) if history_id != self.thread.history_id:
                self.update(history_id=history_id, history_missing=False)
                self.update(forked_from=None, forked_at=None)
                self.update(synced_at=time.time(), synced_offset=0)  # a copy is no news
                self._records.try_to_save()  # without it the thread could not resume
                self.history_named.set()
            case events.Configured(in_force):
                self.update(in_force=in_force, chosen=self._chosen_after(in_force))
            case events.AccountReported(label):
                self.update(account=label)
            case events.QuotaWarned(subject, text, hint, until) if not self.thread.is_draft:
                if self.thread.warned_until.get(subject, 0) < time.time():
                    self.update(warned_until={**self.thread.warned_until, subject: until})
                    self.add_notice(text, hint)
            case events.UsageReported(usage):
                self.update(usage=self.thread.usage.but(**usage.model_dump(exclude_none=True)))

    def _chosen_after(self, in_force: Selection) -> Selection:
        """Keep what the agent changed by itself, such as on leaving a plan, for the next start."""
        chosen, before = self.thread.chosen, self.thread.in_force
        if self.process != "ready":
            return chosen
        if in_force.policy != before.policy:
            chosen = chosen.but(policy=in_force.policy)
        if in_force.model != before.model:
            chosen = chosen.but(model=in_force.model)
        if in_force.effort != before.effort and chosen.effort:
            chosen = chosen.but(effort=in_force.effort)
        return chosen
