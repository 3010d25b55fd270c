"""`linkcode list`, `show` and `thread`."""

import time

import click

from linkcode_tui.cli.lookup import (
    find_thread,
    items_from,
    listed_threads,
    place,
    print_json,
    thread_json,
)
from linkcode_tui.cli.program import tell, with_host
from linkcode_tui.environments.channel import Channel
from linkcode_tui.model.export import conversation_as_markdown
from linkcode_tui.model.text import duration, one_line, path_within, visible
from linkcode_tui.model.threads import Thread

thread_argument = click.argument("thread_id", metavar="ID")


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Include settled threads.")
@with_host
async def list_threads(channel: Channel, everything: bool, as_json: bool) -> None:
    """List the threads, newest first."""
    threads = [t for t in await listed_threads(channel.environment) if everything or not t.settled]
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
        place = path_within(thread.directory, channel.greeting.home, "~/")
        lines.append(
            f"{thread.id[:8]}  {status:14}  {age:>4}  {thread.agent:{agent_width}}"
            f"  {thread.title}  ({place})"
        )
        lines += [f"  request {ask.id}: {one_line(ask.summary)}" for ask in thread.requests]
    click.echo(visible("\n".join(lines)))


@click.command()
@thread_argument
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


@click.group()
def thread() -> None:
    """Stop, close, fork or rename a thread."""


def _report(done: str, changed: Thread, as_json: bool) -> None:
    if as_json:
        print_json(thread_json(changed))
    else:
        click.echo(visible(f"{done} {changed.id[:8]}: {changed.title}"))


@thread.command()
@thread_argument
@with_host
async def stop(channel: Channel, thread_id: str, as_json: bool) -> None:
    """End the agent and all it started. The thread stays."""
    found = await find_thread(channel.environment, thread_id)
    await channel.environment.stop(found.id)
    _report("Stopped", await channel.environment.thread(found.id), as_json)


@thread.command()
@thread_argument
@with_host
async def close(channel: Channel, thread_id: str, as_json: bool) -> None:
    """Stop and remove it. The agent's own history stays."""
    found = await find_thread(channel.environment, thread_id)
    await channel.environment.close(found.id)
    _report("Closed", found.but(status="stopped", requests=()), as_json)


@thread.command()
@thread_argument
@click.argument("title")
@with_host
async def rename(channel: Channel, thread_id: str, title: str, as_json: bool) -> None:
    """Give a thread a new title."""
    found = await find_thread(channel.environment, thread_id)
    await channel.environment.rename(found.id, title)
    _report("Renamed", await channel.environment.thread(found.id), as_json)


@thread.command()
@thread_argument
@click.option("--dir", "directory", metavar="DIR", help="Let the copy go on in this directory.")
@with_host
async def fork(channel: Channel, thread_id: str, directory: str | None, as_json: bool) -> None:
    """Copy a thread, to go on with it another way."""
    copy = await channel.environment.fork((await find_thread(channel.environment, thread_id)).id)
    if directory:
        await channel.environment.relocate(copy.id, place(directory))
    _report("Forked as", await channel.environment.thread(copy.id), as_json)
