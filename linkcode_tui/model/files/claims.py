"""What a turn's tool calls say that they did to a checkout's files."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from linkcode_tui.model.conversation.items import ToolCall
from linkcode_tui.model.text import one_line

_WRITING = re.compile(
    r""">+\s*("[^"]*"|'[^']*'|[^\s;&|)]+)"""
    r"|(?:^|[;&|(\n])[ \t]*(?:git +)?(?:rm|mv|touch|tee|ln|chmod|sed +-i)\b"
    r"""((?:"[^"]*"|'[^']*'|[^;&|>)\n])*)"""
)
_PIPELINE = re.compile(r"""(?:"[^"]*"|'[^']*'|>&|&>|[^;&\n])+""")
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|([^\s<>|]+)""")
_CD = re.compile(r"\s*(\(?)\s*(?:cd|pushd|popd)\b(.*)")
_HARMLESS = ("read", "search", "fetch")


def plain(line: str) -> str:
    """A line as it is compared. Agents report indentation and marks in their own ways."""
    return line.replace("\ufeff", "").strip()


@dataclass
class Claims:
    """The files that a turn's tool calls say they wrote, by path from the top of the checkout."""

    edited: dict[str, set[str]] = field(default_factory=dict)
    """The lines that edit tools added to and removed from each file, with their signs."""
    replaced: set[str] = field(default_factory=set)
    """Files that a tool wrote whole, without saying what they held before."""
    named: dict[str, str] = field(default_factory=dict)
    """The commands that plainly wrote, moved or removed each file or folder."""
    derived: set[str] = field(default_factory=set)
    """Those of them whose command also names another file, which it may have copied."""
    ran_commands: bool = False

    @property
    def paths(self) -> set[str]:
        return self.named.keys() | self.edited.keys()

    def name_for(self, name: str) -> str | None:
        """Some agents' calls give a file's name with its spaces tidied."""
        spellings = name, one_line(name)
        return next((it for it in spellings if it in self.edited or it in self.named), None)

    def command_for(self, name: str) -> str | None:
        """The one that names this file, or a folder that holds it."""
        while name and name not in self.named:
            name = os.path.dirname(name)
        return self.named.get(name)


def _words(text: str) -> list[str]:
    return list(map("".join, _WORD.findall(text)))


def _pipelines(command: str, directory: str) -> Iterator[tuple[str, str]]:
    """Each with the directory that it runs in, for as long as that can be told."""
    place, outer = directory, None
    # A here-document is not split up. It stays with the pipeline that it follows.
    start, marker, document = command.partition("<<")
    *earlier, last = _PIPELINE.findall(start) or [""]
    for pipeline in (*earlier, last + marker + document):
        if moved := _CD.match(pipeline):
            words = _words(moved[2])
            if len(words) != 1 or re.search(r"[$`*?]|^[~-]", words[0]):
                return
            if moved[1]:  # The `cd` is in a subshell, and lasts until that closes.
                outer = place
            place = os.path.join(place, words[0])
            continue
        yield pipeline, place
        if outer and pipeline.rstrip().endswith(")"):
            place, outer = outer, None


def claims_of(
    calls: Iterable[ToolCall],
    directory: str,
    checkout: str,
    resolve: Callable[[str], str] = str,
    exists: Callable[[str], bool] = lambda path: False,
) -> Claims:
    """`resolve` gives the file that an edit through a link really changes."""
    claims = Claims()
    for call in calls:
        if call.by_user or call.status == "denied" or call.action in _HARMLESS:
            continue
        if call.action != "edit" or not call.diffs:
            claims.ran_commands = True
            for pipeline, place in _pipelines(call.detail or call.text, directory):
                _add_command(claims, pipeline, place, checkout, exists)
        if call.status == "failed":
            continue
        patches = [(diff.path, diff.hunks) for diff in call.diffs]
        if call.action == "edit" and not patches and call.text:
            patches = [(call.text, "")]  # So far the call has only named its file.
        for label, hunks in patches:
            lines = {line[0] + plain(line[1:]) for line in hunks.split("\n") if line}
            only_adds = {line[0] for line in lines} == {"@", "+"}
            for name in _names_in(label):
                path = os.path.relpath(resolve(os.path.join(directory, name)), checkout)
                # A file that was moved here had no lines to lose at this path.
                is_moved_here = f" → {name}" in label
                own = (line for line in lines if line[0] != "-" or not is_moved_here)
                claims.edited.setdefault(path, set()).update(own)
                if only_adds and hunks.startswith("@@ -1 +1 @@"):
                    claims.replaced.add(path)
    return claims


def _names_in(label: str) -> list[str]:
    """The file that a diff's label names, or both ends of a move."""
    return label.removesuffix(" (deleted)").partition(" (a link to ")[0].split(" → ")


def _add_command(
    claims: Claims, pipeline: str, place: str, checkout: str, exists: Callable[[str], bool]
) -> None:
    written = [it for found in _WRITING.findall(pipeline) for it in _words("".join(found))]
    others = set(_words(pipeline.partition("\n")[0])) - set(written) if written else ()
    is_derived = bool(re.search(r"\b(mv|ln)\b|[*?]", pipeline)) or any(
        exists(os.path.join(place, word)) for word in others if word
    )
    for word in filter(None, written):
        path = os.path.relpath(os.path.join(place, word), checkout)
        claims.named[path] = f"{claims.named.get(path, '')}\n{pipeline}"
        if is_derived:
            claims.derived.add(path)
