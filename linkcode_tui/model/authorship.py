"""Which of the files that changed during a turn were changed by the thread."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from linkcode_tui.model.items import FileDiff, ToolCall

_WRITING = re.compile(
    r""">+\s*("[^"]*"|'[^']*'|[^\s;&|]+)"""
    r"|(?:^|[;&|(\n])[ \t]*(?:git +)?(?:rm|mv|touch|tee|ln|chmod|sed +-i)\b"
    r"""((?:"[^"]*"|'[^']*'|[^;&|>\n])*)"""
)
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")
_HARMLESS = ("read", "search", "fetch")


class Claims(NamedTuple):
    """What a turn's tool calls say about it. Paths are from the top of the checkout."""

    edited: dict[str, set[str]]
    """The lines that edit tools added to and removed from each file, with their signs."""
    named: set[str]
    """Files that commands plainly wrote, moved or removed."""
    ran_commands: bool

    @property
    def paths(self) -> set[str]:
        return self.named | self.edited.keys()

    def account_for(self, diff: FileDiff) -> bool:
        """Whether edit tools made every change in it. A line that only moved is no change."""
        lines = _signed_lines(diff)
        opposite = {"+": "-", "-": "+"}
        changes = {
            it for it in lines if it[0] in opposite and opposite[it[0]] + it[1:] not in lines
        }
        return changes - {"+", "-"} <= self.edited.get(diff.path, set())


def _signed_lines(diff: FileDiff) -> set[str]:
    return {line[0] + line[1:].strip() for line in diff.hunks.split("\n") if line}


def _written_by(command: str) -> Iterator[str]:
    for target, arguments in _WRITING.findall(command):
        yield from map("".join, _WORD.findall(target or arguments))


def claims_of(calls: Iterable[ToolCall], directory: str, checkout: str) -> Claims:
    def from_top(path: str) -> str:
        return os.path.relpath(os.path.join(directory, path), checkout)

    edited: dict[str, set[str]] = {}
    named: set[str] = set()
    ran_commands = False
    for call in calls:
        if call.by_user or call.status == "denied" or call.action in _HARMLESS:
            continue
        if call.action != "edit" or not call.diffs:
            ran_commands = True
            named.update(map(from_top, _written_by(call.detail or call.text)))
        for diff in call.diffs if call.status != "failed" else ():
            for path in diff.path.removesuffix(" (deleted)").split(" → "):
                edited.setdefault(from_top(path), set()).update(_signed_lines(diff))
    return Claims(edited, named, ran_commands)


def attribute(
    changed: Iterable[str], claims: Claims, others: Collection[str]
) -> tuple[list[str], list[str]]:
    """The thread's own files, and those that may be. `others` were claimed by other threads."""
    own: list[str] = []
    unsure: list[str] = []
    claimed = claims.paths
    for path in changed:
        if path in claimed:
            own.append(path)
        elif claims.ran_commands and path not in others:
            unsure.append(path)
    return own, unsure
