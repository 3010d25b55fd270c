"""`linkcode list` and `show`."""

import time

import click

from linkcode_tui.cli.lookup import (
    find_thread,
    listed_threads,
    print_json,
    thread_json,
)
from linkcode_tui.cli.program import tell, with_host
from linkcode_tui.environments.channel import Channel
from linkcode_tui.environments.paging import items_from
from linkcode_tui.model.export import conversation_as_markdown
from linkcode_tui.model.text import duration, one_line, path_within, visible


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Include settled threads.")
@with_host
async def list_threads(channel: Channel, everything: bool, as_json: bool) -> None:
    """List the threads: pinned ones, then the newest first."""
    threads = [t for t in await listed_threads(channel.environment) if everything or not t.settled]
    threads.sort(key=lambda t: (t.settled, t.pin_rank is None, t.pin_rank or 0))
    if as_json:
        print_json([thread_json(thread) for thread in threads])
        return
    if not threads:
        tell('No threads yet. Start one with `linkcode` or `linkcode run "PROMPT"`.')
        return
    agent_width = max(len(thread.agent) for thread in threads)
    lines = []
    for thread in threads:
        status, age = thread.status.replace("_", " "), duration(time.time() - thread.active_at)
        notes = [path_within(thread.workspace, channel.greeting.home, "~/")]
        notes += [thread.worktree.branch] if thread.worktree else []
        notes += ["pinned"] * (thread.pin_rank is not None) + ["settled"] * thread.settled
        if pull := thread.pull_request:
            notes.append(f"#{pull.number} {pull.state or ''}".strip())
        lines.append(
            f"{thread.id[:8]}  {status:14}  {age:>4}  {thread.agent:{agent_width}}"
            f"  {thread.title}  ({', '.join(notes)})"
        )
        lines += [f"  {it.told(it.thread_id[:8])}" for it in thread.overlaps]
        lines += [f"  request {ask.id}: {one_line(ask.summary)}" for ask in thread.requests]
    click.echo(visible("\n".join(lines)))


@click.command()
@click.argument("thread_id", metavar="ID")
@with_host
async def show(channel: Channel, thread_id: str, as_json: bool) -> None:
    """Print a conversation as Markdown."""
    thread = await find_thread(channel.environment, thread_id)
    await channel.environment.catch_up(thread.id)
    items = await items_from(channel.environment, thread.id, 0)
    if as_json:
        tasks = []
        for task in await channel.environment.tasks(thread.id):
            own = await items_from(channel.environment, thread.id, 0, task.id)
            tasks.append({**task.model_dump(), "items": [item.model_dump() for item in own]})
        print_json(
            {**thread_json(thread), "items": [item.model_dump() for item in items], "tasks": tasks}
        )
    else:
        click.echo(visible(conversation_as_markdown(thread.title, items)), nl=False)
