"""Finding the thread or request that a command names, and printing it."""

import json
import os
from collections.abc import Iterable
from typing import TypeVar

import click

from linkcode_tui.cli.program import tell
from linkcode_tui.client.environment import Environment
from linkcode_tui.model.approvals.requests import Request
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.wire.lines import Json

Named = TypeVar("Named", Thread, Request)

_PUBLIC_FIELDS = {"id", "title", "agent", "directory", "branch", "status", "settled", "history_id"}


async def live_threads(environment: Environment) -> list[Thread]:
    """Those not stopped. This takes the snapshot, so later `changes` are only changes."""
    snapshot = await environment.live_snapshot()
    if snapshot.overview and (problem := snapshot.overview.config_error):
        if not snapshot.threads:
            raise LinkCodeError(problem)
        tell(f"linkcode: {problem}")  # Only a warning, so running threads stay within reach.
    return [thread for thread in snapshot.threads if not thread.is_draft]


async def listed_threads(environment: Environment, *prefixes: str) -> list[Thread]:
    """Newest first: all of them, or those whose ids start so. This takes the snapshot too."""
    await live_threads(environment)
    threads = await environment.threads_by_id(prefixes or ("",))
    return sorted(threads, key=lambda thread: -thread.created_at)


def by_prefix(candidates: Iterable[Named], prefix: str, noun: str) -> Named:
    start = prefix.strip().lower()
    matches = [found for found in candidates if start and found.id.startswith(start)]
    if not matches:
        raise LinkCodeError(f"No {noun} has the id {prefix}.", "`linkcode list` shows them.")
    if len(matches) > 1:
        raise LinkCodeError(f"{len(matches)} ids start with {prefix}.", "Give more of the id.")
    return matches[0]


async def find_thread(environment: Environment, prefix: str) -> Thread:
    return by_prefix(await listed_threads(environment, prefix.strip().lower()), prefix, "thread")


def place(directory: str | None) -> str:
    """On another machine, a relative path starts from the home directory there."""
    if click.get_current_context().params["env"]:
        return directory or "~"
    try:
        return os.path.abspath(os.path.expanduser(directory or "."))
    except FileNotFoundError:
        raise LinkCodeError("The current directory does not exist.", "Give --dir.") from None


def thread_json(thread: Thread) -> Json:
    """The documented form, which stays put when the model changes."""
    requests = [
        {
            "id": request.id,
            "summary": request.summary,
            "kind": request.kind,
            "asker": request.asker or None,
            "reason": request.reason or None,
            "directory": request.directory or None,
            "choices": list(dict.fromkeys(choice.decision for choice in request.choices)),
            "questions": [question.model_dump() for question in request.questions],
        }
        for request in thread.requests
    ]
    return {
        **thread.model_dump(include=_PUBLIC_FIELDS),
        **thread.in_force.model_dump(),
        "account": thread.account,
        "lost_history_ids": [lost.source for lost in thread.lost_histories],
        "background_tasks": thread.background_tasks,
        "snoozed_until": thread.snoozed_until,
        "pinned": thread.pin_rank is not None,
        "pull_request": thread.pull_request.url if thread.pull_request else None,
        "worktree": thread.worktree.path if thread.worktree else None,
        "overlaps": [overlap.model_dump(mode="json") for overlap in thread.overlaps],
        "requests": requests,
    }


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))
