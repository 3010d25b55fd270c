"""`linkcode import`."""

import asyncio
import os
import sys
import time

import click

from linkcode_tui.cli.lookup import print_json, thread_json
from linkcode_tui.cli.program import DONE, FAILED, tell, with_host
from linkcode_tui.client.channel import Channel
from linkcode_tui.client.environment import Environment
from linkcode_tui.client.workflows.importing import import_each, nearest_first
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import duration, path_within, visible


async def _entries(environment: Environment, agent: str | None) -> list[HistoryEntry]:
    """This directory's first, then the newest. One agent's failure does not hide the rest."""

    async def of(name: str) -> list[HistoryEntry]:
        try:
            return await environment.history(name)
        except LinkCodeError as error:
            if agent:
                raise
            tell(f"linkcode: {name} is left out. {error}")
            return []

    overview = (await environment.live_snapshot()).overview
    known = [info.name for info in overview.agents] if overview else []
    names = [agent] if agent else known
    entries = [entry for listed in await asyncio.gather(*map(of, names)) for entry in listed]
    return nearest_first(entries, os.getcwd())


def _named(entries: list[HistoryEntry], prefix: str) -> HistoryEntry:
    exact = [entry for entry in entries if entry.history_id == prefix]
    matches = exact or [entry for entry in entries if entry.history_id.startswith(prefix)]
    if len(matches) != 1:
        cause = f"{len(matches)} conversations have" if matches else "No conversation has"
        raise LinkCodeError(f"{cause} the id {prefix}.", "`linkcode import --list` shows them.")
    return matches[0]


@click.command("import")
@click.argument("history_id", required=False)
@click.option("--agent", metavar="NAME", help="Only this agent's conversations.")
@click.option("--list", "only_list", is_flag=True, help="List them.")
@click.option("--all", "everything", is_flag=True, help="Import them all.")
@with_host
async def import_history(
    channel: Channel,
    history_id: str | None,
    agent: str | None,
    only_list: bool,
    everything: bool,
    as_json: bool,
) -> int:
    """Turn agents' own conversations into threads."""
    if [bool(history_id), only_list, everything].count(True) != 1:
        raise click.UsageError("Give one of HISTORY_ID, --list and --all.")
    entries = await _entries(channel.environment, agent)
    if only_list:
        _list(entries, channel.greeting.home, as_json)
        return DONE
    wanted = [_named(entries, history_id)] if history_id else entries
    hidden = len(wanted) < 2 or not sys.stderr.isatty()
    with click.progressbar(
        length=len(wanted), label="Importing", show_pos=True, hidden=hidden, file=sys.stderr
    ) as bar:
        threads, failures = await import_each(
            channel.environment, wanted, lambda _number, _entry: bar.update(1)
        )
    for entry, error in failures:
        tell(f"linkcode: {entry.history_id} was not imported. {error}")
    if as_json:
        print_json([thread_json(thread) for thread in threads])
    elif threads:
        click.echo(visible("\n".join(f"{t.id[:8]}  {t.agent}  {t.title}" for t in threads)))
    return FAILED if failures else DONE


def _list(entries: list[HistoryEntry], home: str, as_json: bool) -> None:
    if as_json:
        print_json([entry.model_dump() for entry in entries])
        return
    lines = [
        f"{entry.history_id}  {entry.agent}  {duration(time.time() - entry.updated_at)}"
        f"  {entry.title}  ({path_within(entry.directory, home, '~/')})"
        for entry in entries
    ]
    if lines:
        click.echo(visible("\n".join(lines)))
    else:
        tell("No agent has a conversation here yet.")
