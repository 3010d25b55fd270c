"""Going on with a thread's conversation in a copy, or in another directory."""

import asyncio
import time
import uuid

from linkcode_tui.agents.base import Variables
from linkcode_tui.agents.events import TaskChanged
from linkcode_tui.host.thread.session import Session
from linkcode_tui.host.threads import Manager
from linkcode_tui.model.errors import DirectoryGone, LinkCodeError
from linkcode_tui.model.thread.summary import Thread


def _as_copy(manager: Manager, thread: Thread) -> Thread:
    """The agent copies its own history when it next starts."""
    info = manager.configuration.adapter(thread.agent).info
    if not info.can_fork:
        hint = "Choose Continue with another agent, which may be the same one."
        raise LinkCodeError(f"{info.label} cannot copy a conversation.", hint)
    if thread.in_turn:
        raise LinkCodeError("The thread is in the middle of a turn.", "Wait, or interrupt it.")
    source = thread.history_id or thread.forked_from
    return thread.but(history_id=None, forked_from=source, synced_at=time.time(), synced_offset=0)


async def fork(manager: Manager, original: Session, variables: Variables) -> Session:
    """The agent's history is copied at once, so that it ends where the conversation does."""
    async with original.in_order:
        session = _fork_conversation(manager, original.thread)
        try:
            await original.state.checkpoints.taken()
            await session.state.checkpoints.inherit(
                original.state.checkpoints.steps, original.thread.id
            )
            await _copy_history(manager, session, variables)
        except DirectoryGone:
            pass  # The original cannot go on there either.
        except BaseException:
            await manager.close_thread(session.thread.id)
            raise
    return session


async def _copy_history(manager: Manager, session: Session, variables: Variables) -> None:
    if (source := session.thread.forked_from) is None:
        return
    adapter = manager.configuration.adapter(session.thread.agent)
    variables = session.thread.variables(variables)
    try:
        copy_id = await asyncio.to_thread(adapter.copy_history, source, variables)
    except OSError as error:
        raise LinkCodeError(f"Cannot copy the conversation: {error}.") from error
    if copy_id:
        session.state.update(history_id=copy_id, forked_from=None)
    else:
        await session.lifecycle.start(variables)
    manager.records.save()


def _fork_conversation(manager: Manager, original: Thread) -> Session:
    copy, now = _as_copy(manager, original), time.time()
    kept = {
        "agent",
        "directory",
        "branch",
        "worktree",
        "chosen",
        "in_force",
        "usage",
        "account",
        "history_place",
        "forked_from",
        "forked_at",
        "synced_at",
    }
    title, new_id = f"{original.title} (fork)", str(uuid.uuid4())
    manager.records.save()
    manager.database.copy_conversation(original.id, new_id)
    fields = {name: getattr(copy, name) for name in kept}
    session = manager.add(Thread(id=new_id, title=title, created_at=now, active_at=now, **fields))
    recorder = session.state.recorder
    for task in list(recorder.tasks.values()):  # Scheduled work goes on in the original alone.
        if task.status == "running":
            session.state.apply(TaskChanged(task.id, "stopped"))
        if task.in_background:
            recorder.dismiss(task.id)
    session.state.update(read_items=session.state.conversation.count)
    manager.records.save()
    return session


async def relocate(manager: Manager, session: Session, typed: str) -> None:
    """Agents tie a history to its directory, so it goes on as a copy."""
    copy = _as_copy(manager, session.thread)
    directory = (await manager.workspaces.use(typed)).directory
    await session.stop()
    chosen = copy.chosen.but(policy=None) if copy.chosen.policy == "bypass" else copy.chosen
    session.state.update(
        directory=directory,
        worktree=None,
        rewinds=(),
        chosen=chosen,
        **copy.model_dump(include={"history_id", "forked_from", "synced_at", "synced_offset"}),
    )
    await session.refresh_branch()
