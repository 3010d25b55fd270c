"""`linkcode rewind`."""

import click

from linkcode_tui.cli.cancelling import cancelling_git
from linkcode_tui.cli.lookup import find_thread, print_json
from linkcode_tui.cli.organising import thread_argument
from linkcode_tui.cli.program import tell, with_host
from linkcode_tui.cli.reviewing import file_json, file_lines, turn_numbered
from linkcode_tui.client.channel import Channel
from linkcode_tui.client.environment import Environment
from linkcode_tui.client.workflows import rewinding
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.rewinding import RewindPreview
from linkcode_tui.model.text import exact_path, plural, visible
from linkcode_tui.model.thread.summary import Thread

_WAYS = {
    None: rewinding.BOTH,
    "files": rewinding.ONLY_FILES,
    "conversation": rewinding.ONLY_CONVERSATION,
}


@click.command()
@thread_argument
@click.argument("number", metavar="[N]", type=click.IntRange(1), required=False)
@click.option("--only", type=click.Choice(["files", "conversation"], case_sensitive=False))
@click.option("--unsure", is_flag=True, help="Also files that someone else may have changed.")
@click.option("--yes", is_flag=True, help="Do it. Without this, it is only previewed.")
@click.option("--undo", is_flag=True, help="Undo the last rewind.")
@with_host
async def rewind(
    channel: Channel,
    thread_id: str,
    number: int | None,
    only: str | None,
    unsure: bool,
    yes: bool,
    undo: bool,
    as_json: bool,
) -> None:
    """Go back to before your Nth message, or list them."""
    environment = channel.environment
    thread = await find_thread(environment, thread_id)
    if undo:
        await _undo(environment, thread, as_json)
        return
    if number is None:
        await _list(environment, thread.id, as_json)
        return
    index = (await turn_numbered(environment, thread.id, number)).index
    preview = await environment.preview_rewind(thread.id, index)
    way = _WAYS[only].with_unsure() if unsure else _WAYS[only]
    if way.files != "none" and preview.no_files:
        raise LinkCodeError(preview.no_files, "Or add --only conversation.")
    if way.conversation and preview.no_conversation:
        raise LinkCodeError(preview.no_conversation, "Add --only files.")
    if yes:
        async with cancelling_git(environment, thread.id):
            await rewinding.rewind(environment, thread.id, index, preview, way)
    _report(rewinding.narrowed(preview, way), is_done=yes, as_json=as_json)


def _report(preview: RewindPreview, *, is_done: bool, as_json: bool) -> None:
    if as_json:
        lists = {name: list(map(file_json, getattr(preview, name))) for name in ("files", "unsure")}
        print_json(preview.model_dump(include={"prompt", "items", "kept"}) | lists)
        return
    what = f"{plural(len(preview.files), 'file')} and {plural(preview.items, 'item')}"
    lines = [f"{'Took' if is_done else 'Would take'} back {what}.", *file_lines(preview.files)]
    if preview.unsure:
        lines += ["Left without --unsure, as someone else may have changed them:"]
    click.echo(visible("\n".join([*lines, *file_lines(preview.unsure), *_kept(preview.kept)])))
    tell("--undo brings it back." if is_done else "Add --yes to do it.")


def _kept(kept: dict[str, str]) -> list[str]:
    return [f"Left {exact_path(path)}: {why}." for path, why in kept.items()]


async def _undo(environment: Environment, thread: Thread, as_json: bool) -> None:
    async with cancelling_git(environment, thread.id):
        kept = await rewinding.undo_rewind(environment, thread)
    if as_json:
        print_json({"kept": kept})
    else:
        click.echo("\n".join(["Undid the rewind.", *_kept(kept)]))


async def _list(environment: Environment, thread_id: str, as_json: bool) -> None:
    await environment.catch_up(thread_id)
    turns = list(enumerate(await environment.turns(thread_id), 1))
    if as_json:
        print_json([{"number": number, **turn.model_dump()} for number, turn in turns])
        return
    for number, turn in turns:
        click.echo(f"{number:3}  {turn.note:13}  {turn.text}")
