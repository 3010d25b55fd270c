"""`linkcode list` and `show`."""

import asyncio
import time

import click

from linkcode_tui.cli.lookup import (
    find_thread,
    listed_threads,
    live_threads,
    print_json,
    thread_json,
)
from linkcode_tui.cli.program import tell, with_host
from linkcode_tui.client.channel import Channel
from linkcode_tui.client.workflows.paging import items_from
from linkcode_tui.model.conversation.export import conversation_as_markdown
from linkcode_tui.model.text import duration, path_within, visible
from linkcode_tui.model.thread.listed import in_list_order


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Include settled and snoozed threads.")
@with_host
async def list_threads(channel: Channel, everything: bool, as_json: bool) -> None:
    """List the threads: pinned ones, then the newest first."""
    if as_json:
        threads = in_list_order(await listed_threads(channel.environment), with_settled=everything)
        print_json([thread_json(thread) for thread in threads])
        return
    environment = channel.environment
    _, rows = await asyncio.gather(live_threads(environment), environment.listing(everything))
    if not rows and not everything and await environment.listing(True):
        tell("Every thread is settled or snoozed. `linkcode list --all` shows them.")
        return
    if not rows:
        tell('No threads yet. Start one with `linkcode` or `linkcode run "PROMPT"`.')
        return
    agent_width, now = max(len(row.agent) for row in rows), time.time()
    lines = []
    for row in rows:
        status, age = row.status.replace("_", " "), duration(now - row.active_at)
        place = path_within(row.directory, channel.greeting.home, "~/")
        lines.append(
            f"{row.id[:8]}  {status:14}  {age:>4}  {row.agent:{agent_width}}"
            f"  {row.title}  ({place}{row.notes})"
        )
        lines += [f"  request {request_id}: {summary}" for request_id, summary in row.requests]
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
