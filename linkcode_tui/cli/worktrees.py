"""`linkcode worktrees`."""

import click

from linkcode_tui.cli.cancelling import cancelling_git
from linkcode_tui.cli.lookup import place, print_json
from linkcode_tui.cli.program import tell, with_host
from linkcode_tui.client.channel import Channel
from linkcode_tui.client.environment import Environment
from linkcode_tui.client.workflows.closing import remove_worktree
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.worktrees import Leftover
from linkcode_tui.model.text import exact_path, visible


def _described(found: Leftover) -> str:
    lines = [f"{found.worktree.path}  {found.worktree.branch}"]
    lines += [f"  used by {id[:8]}: {title}" for id, title in found.threads.items()]
    lines += [f"  holds {loss}" for loss in found.losses]
    return "\n".join(map(exact_path, lines))


def _named(listed: list[Leftover], name: str) -> Leftover:
    matches = [it for it in listed if name == it.worktree.branch or place(name) == it.worktree.path]
    if len(matches) != 1:
        cause = "Several worktrees have" if matches else "None of LinkCode's worktrees has"
        raise LinkCodeError(f"{cause} the name {name}.", "Give a path from the list.")
    return matches[0]


async def _remove(environment: Environment, found: Leftover) -> None:
    async with cancelling_git(environment, found.worktree.path):
        tell(await remove_worktree(environment, found))


@click.command()
@click.option("--clean", is_flag=True, help="Remove those with which nothing would be lost.")
@click.option("--remove", metavar="PATH|BRANCH", help="Remove this one.")
@click.option("--force", is_flag=True, help="With --remove: lose what it holds.")
@with_host
async def worktrees(
    channel: Channel, clean: bool, remove: str | None, force: bool, as_json: bool
) -> None:
    """List LinkCode's worktrees and what each holds."""
    environment = channel.environment
    if force and not remove:
        raise click.UsageError("--force goes with --remove.")
    listed = await environment.worktrees()
    if remove:
        named = _named(listed, remove)
        if named.losses and not force:
            tell(_described(named))
            raise LinkCodeError("Removing it would lose that.", "To go ahead, add --force.")
        await _remove(environment, named)
    elif clean:
        for found in listed:
            if found.is_spare:
                await _remove(environment, found)
    if remove or clean:
        listed = await environment.worktrees()
    if as_json:
        fields = {"path", "workspace", "branch", "base"}
        print_json(
            [
                it.worktree.model_dump(include=fields)
                | it.model_dump(include={"losses", "threads"})
                for it in listed
            ]
        )
    elif listed and not remove:
        click.echo(visible("\n".join(map(_described, listed))))
    elif not remove and not clean:
        tell("There are none. `linkcode run --worktree` starts a task in one.")
