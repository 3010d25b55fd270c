"""Focus, help and quitting."""

import asyncio

from linkcode_tui.model.text import plural
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.dialogs.pager import Reading
from linkcode_tui.ui.keymap import COMMANDS, Scope, command, key_label
from linkcode_tui.ui.launch import Ending
from linkcode_tui.ui.routing import scope_of
from linkcode_tui.ui.widgets.transcript.blocks import Block, Plain, Summary
from linkcode_tui.ui.window import Window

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


def _move_focus(window: Window, step: int) -> None:
    screen = window.screen
    order = ["composer", "threads", "conversation"]
    match order[(order.index(scope_of(window)) + step) % len(order)]:
        case "composer":
            screen.focus_composer()
        case "threads":
            screen.focus_sidebar()
        case _:
            screen.set_focus(screen.transcript)
            screen.transcript.step(0)


@command("focus.next", "Next pane", "tab", in_palette=False)
async def focus_next(window: Window) -> None:
    _move_focus(window, 1)


@command("focus.previous", "Previous pane", "shift+tab", in_palette=False)
async def focus_previous(window: Window) -> None:
    _move_focus(window, -1)


@command("app.help", "Help", "f1 question_mark", footer="Help")
async def show_help(window: Window) -> None:
    blocks: list[Block] = []
    here = scope_of(window)
    for scope in sorted(SCOPE_TITLES, key=lambda scope: (scope != here, scope != "anywhere")):
        rows = [
            (" ".join(map(key_label, keys[:2])), found.title)
            for found in COMMANDS.values()
            if found.scope == scope and (keys := window.keymap.keys[found.id])
        ]
        rows += EDITOR_KEYS.items() if scope == "composer" else ()
        blocks.append(Plain(SCOPE_TITLES[scope], "strong"))
        blocks += [
            *(Plain(title, "text", f"  {keys:16}", "accent") for keys, title in rows),
            Block(),
        ]
    blocks.append(Plain("Status", "strong"))
    blocks += [Summary(state, "", words, indent=2) for state, words in _STATES.items()]
    palette, file = (
        window.keymap.label("palette.open"),
        window.local.short(window.local.overview.config_file),
    )
    blocks += [Block(), Plain(f"{palette} lists every command. Settings are in {file}.", "muted")]
    await Reading(window, "Help", blocks).show()


@command("app.quit", "Quit", "ctrl+q")
async def quit_app(window: Window) -> None:
    await window.outbox.settled(timeout_s=1)
    await window.catch_up()
    working = [ref for ref in window.threads(lambda thread: thread.at_work) if ref.link.online]
    if not working or window.app.launch.is_demo:
        window.app.exit()
        return
    blocks = [Summary(ref.state, "", ref.thread.title, ref.link.name) for ref in working]
    labels = ["Quit and leave them running", "Stop them and quit", "Stay"]
    title = f"{plural(len(working), 'thread')} still at work"
    match await ChoiceDialog(window, title, blocks, labels).show():
        case [0]:
            window.app.exit(Ending("Your agents go on working. Run linkcode to come back."))
        case [1]:
            await asyncio.gather(*(ref.environment.stop(ref.id) for ref in working))
            window.app.exit()
