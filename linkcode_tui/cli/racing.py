"""`linkcode race`."""

import click

from linkcode_tui.cli.lookup import find_thread, live_threads, place, print_json, thread_json
from linkcode_tui.cli.organising import thread_argument
from linkcode_tui.cli.program import AWAITS_INPUT, DONE, FAILED, tell, with_host
from linkcode_tui.cli.reviewing import file_json
from linkcode_tui.cli.starting import read_prompt, suggesting_trust, trusts
from linkcode_tui.client.channel import Channel
from linkcode_tui.client.environment import Environment
from linkcode_tui.client.workflows.racing import Entrant, start_race
from linkcode_tui.model.files.review import summary_of
from linkcode_tui.model.files.worktrees import MOST_ENTRANTS, RaceResult
from linkcode_tui.model.text import duration, one_line, visible
from linkcode_tui.model.thread.selection import POLICIES, Selection
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.wire.lines import Json


@click.group()
def race() -> None:
    """Give one task to several agents, compare, and keep one."""


@race.command()
@click.argument("prompt", callback=read_prompt)
@click.option("--with", "entrants", metavar="AGENT[:MODEL]", multiple=True, help="Two or more.")
@click.option("--dir", "directory", metavar="DIR", help="Default: the current directory.")
@click.option("--base", metavar="BRANCH", help="Where the worktrees start.")
@click.option("--policy", type=click.Choice([p.id for p in POLICIES], case_sensitive=False))
@click.option("--image", "images", metavar="PATH", multiple=True, help="Attach an image.")
@click.option("--trust", is_flag=True, help="Accept the folder's hooks, setup and MCP servers.")
@click.option("--background", is_flag=True, help="Return once they have started.")
@with_host
async def start(
    channel: Channel,
    prompt: str,
    entrants: tuple[str, ...],
    directory: str | None,
    base: str | None,
    policy: str | None,
    images: tuple[str, ...],
    trust: bool,
    background: bool,
    as_json: bool,
) -> int:
    """Send PROMPT to each entrant, in a worktree of its own."""
    if not 2 <= len(entrants) <= MOST_ENTRANTS:
        raise click.UsageError(f"Give --with 2 to {MOST_ENTRANTS} times, as in --with codex.")
    environment = channel.environment
    await live_threads(environment)
    with suggesting_trust():
        threads = await start_race(
            environment,
            place(directory),
            [_entrant(typed, policy) for typed in entrants],
            prompt,
            accepts=lambda _thread, report: trusts(trust, report),
            base=base,
            images=list(images),
            confirm_choices=True,
            next_change=environment.changes,
        )
    return await _compare(environment, threads[0].id, wait=not background, as_json=as_json)


def _entrant(typed: str, policy: str | None) -> Entrant:
    agent, _, model = typed.partition(":")
    return Entrant(agent, Selection(model=model or None, policy=policy))


@race.command()
@thread_argument
@click.option("--wait", is_flag=True, help="Until each has finished or needs an answer.")
@with_host
async def show(channel: Channel, thread_id: str, wait: bool, as_json: bool) -> int:
    """Compare the entrants in a thread's race."""
    thread = await find_thread(channel.environment, thread_id)
    return await _compare(channel.environment, thread.id, wait=wait, as_json=as_json)


@race.command()
@thread_argument
@with_host
async def keep(channel: Channel, thread_id: str, as_json: bool) -> None:
    """Keep this thread, and stop and settle the others."""
    thread = await find_thread(channel.environment, thread_id)
    await channel.environment.keep_winner(thread.id)
    await _compare(channel.environment, thread.id, wait=False, as_json=as_json)


def _is_running(thread: Thread) -> bool:
    """Background work is not waited for, since a server or a schedule may never end."""
    return thread.status in ("starting", "running") or thread.check == "running"


def _entrant_json(thread: Thread, result: RaceResult) -> Json:
    return {
        **thread_json(thread),
        "seconds": result.seconds,
        "cost_usd": thread.usage.cost_usd,
        "check": thread.check,
        "error": thread.error,
        "files": [file_json(file) for file in result.files],
    }


def _standing(thread: Thread) -> str:
    if thread.settled:
        return "settled"
    return "failed" if thread.error else thread.status.replace("_", " ")


def _print_entrant(thread: Thread, result: RaceResult) -> None:
    model = thread.in_force.model
    entrant = f"{thread.agent}:{model}" if model else thread.agent
    cost = f"${thread.usage.cost_usd:.2f}" if thread.usage.cost_usd else ""
    check = f"check {thread.check}" if thread.check else ""
    facts = f"{duration(result.seconds):>4}  {cost:>6}  {check:13}  {summary_of(result.files)}"
    click.echo(visible(f"{thread.id[:8]}  {entrant:28}  {_standing(thread):14}  {facts}"))
    for request in thread.requests:
        tell(f"  request {request.id}: {one_line(request.summary)}")


async def _compare(environment: Environment, thread_id: str, *, wait: bool, as_json: bool) -> int:
    ids = [result.thread_id for result in await environment.race_results(thread_id)]
    while True:
        threads = [await environment.thread(each) for each in ids]
        if not wait or all(thread.requests or not _is_running(thread) for thread in threads):
            break
        await environment.changes()
    pairs = list(zip(threads, await environment.race_results(thread_id), strict=False))
    if as_json:
        print_json([_entrant_json(thread, result) for thread, result in pairs])
    else:
        for thread, result in pairs:
            _print_entrant(thread, result)
    if wait and any(thread.requests for thread in threads):
        return AWAITS_INPUT
    return FAILED if wait and all(thread.error for thread in threads) else DONE
