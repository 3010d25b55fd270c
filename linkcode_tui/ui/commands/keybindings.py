"""Settings → Keybindings."""

from collections.abc import Iterable
from functools import partial

from textual.widget import Widget

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.dialogs.base import Dialog, key_of
from linkcode_tui.ui.dialogs.choices import confirm
from linkcode_tui.ui.dialogs.menu import Action, choose_action, menu
from linkcode_tui.ui.dialogs.pager import Pager
from linkcode_tui.ui.dialogs.picker import Entry
from linkcode_tui.ui.keyboard import Input, text_of
from linkcode_tui.ui.keymap import COMMANDS, Command, command, key_label
from linkcode_tui.ui.widgets.transcript.blocks import Plain
from linkcode_tui.ui.window import Window


class _KeyPrompt(Dialog[Input]):
    def __init__(self, window: Window, title: str) -> None:
        super().__init__(window, title, "esc Cancel")
        self._words = Pager([Plain("Press the key.", "text", " ")])

    def body(self) -> Iterable[Widget]:
        yield self._words

    def fit(self, width: int, height: int) -> None:
        self._words.fit(width, height)

    async def press(self, event: Input) -> None:
        if key := key_of(event):
            self.close(None if key == "escape" else event)


async def _store(window: Window, bound: Command, keys: Iterable[str] | None) -> None:
    value = None if keys is None else " ".join(dict.fromkeys(keys))
    await window.local.environment.change_setting(["keys", bound.id], value)


async def _bind(window: Window, bound: Command, kept: tuple[str, ...]) -> None:
    if (event := await _KeyPrompt(window, bound.title).show()) is None:
        return
    key = key_of(event)
    if text_of(event) and bound.scope == "composer":
        raise LinkCodeError(f"{key_label(key)} types text.", "Use a Ctrl or function key.")
    if rivals := window.keymap.rivals(bound, key):
        blocks = [Plain(rival.title, "strong") for rival in rivals]
        if not await confirm(window, f"{key_label(key)} is in use", blocks, "Take it from them"):
            return
    for rival in rivals:
        await _store(window, rival, (it for it in window.keymap.keys[rival.id] if it != key))
    await _store(window, bound, (*kept, key))


async def _change(window: Window, bound: Command) -> None:
    actions: list[Action] = [
        Entry(partial(_bind, window, bound, ()), "Change the key"),
        Entry(partial(_bind, window, bound, window.keymap.keys[bound.id]), "Add another key"),
        Entry(partial(_store, window, bound, ()), "Remove its keys"),
        Entry(partial(_store, window, bound, None), "Reset", note=_labels(bound.keys) or "none"),
    ]
    await choose_action(window, bound.title, actions)


async def _reset_all(window: Window) -> None:
    if await confirm(window, "Reset every key?", [Plain("Your own keys are removed.")], "Reset"):
        await window.local.environment.change_setting(["keys"], None)


def _labels(keys: Iterable[str]) -> str:
    return " ".join(map(key_label, keys))


@command("settings.keys", "Keybindings")
async def edit_keys(window: Window) -> None:
    def describe(bound: Command) -> Action:
        keymap, is_changed = window.keymap, bound.id in window.settings.keys
        clashes = ", ".join(rival.title for rival in keymap.conflicts(bound))
        detail = f"conflicts with {clashes}" if clashes else bound.scope + ", changed" * is_changed
        keys = _labels(keymap.keys[bound.id])
        return Entry(partial(_change, window, bound), bound.title, detail, keys)

    def actions() -> list[Action]:
        return [*map(describe, COMMANDS.values()), Entry(partial(_reset_all, window), "Reset all")]

    await menu(window, "Settings → Keybindings", actions)
