"""Which keys run which commands, after the user's own choices."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

Scope = Literal["anywhere", "composer", "conversation", "threads"]


@dataclass(frozen=True)
class Binding:
    """A command's name and its default keys."""

    id: str
    title: str
    keys: tuple[str, ...]
    scope: Scope
    """Where its keys work. The palette runs it from anywhere."""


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
    """The keys in force."""

    def __init__(self, declared: Iterable[Binding]) -> None:
        self._declared = {binding.id: binding for binding in declared}
        self._taken_by_tmux = "ctrl+b" if "TMUX" in os.environ else None
        self.override({})

    def override(self, overrides: Mapping[str, str]) -> None:
        """`overrides` gives space-separated keys by command id, as `[keys]` does."""
        self.unknown_ids = [id for id in overrides if id not in self._declared]
        self.keys = {
            id: tuple(map(_normal, overrides[id].split())) if id in overrides else declared.keys
            for id, declared in self._declared.items()
        }
        # A key that the user gave to one command is taken from the others.
        self._bound: dict[tuple[Scope, str], list[Binding]] = {}
        for found in sorted(self._declared.values(), key=lambda it: it.id not in overrides):
            for key in self.keys[found.id]:
                self._bound.setdefault((found.scope, key), []).append(found)

    def find(self, key: str, scope: Scope, is_available: Callable[[str], bool]) -> str | None:
        """The id of the key's command. Of opposites such as Pin and Unpin, the one that applies."""
        if not (bound := self._bound.get((scope, key)) or self._bound.get(("anywhere", key))):
            return None
        applicable = (it for it in bound if _are_paired(it, bound[0], key))
        return next((it.id for it in applicable if is_available(it.id)), bound[0].id)

    def rivals(self, command: Binding, key: str) -> list[Binding]:
        """The other commands that have this key where this one would want it."""
        return [
            other
            for other in self._declared.values()
            if key in self.keys[other.id] and not _are_paired(command, other, key)
            if "anywhere" in (command.scope, other.scope) or command.scope == other.scope
        ]

    def conflicts(self, command: Binding) -> list[Binding]:
        return [rival for key in self.keys[command.id] for rival in self.rivals(command, key)]

    def label(self, command_id: str) -> str:
        keys = sorted(self.keys[command_id], key=lambda key: key == self._taken_by_tmux)
        return next(map(key_label, keys), "")


def _are_paired(one: Binding, other: Binding, key: str) -> bool:
    """Whether they share this key by design."""
    return one is other or (key in one.keys and key in other.keys)


def _normal(key: str) -> str:
    return key if len(key) == 1 else key.lower()
