"""Commands, each declared once for the keys, the palette, the footer and the help."""

from __future__ import annotations

import functools
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from linkcode_tui.model.errors import Outdated

if TYPE_CHECKING:
    from linkcode_tui.ui.mirror import ThreadRef
    from linkcode_tui.ui.window import Window

Scope = Literal["anywhere", "composer", "conversation", "threads"]
Run = Callable[["Window"], Awaitable[None]]
RunOnThread = Callable[["Window", "ThreadRef"], Awaitable[None]]


@dataclass(frozen=True)
class Command:
    id: str
    title: str
    run: Run
    keys: tuple[str, ...]
    scope: Scope
    """Where its keys work. The palette runs it from anywhere."""
    footer: str
    in_palette: bool
    unavailable: Callable[[Window], str | None]
    """The reason, if it cannot run now. An empty one is not announced."""


COMMANDS: dict[str, Command] = {}


def command(
    id: str,
    title: str,
    keys: str = "",
    scope: Scope = "anywhere",
    *,
    footer: str = "",
    in_palette: bool = True,
    unavailable: Callable[[Window], str | None] = lambda window: None,
) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        COMMANDS[id] = Command(
            id, title, run, tuple(keys.split()), scope, footer, in_palette, unavailable
        )
        return run

    return register


def thread_command(
    id: str,
    title: str,
    keys: str = "",
    scope: Scope = "anywhere",
    *,
    needs: str,
    footer: str = "",
    unavailable: Callable[[ThreadRef], str | None] = lambda ref: None,
) -> Callable[[RunOnThread], RunOnThread]:
    """A command on the window's target thread, whose host must have the operation `needs`."""

    def reason(window: Window) -> str | None:
        if (ref := window.target) is None:
            return "No thread is selected."
        if not ref.link.online:
            return f"{ref.link.label} is offline."
        return unavailable(ref) if ref.link.supports(needs) else Outdated().message

    def register(run: RunOnThread) -> RunOnThread:
        @command(id, title, keys, scope, footer=footer, unavailable=reason)
        @functools.wraps(run, assigned=["__module__"])
        async def run_on_target(window: Window) -> None:
            if window.target:
                await run(window, window.target)

        return run

    return register


_KEY_NAMES = {
    "escape": "esc",
    "question_mark": "?",
    "slash": "/",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


def key_label(key: str) -> str:
    if key.startswith("ctrl+") and len(key) == len("ctrl+x"):
        return f"^{key[-1]}"
    return _KEY_NAMES.get(key, key)


class Keymap:
    def __init__(self, overrides: Mapping[str, str] | None = None) -> None:
        """`overrides` gives space-separated keys by command id, as `[keys]` does."""
        overrides = overrides or {}
        self._taken_by_tmux = "ctrl+b" if "TMUX" in os.environ else None
        self.unknown_ids = [id for id in overrides if id not in COMMANDS]
        self.keys = {
            id: tuple(map(_normal, overrides[id].split())) if id in overrides else declared.keys
            for id, declared in COMMANDS.items()
        }
        # A key that the user gave to one command is taken from the others.
        self._bound: dict[tuple[Scope, str], list[Command]] = {}
        for found in sorted(COMMANDS.values(), key=lambda it: it.id not in overrides):
            for key in self.keys[found.id]:
                self._bound.setdefault((found.scope, key), []).append(found)

    def find(self, key: str, scope: Scope, window: Window) -> Command | None:
        """Opposites such as Pin and Unpin share a key, which runs the one that applies."""
        if not (bound := self._bound.get((scope, key)) or self._bound.get(("anywhere", key))):
            return None
        applicable = (it for it in bound if _are_paired(it, bound[0], key))
        return next((it for it in applicable if it.unavailable(window) is None), bound[0])

    def rivals(self, command: Command, key: str) -> list[Command]:
        """The other commands that have this key where this one would want it."""
        return [
            other
            for other in COMMANDS.values()
            if key in self.keys[other.id] and not _are_paired(command, other, key)
            if "anywhere" in (command.scope, other.scope) or command.scope == other.scope
        ]

    def conflicts(self, command: Command) -> list[Command]:
        return [rival for key in self.keys[command.id] for rival in self.rivals(command, key)]

    def label(self, command_id: str) -> str:
        keys = sorted(self.keys[command_id], key=lambda key: key == self._taken_by_tmux)
        return next(map(key_label, keys), "")


def _are_paired(one: Command, other: Command, key: str) -> bool:
    """Whether they share this key by design."""
    return one is other or (key in one.keys and key in other.keys)


def _normal(key: str) -> str:
    return key if len(key) == 1 else key.lower()
