"""`linkcode run`, `wait` and `answer`."""

import asyncio
import os
import signal
import uuid
from functools import partial
from typing import get_args

import click

from linkcode_tui.cli import asking
from linkcode_tui.cli.following import follow
from linkcode_tui.cli.lookup import (
    by_prefix,
    find_thread,
    live_threads,
    place,
    print_json,
    thread_json,
)
from linkcode_tui.cli.program import DONE, current_program, tell, with_host
from linkcode_tui.cli.starting import read_prompt, suggesting_trust, trusts
from linkcode_tui.client.channel import Channel
from linkcode_tui.client.environment import Environment
from linkcode_tui.client.workflows.sending import send_with_images
from linkcode_tui.client.workflows.starting import start_as_chosen, until_placed, with_trust
from linkcode_tui.model.approvals.requests import Answer, Decision, Request
from linkcode_tui.model.errors import Outdated
from linkcode_tui.model.text import exact_path
from linkcode_tui.model.thread.selection import POLICIES, Selection


def _lower(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    return value.lower() if value else None


@click.command()
@click.argument("prompt", callback=read_prompt)
@click.option("--agent", metavar="NAME", help="Default: claude, or the default_agent setting.")
@click.option("--dir", "directory", metavar="DIR", help="Default: the current directory.")
@click.option("--thread", "thread_id", metavar="ID", help="Continue this thread.")
@click.option("--model", metavar="ID")
@click.option("--effort", metavar="LEVEL", callback=_lower, help="Such as low, high or max.")
@click.option("--policy", type=click.Choice([p.id for p in POLICIES], case_sensitive=False))
@click.option("--image", "images", metavar="PATH", multiple=True, help="Attach an image.")
@click.option("--worktree/--no-worktree", default=None, help="Work in a new git worktree.")
@click.option("--base", metavar="BRANCH", help="Where the worktree starts. Implies --worktree.")
@click.option("--trust", is_flag=True, help="Accept the folder's hooks and MCP servers.")
@click.option("--background", is_flag=True, help="Return once the turn has started.")
@with_host
async def run(
    channel: Channel,
    prompt: str,
    agent: str | None,
    directory: str | None,
    thread_id: str | None,
    images: tuple[str, ...],
    worktree: bool | None,
    base: str | None,
    trust: bool,
    background: bool,
    as_json: bool,
    **flags: str | None,
) -> int:
    """Send PROMPT (- reads standard input) and print the reply."""
    environment, selection = channel.environment, Selection(**flags)
    if thread_id is None:
        await live_threads(environment)
        thread = await environment.create_draft(place(directory), agent, flags=selection)
        if worktree is not None or base:
            await environment.choose_mode(thread.id, worktree is not False, base)
    else:
        thread = await find_thread(environment, thread_id)
        if (
            worktree is not None
            or base
            or agent not in (None, thread.agent)
            or (directory and os.path.realpath(place(directory)) != thread.directory)
        ):
            raise click.UsageError("A thread keeps its own --agent, --dir and --worktree.")
    message_id = uuid.uuid4().hex

    async def start_and_send() -> None:
        # A running agent is not checked again, so this accepts the folder for its next start.
        if trust and thread_id and (report := await environment.untrusted(thread.id)):
            await environment.trust(thread.id, report.digest)
        await start_as_chosen(environment, thread.id, selection)
        await send_with_images(environment, thread.id, message_id, prompt, list(images))

    try:
        with suggesting_trust():
            await with_trust(environment, thread.id, start_and_send, partial(trusts, trust))
        if not background:
            return await follow(
                environment, thread.id, as_json=as_json, may_ask=asking.at_terminal()
            )
        await until_placed(environment, thread.id, environment.changes)
    except asyncio.CancelledError:
        # Without its terminal the turn goes on; Ctrl+C interrupts it.
        if current_program().foreground.signal != signal.SIGHUP:
            await _take_back(environment, thread.id, message_id)
        raise
    if as_json:
        print_json({**thread_json(await environment.thread(thread.id)), "reply": "", "error": None})
    else:
        click.echo(thread.id)
    return DONE


async def _take_back(environment: Environment, thread_id: str, message_id: str) -> None:
    """Undo this command's part only: the running turn may be someone else's."""
    thread = await environment.thread(thread_id)
    if any(queued.id == message_id for queued in thread.queue):
        await environment.withdraw(thread_id, message_id)
    elif message_id in thread.accepted_ids:
        await environment.interrupt(thread_id)


@click.command()
@click.argument("thread_id", metavar="ID")
@with_host
async def wait(channel: Channel, thread_id: str, as_json: bool) -> int:
    """Wait until a thread's turn ends or needs an answer."""
    thread = await find_thread(channel.environment, thread_id)
    return await follow(channel.environment, thread.id, as_json=as_json, may_ask=False)


def _answer_from(request: Request, words: tuple[str, ...], message: str) -> Answer:
    word = " ".join(words).lower()
    if request.questions and word not in ("allow", "deny"):
        replies = list(words)
        if len(request.questions) == 1 and request.questions[0].multiple:
            replies = [", ".join(words)]
        if len(replies) == len(request.questions):
            replies = list(map(asking.reply_to, request.questions, replies))
        return Answer(decision="allow", replies=tuple(replies))
    if word not in get_args(Decision):
        raise click.UsageError(f"Answer with one of: {', '.join(asking.decisions(request))}.")
    return Answer.model_validate({"decision": word, "message": message})


@click.command()
@click.argument("request_id")
@click.argument("words", metavar="allow|always|deny|CHOICE...", nargs=-1, required=True)
@click.option("--message", default="", help="Tell the agent why you deny.")
@click.option("--pattern", help="With always: the rule to save, such as 'make test *'.")
@with_host
async def answer(
    channel: Channel,
    request_id: str,
    words: tuple[str, ...],
    message: str,
    pattern: str | None,
    as_json: bool,
) -> None:
    """Answer a pending request. Questions take one CHOICE each."""
    threads = await live_threads(channel.environment)
    pending = [request for thread in threads for request in thread.requests]
    request = by_prefix(pending, request_id, "pending request")
    [thread] = [thread for thread in threads if request in thread.requests]
    given = _answer_from(request, words, message).but(pattern=pattern)
    # An older host would ignore the pattern, and save a rule of its own choosing.
    if pattern is not None and "confirm_rule" not in channel.greeting.operations:
        raise Outdated
    await channel.environment.answer(request.id, given)
    label = next((c.label for c in request.choices if c.decision == given.decision), "Answered")
    if pattern is not None:
        label = f'Allow "{pattern.strip()}" from now on'
    if as_json:
        print_json(thread_json(await channel.environment.thread(thread.id)))
    else:
        tell(f"{exact_path(label)}. Follow the turn with: linkcode wait {thread.id[:8]}")
