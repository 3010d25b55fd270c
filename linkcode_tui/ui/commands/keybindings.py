"""Settings → Keybindings."""

from collections.abc import Iterable
from functools import partial

from textual.widget import Widget

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.commands.menus import menu
from linkcode_tui.ui.commands.registry import COMMANDS, command
from linkcode_tui.ui.dialogs.base import Dialog, DialogStack
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action, choose_action
from linkcode_tui.ui.dialogs.pager import Pager
from linkcode_tui.ui.dialogs.picker import Entry
from linkcode_tui.ui.state.keymap import Binding, key_label
from linkcode_tui.ui.terminal.keys import Input, key_of, text_of
from linkcode_tui.ui.widgets.transcript.blocks import Plain


class _KeyPrompt(Dialog[Input]):
    """Closes with the next key that is pressed."""

    def __init__(self, stack: DialogStack, title: str) -> None:
        super().__init__(stack, title, "esc Cancel")
        self._words = Pager([Plain("Press the key.", "text", " ")])

    def body(self) -> Iterable[Widget]:
        yield self._words

    def fit(self, width: int, height: int) -> None:
        self._words.fit(width, height)

    async def press(self, event: Input) -> None:
        if key := key_of(event):
            self.close(None if key == "escape" else event)


async def _store(context: Context, bound: Binding, keys: Iterable[str] | None) -> None:
    value = None if keys is None else " ".join(dict.fromkeys(keys))
    await context.mirrors.local.environment.change_setting(["keys", bound.id], value)


async def _bind(context: Context, bound: Binding, kept: tuple[str, ...]) -> None:
    if (event := await _KeyPrompt(context.dialogs, bound.title).show()) is None:
        return
    key = key_of(event)
    if text_of(event) and bound.scope == "composer":
        raise LinkCodeError(f"{key_label(key)} types text.", "Use a Ctrl or function key.")
    if rivals := context.keymap.rivals(bound, key):
        blocks = [Plain(rival.title, "strong") for rival in rivals]
        title = f"{key_label(key)} is in use"
        if not await confirm(context.dialogs, title, blocks, "Take it from them"):
            return
    for rival in rivals:
        await _store(context, rival, (it for it in context.keymap.keys[rival.id] if it != key))
    await _store(context, bound, (*kept, key))


async def _change(context: Context, bound: Binding) -> None:
    actions: list[Action] = [
        Entry(partial(_bind, context, bound, ()), "Change the key"),
        Entry(partial(_bind, context, bound, context.keymap.keys[bound.id]), "Add another key"),
        Entry(partial(_store, context, bound, ()), "Remove its keys"),
        Entry(partial(_store, context, bound, None), "Reset", note=_labels(bound.keys) or "none"),
    ]
    await choose_action(context.dialogs, bound.title, actions)


async def _reset_all(context: Context) -> None:
    blocks = [Plain("Your own keys are removed.")]
    if await confirm(context.dialogs, "Reset every key?", blocks, "Reset"):
        await context.mirrors.local.environment.change_setting(["keys"], None)


def _labels(keys: Iterable[str]) -> str:
    return " ".join(map(key_label, keys))


@command("settings.keys", "Keybindings")
async def edit_keys(context: Context) -> None:
    def describe(bound: Binding) -> Action:
        keymap, is_changed = context.keymap, bound.id in context.mirrors.settings.keys
        clashes = ", ".join(rival.title for rival in keymap.conflicts(bound))
        detail = f"{bound.scope}, changed" if is_changed else bound.scope
        if clashes:
            detail = f"conflicts with {clashes}"
        keys = _labels(keymap.keys[bound.id])
        return Entry(partial(_change, context, bound), bound.title, detail, keys)

    def actions() -> list[Action]:
        return [*map(describe, COMMANDS.values()), Entry(partial(_reset_all, context), "Reset all")]

    await menu(context, "Settings → Keybindings", actions)
