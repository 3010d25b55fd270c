"""Prompts that Claude Code will send itself later: `/loop`, CronCreate and ScheduleWakeup."""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from claude_agent_sdk import HookContext, HookInput, HookJSONOutput

from linkcode_tui.agents.base import Launch
from linkcode_tui.agents.claude.account import json_in
from linkcode_tui.agents.events import Event, InTask, ItemReported, TaskChanged, TurnStarted
from linkcode_tui.model.conversation.items import Message, Notice
from linkcode_tui.model.text import one_line, plural
from linkcode_tui.wire.lines import Json

# Claude Code lists a long prompt only by its beginning.
_COMPARED_CHARACTERS = 900
_WAKEUP = "wakeup-"
_CRON = "cron-"


class Job(NamedTuple):
    """A prompt that Claude Code has scheduled."""

    prompt: str
    when: str
    repeats: bool = False
    is_durable: bool = False
    """It is kept in a file of the project, and missing from the lists that Claude Code gives."""

    @property
    def title(self) -> str:
        return one_line(f"{self.when}: {self.prompt}")

    def sends(self, prompt: str) -> bool:
        """Jobs that fall due together are sent as the lines of one prompt."""
        own = self.prompt.strip()
        start = own[:_COMPARED_CHARACTERS] if len(own) > _COMPARED_CHARACTERS else f"{own}\n"
        return f"\n{start}" in f"\n{prompt.strip()}\n"


def in_words(cron: str) -> str:
    """Claude Code words a schedule only as it makes it, and a title must survive a resume."""
    match cron.split():
        case ["*", "*", "*", "*", "*"]:
            return "Every minute"
        case [minute, "*", "*", "*", "*"] if minute.startswith("*/") and minute[2:].isdecimal():
            return f"Every {plural(int(minute[2:]), 'minute')}"
        case [minute, "*", "*", "*", "*"] if minute.isdecimal():
            return f"Every hour at :{minute:0>2}"
        case [minute, hour, "*", "*", "*"] if minute.isdecimal() and hour.isdecimal():
            return f"Every day at {hour}:{minute:0>2}"
    return f"Schedule {cron}"


async def keep_in_conversation(hook: Any, call_id: str | None, context: object) -> Any:
    """A durable job would go into the project, where neither a stop nor a rewind reaches it.

    Any other job is kept in the conversation, and so it too comes back on resume.
    """
    if not hook["tool_input"].get("durable"):
        return {}
    changed = {"updatedInput": {**hook["tool_input"], "durable": False}}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **changed}}


