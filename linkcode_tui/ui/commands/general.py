"""Focus, help and quitting."""

import asyncio

from linkcode_tui.model.text import plural
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.registry import COMMANDS, command
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.dialogs.pager import TextDialog
from linkcode_tui.ui.startup import Ending
from linkcode_tui.ui.state.keymap import Scope, key_label
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain, Summary

SCOPE_TITLES: dict[Scope, str] = {
    "composer": "In the composer",
    "anywhere": "Anywhere",
    "conversation": "In the conversation",
    "threads": "In the thread list",
}
EDITOR_KEYS = {
    "up down": "Earlier prompts, from the first and last line",
    "\\ enter": "New line",
    "/": "Commands and skills, in an empty composer",
    "@": "Mention a file",
    "!": "Run the rest of the message in a shell",
    "^z ^y": "Undo, redo",
}
_STATES = {
    "starting": "Starting",
    "idle": "Idle",
    "running": "Running",
    "awaiting_input": "Awaiting input",
    "stopped": "Stopped",
    "failed": "Stopped or idle after an error",
}


def _move_focus(context: Context, step: int) -> None:
    panes = context.panes
    order = ["composer", "threads", "conversation"]
    match order[(order.index(context.panes.focused_pane) + step) % len(order)]:
        case "composer":
            panes.focus_composer()
        case "threads":
            panes.focus_sidebar()
        case _:
            panes.focus_transcript()
            panes.transcript.step(0)


@command("focus.next", "Next pane", "tab", in_palette=False)
async def focus_next(context: Context) -> None:
    _move_focus(context, 1)


@command("focus.previous", "Previous pane", "shift+tab", in_palette=False)
async def focus_previous(context: Context) -> None:
    _move_focus(context, -1)


@command("app.help", "Help", "f1 question_mark", footer="Help")
async def show_help(context: Context) -> None:
    blocks: list[Block] = []
    here = context.panes.focused_pane
    for scope in sorted(SCOPE_TITLES, key=lambda scope: (scope != here, scope != "anywhere")):
        rows = [
            (" ".join(map(key_label, keys[:2])), found.title)
            for found in COMMANDS.values()
            if found.scope == scope and (keys := context.keymap.keys[found.id])
        ]
        if scope == "composer":
            rows += EDITOR_KEYS.items()
        blocks.append(Plain(SCOPE_TITLES[scope], "strong"))
        blocks += [
            *(Plain(title, "text", f"  {keys:16}", "accent") for keys, title in rows),
            Block(),
        ]
    blocks.append(Plain("Status", "strong"))
    blocks += [Summary(state, "", words, indent=2) for state, words in _STATES.items()]
    palette, local = context.keymap.label("palette.open"), context.mirrors.local
    file = local.short(local.overview.config_file)
    blocks += [Block(), Plain(f"{palette} lists every command. Settings are in {file}.", "muted")]
    await TextDialog(context.dialogs, "Help", blocks).show()


@command("app.quit", "Quit", "ctrl+q")
async def quit_app(context: Context) -> None:
    await context.outbox.settled(timeout_s=1)
    await context.mirrors.catch_up()
    working = [
        ref for ref in context.mirrors.threads(lambda thread: thread.at_work) if ref.mirror.online
    ]
    if not working or context.launch.is_demo:
        context.terminal.leave()
        return
    blocks = [Summary(ref.state, "", ref.thread.title, ref.mirror.name) for ref in working]
    labels = ["Quit and leave them running", "Stop them and quit", "Stay"]
    title = f"{plural(len(working), 'thread')} still at work"
    match await ChoiceDialog(context.dialogs, title, blocks, labels).show():
        case [0]:
            context.terminal.leave(Ending("Your agents go on working. Run linkcode to come back."))
        case [1]:
            await asyncio.gather(*(ref.environment.stop(ref.id) for ref in working))
            context.terminal.leave()
