"""All that a user has stored, as a client sees it."""

import asyncio

from pydantic_core import to_jsonable_python

from linkcode_tui.host.server.local import LocalMachine
from tests.support.ui import end_host


async def everything_on(machine):
    machine.configure("settle_after_days = 0")
    local = LocalMachine(machine.paths)
    try:
        return await _everything_in((await local.connect(window=False)).environment)
    finally:
        await asyncio.to_thread(end_host, local)


async def _everything_in(environment):
    snapshot = await environment.changes()
    found = {
        "workspaces": snapshot.overview.workspaces,
        "hits": await environment.search("café", 9),
    }
    for thread in snapshot.threads:
        tasks = await environment.tasks(thread.id)
        found[thread.id] = {
            "thread": thread,
            "items": await environment.items(thread.id, 0, 99),
            "tasks": [[it, await environment.items(thread.id, 0, 99, it.id)] for it in tasks],
            "rules": await environment.rules(thread.id),
            "turns": await environment.turns(thread.id),
            "draft": await environment.draft_text(thread.id),
        }
    found["worktrees"] = [left.worktree for left in await environment.worktrees()]
    return to_jsonable_python(found)