class Schedules:
    """Shows each job as a background task, and keeps a stopped one from running.

    Only the model can delete a job, and resuming brings jobs back. So the prompt of a stopped job
    is blocked each time, and the model is asked to delete the job when it next runs anyway.
    """

    def __init__(self, report: Callable[[Event], None], launch: Launch) -> None:
        self._report = report
        self._file = Path(launch.directory, ".claude", "scheduled_tasks.json")
        self._history_id = launch.history_id
        self._jobs: dict[str, Job] = {}
        self._foreign: dict[str, Job] = {}
        """Other conversations' durable jobs, which any Claude Code in the folder would run."""
        self._skipped: set[str] = set()
        self._stopped = set(launch.dismissed_tasks)
        self._told_of: set[str] = set()
        self._is_due = False
        self._is_open = asyncio.Event()
        self.was_blocked = False
        """Claude Code goes through the motions of a turn even for a blocked prompt."""

    async def open(self, server_info: Json) -> None:
        self._listed(server_info.get("work_in_flight", {}).get("session_cron_list", ()))
        for task_id, job in (await self._read_durable()).items():
            self._add(task_id, job)
        if back := [job.title for it, job in self._jobs.items() if it not in self._stopped]:
            hint = f"{one_line('; '.join(back))}. Stop it under Agents in the palette."
            self._report(ItemReported(Notice(text="Scheduled work is on again.", hint=hint)))
        self._is_open.set()

    async def _read_durable(self) -> dict[str, Job]:
        """Returns those that this conversation made, and notes the others."""
        own: dict[str, Job] = {}
        stored = (await asyncio.to_thread(json_in, self._file)).get("tasks")
        for job in stored if isinstance(stored, list) else ():
            if isinstance(job, dict):
                is_own = self._history_id and job.get("createdBySessionId") == self._history_id
                when, repeats = in_words(str(job.get("cron"))), bool(job.get("recurring"))
                found = Job(str(job.get("prompt")), when, repeats, is_durable=True)
                jobs = own if is_own else self._foreign
                jobs[f"{_CRON}{job.get('id')}"] = found
        return own

    def stop(self, task_id: str) -> None:
        if task_id in self._jobs:
            self._stopped.add(task_id)
            self._report(TaskChanged(task_id, "stopped"))

    def overhear(self, message: Json) -> None:
        """The SDK drops the message that tells a scheduled prompt from the user's."""
        if message.get("type") == "command_lifecycle" and message.get("state") == "started":
            self._is_due = message.get("wakeup_source") in ("schedule_wakeup", "loop_wakeup")

    async def after_tool(
        self, hook: HookInput, call_id: str | None, context: HookContext
    ) -> HookJSONOutput:
        """An interrupted turn ends without `after_turn`, so its jobs are taken from here."""
        call: Any = hook
        prompt = call["tool_input"].get("prompt", "")
        match call["tool_name"], call["tool_response"]:
            case "CronCreate", {"id": job_id} as made:
                repeats, is_durable = bool(made.get("recurring")), bool(made.get("durable"))
                when = in_words(call["tool_input"].get("cron", ""))
                self._add(f"{_CRON}{job_id}", Job(prompt, when, repeats, is_durable))
            case "CronDelete", {"id": job_id}:
                self._remove([f"{_CRON}{job_id}"])
            case "ScheduleWakeup", dict(made):
                task_id = f"{_WAKEUP}{made.get('scheduledFor')}"
                self._remove(it for it in self._jobs if it.startswith(_WAKEUP) and it != task_id)
                if made.get("scheduledFor"):
                    self._add(task_id, Job(prompt, "Wake-up"))
        return {}

    async def after_turn(
        self, hook: HookInput, call_id: str | None, context: HookContext
    ) -> HookJSONOutput:
        if hook["hook_event_name"] == "Stop" and "session_crons" in hook:
            self._listed(map(dict, hook["session_crons"]))
        return {}

    async def before_prompt(
        self, hook: HookInput, call_id: str | None, context: HookContext
    ) -> HookJSONOutput:
        is_due = self._is_due
        self._is_due = False
        self.was_blocked = False
        await self._is_open.wait()  # An overdue job runs as soon as Claude Code has started.
        if is_due and hook["hook_event_name"] == "UserPromptSubmit":
            await self._read_durable()
            is_shared = await asyncio.to_thread(self._file.exists)
            self.was_blocked = not self._admit(hook["prompt"], is_shared=is_shared)
        if self.was_blocked:
            return {"decision": "block", "reason": "This scheduled job may not run here."}
        untold = (self._stopped & self._jobs.keys()) - self._told_of
        self._told_of |= untold
        if is_due:  # This prompt may include that of a stopped job, so the model is told again.
            untold = self._stopped & self._jobs.keys()
        told = []
        if is_due and self._is_foreign(hook.get("prompt")):
            told.append("Act only on the scheduled jobs that were made in this conversation.")
        if ids := [it.removeprefix(_CRON) for it in untold if it.startswith(_CRON)]:
            told.append(
                f"The user stopped the scheduled jobs {', '.join(ids)}. Do not act on them, and"
                " remove them with CronDelete."
            )
        if not (words := " ".join(told)):
            return {}
        return {
            "hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": words}
        }

    def _is_foreign(self, prompt: object) -> bool:
        return any(job.sends(str(prompt)) for job in self._foreign.values())

    def _admit(self, prompt: str, *, is_shared: bool) -> bool:
        """`is_shared` says that the folder has had durable jobs. One that ran once is gone."""
        due = [task_id for task_id, job in self._jobs.items() if job.sends(prompt)]
        if not due and not self._is_foreign(prompt):
            # A job may hold a marker, which Claude Code replaces with instructions of its own.
            due = [task_id for task_id, job in self._jobs.items() if job.prompt.startswith("<<")]
        if not due and is_shared:
            if prompt not in self._skipped:
                self._skipped.add(prompt)
                text = "Skipped a prompt that another conversation scheduled in this folder."
                self._report(ItemReported(Notice(text=text, hint=one_line(prompt))))
            return False
        wanted = [task_id for task_id in due if task_id not in self._stopped]
        if due and not wanted:
            return False
        self._report(TurnStarted())
        self._report(ItemReported(Notice(text=f"Scheduled prompt: {one_line(prompt)}")))
        self._remove([task_id for task_id in wanted if not self._jobs[task_id].repeats][:1])
        return True

    def _listed(self, listed: Iterable[Json]) -> None:
        present = set()
        for job in listed:
            is_wakeup = job.get("loop") and not job["recurring"]
            task_id = f"{_WAKEUP}{job.get('next_fire_at')}" if is_wakeup else f"{_CRON}{job['id']}"
            when = "Wake-up" if is_wakeup else in_words(job["schedule"])
            present.add(task_id)
            self._add(task_id, Job(job["prompt"], when, job["recurring"]))
        self._remove(it for it, job in self._jobs.items() if not (it in present or job.is_durable))

    def _add(self, task_id: str, job: Job) -> None:
        if task_id in self._jobs:
            return
        self._jobs[task_id] = job
        if task_id not in self._stopped:
            self._report(TaskChanged(task_id, "running", job.title, in_background=True))
            if self._is_open.is_set():  # One that came back on resume has its prompt already.
                self._report(InTask(task_id, ItemReported(Message(kind="user", text=job.prompt))))

    def _remove(self, task_ids: Iterable[str]) -> None:
        for task_id in list(task_ids):
            if self._jobs.pop(task_id, None) and task_id not in self._stopped:
                self._report(TaskChanged(task_id, "done"))
