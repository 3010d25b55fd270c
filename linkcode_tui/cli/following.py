"""Following a turn to its end from the command line."""

import asyncio

import click

from linkcode_tui.cli import asking
from linkcode_tui.cli.lookup import print_json, thread_json
from linkcode_tui.cli.program import AWAITS_INPUT, DONE, FAILED, current_program, tell
from linkcode_tui.client import job_control
from linkcode_tui.client.environment import Environment
from linkcode_tui.client.workflows.paging import items_from
from linkcode_tui.model.conversation.export import item_as_markdown
from linkcode_tui.model.conversation.items import Item, ToolCall
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import visible
from linkcode_tui.model.thread.summary import Thread

FRAME_SECONDS = 0.03


def _told(call: ToolCall) -> str:
    line = f"· {call.name} {call.text}"
    if call.result:
        return f"{line} ({call.result})"
    return line if call.status in ("running", "done") else f"{line} ({call.status})"


class _Printer:
    """The agent's words go to standard output as they come, and the rest to standard error."""

    def __init__(self, first_item: int) -> None:
        self.index = first_item
        self._printed = 0

    def show(self, items: list[Item], *, final: bool) -> None:
        """`items` start at `index`."""
        for position, item in enumerate(items, 1):
            may_change = not final and position == len(items)
            if item.kind == "assistant":
                click.echo(visible(item.text[self._printed :]), nl=not may_change)
                self._printed = len(item.text)
            if may_change and (not isinstance(item, ToolCall) or item.status == "running"):
                return
            if isinstance(item, ToolCall):
                tell(_told(item))
            elif item.kind in ("notice", "compaction", "todos"):
                tell(item_as_markdown(item).removeprefix("> "))
            self.index, self._printed = self.index + 1, 0


class _Feed:
    """Waits for changes, and notes whether the host can store them."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._storage_error: str | None = None

    async def wait(self) -> None:
        changes = await self._environment.changes()
        if changes.overview:
            self._storage_error = changes.overview.storage_error

    async def storage_error(self) -> str | None:
        await self._environment.flush_changes()
        await self.wait()
        return self._storage_error


async def follow(environment: Environment, thread_id: str, *, as_json: bool, may_ask: bool) -> int:
    """Wait until the turn ends or needs an answer, print the outcome, and return the status."""
    thread = await environment.thread(thread_id)
    feed = _Feed(environment)
    foreground = current_program().foreground
    printer = None if as_json else _Printer(thread.turn_first_item)
    if printer:
        await environment.watch(thread_id)
    while True:
        if foreground.is_suspended:
            await job_control.wait_while(lambda: foreground.is_suspended)
            thread = await environment.thread(thread_id)
        if printer:
            items = await items_from(environment, thread_id, printer.index)
            printer.show(items, final=not thread.in_turn)
        if thread.requests and may_ask:
            may_ask = await _answer_first(environment, feed, thread)
        elif thread.status in ("starting", "running"):
            await feed.wait()
            await asyncio.sleep(FRAME_SECONDS if printer else 0)
        else:
            return await _conclude(environment, feed, thread, as_json=as_json)
        thread = await environment.thread(thread_id)


async def _answer_first(environment: Environment, feed: _Feed, thread: Thread) -> bool:
    """Returns False if the user would rather not be asked."""
    request = thread.requests[0]

    async def until_settled() -> None:
        while request in (await environment.thread(thread.id)).requests:
            await feed.wait()

    asked = asyncio.create_task(asking.ask(request))
    settled = asyncio.create_task(until_settled())
    try:
        await asyncio.wait([asked, settled], return_when=asyncio.FIRST_COMPLETED)
        if asked.done():
            await environment.answer(request.id, asked.result())
        else:
            tell("\nAnswered elsewhere, or expired.")
        await settled
    except EOFError:
        return False
    except LinkCodeError as error:
        tell(str(error))
        return False
    finally:
        asked.cancel()
        settled.cancel()
    return True


async def _conclude(environment: Environment, feed: _Feed, thread: Thread, *, as_json: bool) -> int:
    items = await items_from(environment, thread.id, thread.turn_first_item)
    await environment.mark_read(thread.id, thread.turn_first_item + len(items))
    error = thread.error
    if thread.interrupted and not thread.in_turn:
        error = error or "The turn was interrupted."
    if problem := await feed.storage_error():
        error = f"{error or ''} The turn is not stored yet. {problem}".strip()
    if as_json:
        reply = next((item.text for item in reversed(items) if item.kind == "assistant"), "")
        print_json({**thread_json(thread), "reply": reply, "error": error})
    elif not error:
        for request in thread.requests:
            tell(f"{asking.describe(request)}\n{asking.how_to_answer(request)}")
    if error:
        tell(f"linkcode: {error}")
    if thread.requests:
        return AWAITS_INPUT
    return FAILED if error else DONE
