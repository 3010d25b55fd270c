"""Which of the changes to a checkout's files were made by a thread."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from linkcode_tui.model.checkpoints import Authorship, Entry, FileChange
from linkcode_tui.model.items import ToolCall
from linkcode_tui.model.text import one_line

_WRITING = re.compile(
    r""">+\s*("[^"]*"|'[^']*'|[^\s;&|]+)"""
    r"|(?:^|[;&|(\n])[ \t]*(?:git +)?(?:rm|mv|touch|tee|ln|chmod|sed +-i)\b"
    r"""((?:"[^"]*"|'[^']*'|[^;&|>\n])*)"""
)
_PIPELINE = re.compile(r"""(?:"[^"]*"|'[^']*'|>&|&>|[^;&\n])+""")
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")
_HARMLESS = ("read", "search", "fetch")

Contents = Mapping[str, bytes]
"""Files' bytes by their blob ids. One that is missing is too large, or no longer kept."""


class Claims(NamedTuple):
    """What a turn's tool calls say about it. Paths are from the top of the checkout."""

    edited: dict[str, set[str]]
    """The lines that edit tools added to and removed from each file, with their signs."""
    named: dict[str, str]
    """The commands that plainly wrote, moved or removed each file."""
    ran_commands: bool

    @property
    def paths(self) -> set[str]:
        return self.named.keys() | self.edited.keys()


def _written_by(command: str) -> Iterator[str]:
    for target, arguments in _WRITING.findall(command):
        yield from map("".join, _WORD.findall(target or arguments))


def claims_of(
    calls: Iterable[ToolCall], directory: str, checkout: str, resolve: Callable[[str], str] = str
) -> Claims:
    """`resolve` gives the file that an edit through a link really changes."""
    edited: dict[str, set[str]] = {}
    named: dict[str, str] = {}
    ran_commands = False
    for call in calls:
        if call.by_user or call.status == "denied" or call.action in _HARMLESS:
            continue
        if call.action != "edit" or not call.diffs:
            ran_commands, command = True, call.detail or call.text
            for pipeline in [command] if "<<" in command else _PIPELINE.findall(command):
                for word in _written_by(pipeline):
                    path = os.path.relpath(os.path.join(directory, word), checkout)
                    named[path] = f"{named.get(path, '')}\n{pipeline}"
        patches = [(diff.path, diff.hunks) for diff in call.diffs]
        if call.action == "edit" and not patches and call.text:  # it has yet to say what it did
            patches = [(call.text, "")]
        for label, hunks in patches if call.status != "failed" else ():
            lines = {line[0] + line[1:].strip() for line in hunks.split("\n") if line}
            for word in label.removesuffix(" (deleted)").partition(" (a link to ")[0].split(" → "):
                path = os.path.relpath(resolve(os.path.join(directory, word)), checkout)
                edited.setdefault(path, set()).update(lines)
    return Claims(edited, named, ran_commands)


def changed_lines(old: Entry | None, new: Entry | None, contents: Contents) -> set[str] | None:
    """Those gained and lost, each with its sign, but for blank ones. None if it cannot be told."""
    if any(entry and entry.blob not in contents for entry in (old, new)):
        return None
    before, after = (Counter(contents[it.blob].split(b"\n") if it else ()) for it in (old, new))
    return {
        sign + text
        for sign, lines in (("+", after - before), ("-", before - after))
        for line in lines
        if (text := line.decode("utf-8-sig", "replace").strip())
    }


def claimed_as(name: str, claimed: Collection[str]) -> str | None:
    """Some agents' calls give a file's name with its spaces tidied."""
    return next((it for it in (name, one_line(name)) if it in claimed), None)


def attribute(
    changes: Sequence[FileChange], claims: Claims, others: Collection[str], contents: Contents
) -> list[FileChange]:
    """The changes that are the thread's, or may be. `others` were claimed by other threads."""
    claimed = claims.paths
    removed = {it.old for it in changes if it.new is None and it.name in claimed}

    def authorship(change: FileChange) -> Authorship | None:
        if (name := claimed_as(change.name, claimed)) is None:
            return "unsure" if claims.ran_commands and change.name not in others else None
        if change.name in others or not change.is_known:
            return "shared"
        if change.new is None or (change.old is None and change.new in removed):
            return "own"
        if (lines := changed_lines(change.old, change.new, contents)) is None:
            return "shared"
        unexplained = lines - claims.edited.get(name, set())
        if name in claims.edited and not unexplained:
            return "own"
        command = claims.named.get(name)
        return "commanded" if command and _explains(command, change, unexplained) else "shared"

    found = ((change, authorship(change)) for change in changes)
    return [change.but(authorship=how) for change, how in found if how]


def _explains(command: str, change: FileChange, lines: set[str]) -> bool:
    """Whether it spells out what was written, or the file is new and holds only its output."""
    if change.old is None and not re.search(r"\b(echo|printf)\b|<<", command):
        return True
    gained = [line[1:] in command for line in lines if line[0] == "+"]
    only_appends = ">>" in command and not re.search("(?<![>2])>(?![>&])", command)
    return all(gained) and not (only_appends and len(gained) < len(lines))


def is_wholly_own(changes: Iterable[FileChange], head: Entry | None, now: Entry | None) -> bool:
    """Whether these changes, and no others, took a file from HEAD's version to the present one."""
    own_versions = {head}
    for change in changes:
        starts_at_head = head is not None and change.committed_as == head.blob
        is_sure = change.authorship in ("own", "commanded")
        if is_sure and (starts_at_head or change.old in own_versions):
            own_versions.add(change.new)
    return now in own_versions


def is_partly_own(
    changes: Iterable[FileChange], head: Entry | None, now: Entry | None, contents: Contents
) -> bool:
    """Whether anything that these changes did may be among a file's uncommitted changes."""
    uncommitted = changed_lines(head, now, contents)
    for change in changes:
        if change.new == now:
            return True
        if now is not None and change.new != head:
            made = changed_lines(change.old, change.new, contents)
            if made is None or uncommitted is None or made & uncommitted:
                return True
    return False
