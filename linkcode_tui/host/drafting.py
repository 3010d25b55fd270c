"""New tasks, and the choices that they start with."""

import asyncio
import time
import uuid

from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.threads import Manager
from linkcode_tui.host.workspaces import resolve_directory
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.selection import Pick, Selection, carry_over
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.store.rows import readable


async def create_draft(
    manager: Manager, typed: str, agent: str | None, like: str | None, flags: Selection | None
) -> Session:
    """`flags` are those of a CLI run, and None in a window."""
    configuration, earlier = manager.configuration, manager.records.threads.get(like or "")
    configuration.reload()
    agent = agent or configuration.settings.default_agent
    if flags is not None or configuration.error is None:  # else a window says why
        configuration.adapter(agent)
    directory = await asyncio.to_thread(resolve_directory, typed)
    worktree = manager.worktrees.containing(directory)
    workspace = worktree.workspace if worktree else directory
    if worktree is None:
        await manager.workspaces.use(workspace)
    chosen = carry_over(
        _previous_pick(manager, agent, earlier),
        agent=agent,
        directory=workspace,
        workspace_model=manager.workspaces.default_model(workspace, agent),
        from_cli=flags is not None,
    )
    if flags:
        chosen = chosen.but(**flags.model_dump(exclude_none=True))
    now = time.time()
    thread = Thread(
        id=str(uuid.uuid4()),
        agent=agent,
        directory=directory,
        worktree=worktree,
        is_draft=True,
        chosen=chosen,
        in_force=chosen,
        created_at=now,
        active_at=now,
    )
    session = manager.add(await _with_mode(manager, thread, earlier))
    await session.refresh_branch()
    return session


async def _with_mode(manager: Manager, thread: Thread, earlier: Thread | None) -> Thread:
    if earlier and earlier.is_draft and earlier.directory == thread.directory:
        return thread.but(wants_worktree=earlier.wants_worktree, base_branch=earlier.base_branch)
    own = manager.configuration.workspace_settings(thread.workspace)
    if (is_wanted := own.new_worktree) is None:
        everywhere = manager.configuration.settings.new_worktree
        is_wanted = everywhere and await manager.checkouts.find(thread.directory) is not None
    return thread.but(wants_worktree=is_wanted and not thread.worktree, base_branch=own.base_branch)


def choose_mode(session: Session, new_worktree: bool, base: str | None) -> None:
    thread = session.thread
    if not thread.is_draft and not (thread.wants_worktree and thread.status == "stopped"):
        raise LinkCodeError("This thread has begun, and stays where it is.", "Start a new task.")
    session.state.update(wants_worktree=new_worktree, base_branch=base or thread.base_branch)


def remember_pick(manager: Manager, thread: Thread) -> None:
    """For new threads that are not made from an open one."""
    manager.database.save_note("pick", thread.agent, _pick_of(thread).model_dump_json())


def _previous_pick(manager: Manager, agent: str, earlier: Thread | None) -> Pick | None:
    remembered = manager.database.note("pick", agent)
    if remembered and (earlier is None or earlier.agent != agent):
        return next(iter(readable(Pick.model_validate_json, [remembered])), None)
    return _pick_of(earlier) if earlier else None


def _pick_of(thread: Thread) -> Pick:
    return Pick(selection=thread.chosen, agent=thread.agent, directory=thread.workspace)
