"""`linkcode thread` and `search`."""

import time
from collections.abc import Awaitable, Callable

import click

from linkcode_tui.cli.lookup import find_thread, live_threads, place, print_json, thread_json
from linkcode_tui.cli.program import tell, with_host
from linkcode_tui.client.channel import Channel
from linkcode_tui.client.environment import Environment
from linkcode_tui.model.conversation.search import SHORTEST_QUERY
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import visible
from linkcode_tui.model.thread.snoozing import moment_from
from linkcode_tui.model.thread.summary import Thread

thread_argument = click.argument("thread_id", metavar="ID")


@click.group()
def thread() -> None:
    """Stop, close, pin, settle, snooze, rename, link or fork a thread."""


def _report(done: str, changed: Thread, as_json: bool) -> None:
    if as_json:
        print_json(thread_json(changed))
    else:
        click.echo(visible(f"{done} {changed.id[:8]}: {changed.title}"))


def _verb(
    name: str,
    done: str,
    help: str,
    operation: Callable[[Environment], Callable[..., Awaitable[object]]],
    argument: str = "",
) -> None:
    """Add a subcommand that calls one operation with the thread's id, and `argument` if given."""

    async def act(channel: Channel, thread_id: str, as_json: bool, **values: str) -> None:
        environment = channel.environment
        found = await find_thread(environment, thread_id)
        if warning := await operation(environment)(found.id, *values.values()):
            tell(f"linkcode: {warning}")
        if name == "close":  # The host no longer has it.
            changed = found.but(status="stopped", requests=())
        else:
            changed = await environment.thread(found.id)
        _report(done, changed, as_json)

    command = click.argument(argument)(with_host(act)) if argument else with_host(act)
    thread.command(name, help=help)(thread_argument(command))


_verb("stop", "Stopped", "End the agent and all it started. The thread stays.", lambda e: e.stop)
_verb("close", "Closed", "Stop and remove it. The agent's own history stays.", lambda e: e.close)
_verb("pin", "Pinned", "Keep it above the active threads.", lambda e: e.pin)
_verb("unpin", "Unpinned", "Put it back among the active threads.", lambda e: e.unpin)
_verb("settle", "Settled", "Move it out of the active list.", lambda e: e.settle)
_verb("unsettle", "Restored", "Keep it active until there is new activity.", lambda e: e.unsettle)
_verb("wake", "Woke", "End its snooze.", lambda e: e.wake)
_verb("rename", "Renamed", "Give it a new title.", lambda e: e.rename, "title")
_verb("retitle", "Retitled", "Have its agent generate a new title.", lambda e: e.retitle)
_verb("link", "Linked", "Link a pull request to it.", lambda e: e.link_pull_request, "url")
_verb("unlink", "Unlinked", "Remove its pull request.", lambda e: e.unlink_pull_request)


def _read_moment(
    _context: click.Context, _parameter: click.Parameter, words: tuple[str, ...]
) -> float:
    """It is read here, so that 18:30 is the user's time even for a thread on another machine."""
    try:
        return moment_from(" ".join(words), time.time())
    except LinkCodeError as error:
        raise click.BadParameter(visible(str(error))) from None


@thread.command()
@thread_argument
@click.argument("until", metavar="WHEN", nargs=-1, required=True, callback=_read_moment)
@with_host
async def snooze(channel: Channel, thread_id: str, until: float, as_json: bool) -> None:
    """Hide it until WHEN, such as 20m, 2h, 18:30 or tomorrow."""
    found = await find_thread(channel.environment, thread_id)
    await channel.environment.snooze(found.id, until)
    _report("Snoozed", await channel.environment.thread(found.id), as_json)
    if not as_json:
        tell(time.strftime("It wakes on %a %d %b at %H:%M.", time.localtime(until)))


@thread.command()
@thread_argument
@click.option("--dir", "directory", metavar="DIR", help="Let the copy go on in this directory.")
@with_host
async def fork(channel: Channel, thread_id: str, directory: str | None, as_json: bool) -> None:
    """Copy it, to go on with it another way."""
    copy = await channel.environment.fork((await find_thread(channel.environment, thread_id)).id)
    if directory:
        await channel.environment.relocate(copy.id, place(directory))
    _report("Forked as", await channel.environment.thread(copy.id), as_json)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query")
@click.option("--limit", type=click.IntRange(1, 10_000), default=100, show_default=True)
@with_host
async def search(channel: Channel, query: str, limit: int, as_json: bool) -> None:
    """Find QUERY in your messages and agents' final responses."""
    if len(query.strip()) < SHORTEST_QUERY:
        raise click.UsageError(f"Give at least {SHORTEST_QUERY} characters to search for.")
    await live_threads(channel.environment)
    hits = await channel.environment.search(query, limit)
    threads = await channel.environment.threads_by_id(tuple({hit.thread_id for hit in hits}))
    titles = {found.id: found.title for found in threads}
    if as_json:
        print_json(
            [{"thread_id": h.thread_id, "index": h.index, "snippet": h.snippet} for h in hits]
        )
    elif hits:
        lines = (f"{h.thread_id[:8]}  {titles.get(h.thread_id, '')}: {h.snippet}" for h in hits)
        click.echo(visible("\n".join(lines)))
    else:
        tell("No message has that.")
