"""`linkcode diff`, `commit`, `push` and `pr`."""

from collections.abc import Sequence

import click

from linkcode_tui.cli.cancelling import cancelling_git
from linkcode_tui.cli.lookup import find_thread, print_json
from linkcode_tui.cli.organising import thread_argument
from linkcode_tui.cli.program import tell, with_host
from linkcode_tui.client.channel import Channel
from linkcode_tui.client.environment import Environment
from linkcode_tui.client.workflows import committing
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import (
    TOO_LARGE,
    UNSURE,
    ChangedFile,
    Scope,
    Turn,
    summary_of,
    told_left_out,
)
from linkcode_tui.model.text import exact_path, joined_lines, plural, visible
from linkcode_tui.wire.lines import Json

DIFFS_AT_ONCE = 500


def file_json(file: ChangedFile) -> Json:
    return file.model_dump(exclude={"old_blob", "new_blob"})


def file_lines(files: Sequence[ChangedFile]) -> list[str]:
    return [f"{it.letter} {exact_path(it.label)}  {it.size}  {it.note}".rstrip() for it in files]


async def turn_numbered(environment: Environment, thread_id: str, number: int) -> Turn:
    turns = await environment.turns(thread_id)
    if number > len(turns):
        hint = f"`linkcode rewind {thread_id[:8]}` lists them."
        raise LinkCodeError(f"The thread has {plural(len(turns), 'message')} of yours.", hint)
    return turns[number - 1]


async def _hunks_of(
    environment: Environment, thread_id: str, files: Sequence[ChangedFile]
) -> dict[str, str]:
    """The host leaves out diffs that do not fit in one reply, so those are asked for again."""
    hunks: dict[str, str] = {}
    waiting = [file for file in files if not file.is_binary]
    while batch := waiting[:DIFFS_AT_ONCE]:
        diffs = await environment.diffs(thread_id, batch)
        hunks |= {diff.path: diff.hunks for diff in diffs if diff}
        if diffs[0] is None:
            tell(f"linkcode: {batch[0].path}: {TOO_LARGE}")
        waiting = [file for file in waiting[1:] if file.path not in hunks]
    return hunks


@click.command()
@thread_argument
@click.option("--turn", type=click.IntRange(1), metavar="N", help="Only after your Nth message.")
@click.option("--uncommitted", is_flag=True, help="Everything uncommitted, whoever changed it.")
@click.option("--stat", is_flag=True, help="Only list the files.")
@with_host
async def diff(
    channel: Channel, thread_id: str, turn: int | None, uncommitted: bool, stat: bool, as_json: bool
) -> None:
    """Print what a thread has changed."""
    if turn and uncommitted:
        raise click.UsageError("Give --turn or --uncommitted, not both.")
    environment = channel.environment
    thread = await find_thread(environment, thread_id)
    scope: Scope = "uncommitted" if uncommitted else "thread"
    if turn:
        scope = (await turn_numbered(environment, thread.id, turn)).index
    changeset = await environment.changeset(thread.id, scope)
    files = changeset.files
    hunks = {} if stat else await _hunks_of(environment, thread.id, files)
    if as_json:
        print_json([file_json(file) | {"hunks": hunks.get(file.path, "")} for file in files])
        return
    for file, heading in zip(files, file_lines(files), strict=True):
        text = hunks.get(file.path)
        click.echo(visible(f"{heading}\n{text}\n" if text else heading))
    tell(joined_lines(summary_of(files), told_left_out(changeset.left_out)))


@click.command()
@thread_argument
@click.option("--message", "-m", help="Default: one made from the thread's title.")
@click.option("--all", "everything", is_flag=True, help="Also files that it did not change.")
@click.option("--unsure/--no-unsure", default=None, help="Files that it may have changed.")
@with_host
async def commit(
    channel: Channel,
    thread_id: str,
    message: str | None,
    everything: bool,
    unsure: bool | None,
    as_json: bool,
) -> None:
    """Commit the files that a thread has changed."""

    async def includes(files: Sequence[ChangedFile]) -> bool:
        if unsure is None:
            tell("\n".join(file_lines(files)))
            raise LinkCodeError(UNSURE, "Add --unsure to commit them, or --no-unsure.")
        return unsure

    environment = channel.environment
    thread = await find_thread(environment, thread_id)
    plan = await committing.plan_commit(
        environment, thread.id, everything=everything, includes=includes
    )
    assert plan, "`includes` never gives up."
    if message is None:
        message = plan.message
    async with cancelling_git(environment, thread.id):
        made = await committing.commit(environment, thread.id, plan, message)
    if as_json:
        print_json({"commit": made, "message": message, "files": [it.path for it in plan.files]})
    else:
        click.echo(visible("\n".join([f"Committed {made}: {message}", *file_lines(plan.files)])))
    if told := committing.told_left_behind(plan):
        tell(told)


@click.command()
@thread_argument
@with_host
async def push(channel: Channel, thread_id: str, as_json: bool) -> None:
    """Push a thread's branch."""
    thread = await find_thread(channel.environment, thread_id)
    async with cancelling_git(channel.environment, thread.id):
        remote, branch = await channel.environment.push(thread.id)
    if as_json:
        print_json({"remote": remote, "branch": branch})
    else:
        click.echo(visible(f"Pushed {branch} to {remote}."))


@click.command("pr")
@thread_argument
@click.option("--title", help="Default: the thread's title.")
@with_host
async def pull_request(channel: Channel, thread_id: str, title: str | None, as_json: bool) -> None:
    """Push a thread's branch, and open a pull request."""
    thread = await find_thread(channel.environment, thread_id)
    async with cancelling_git(channel.environment, thread.id):
        url = await channel.environment.open_pull_request(thread.id, title or thread.title)
    if as_json:
        print_json({"pull_request": url})
    else:
        click.echo(visible(url))
