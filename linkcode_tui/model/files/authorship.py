"""Which of the changes to a checkout's files were made by a thread."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from linkcode_tui.model.files.checkpoints import UNKNOWN, Authorship, Entry, FileChange
from linkcode_tui.model.files.claims import Claims, plain

Contents = Mapping[str, bytes]
"""Files' bytes by their blob ids. One that is missing is too large, or no longer kept."""


def _lines(entry: Entry | None, contents: Contents) -> list[str]:
    return contents[entry.blob].decode("utf-8-sig", "replace").split("\n") if entry else []


def changed_lines(old: Entry | None, new: Entry | None, contents: Contents) -> set[str] | None:
    """Those gained and lost, each with its sign, but for blank ones. None if it cannot be told."""
    if any(entry and entry.blob not in contents for entry in (old, new)):
        return None
    before, after = (Counter(_lines(entry, contents)) for entry in (old, new))
    signed = ("+", after - before), ("-", before - after)
    return {sign + text for sign, lines in signed for line in lines if (text := plain(line))}


def attribute(
    changes: Sequence[FileChange], claims: Claims, others: Collection[str], contents: Contents
) -> list[FileChange]:
    """The changes that are the thread's, or may be. `others` were claimed by other threads.

    A file has several changes in a row if it was read before each of its edits.
    """

    def is_claimed(change: FileChange) -> bool:
        return bool(claims.name_for(change.name) or claims.command_for(change.name))

    removed = {it.old: it for it in changes if it.new is None and is_claimed(it)}
    # These were removed before any checkpoint read them, perhaps by being moved.
    unread = {
        claims.command_for(it.name): it for it in changes if (it.old, it.new) == (UNKNOWN, None)
    }
    attributed: list[FileChange] = []
    for change in changes:
        source = removed.get(change.new) if change.old is None and is_claimed(change) else None
        if change.name in others or not change.is_known:
            how = "shared" if claims.name_for(change.name) else _unclaimed(change, claims, others)
        elif source or (change.new is None and is_claimed(change)):
            how = "own"
        elif name := claims.name_for(change.name):
            how = _by_lines(change, name, claims, contents)
        else:
            how = _unclaimed(change, claims, others)
        if how is None:
            continue
        change = change.but(
            authorship=how, moves_uncommitted=bool(source and not source.committed_as)
        )
        command = claims.command_for(change.name)
        if change.old is None and command and "mv" in command and (lost := unread.get(command)):
            change = change.but(beyond_rewind=f"it may be the only copy of {lost.name}")
        last = attributed[-1] if attributed else None
        if last and (last.quoted_path, last.authorship) == (change.quoted_path, how):
            change = attributed.pop().but(new=change.new)
        attributed.append(change)
    return attributed


def _unclaimed(change: FileChange, claims: Claims, others: Collection[str]) -> Authorship | None:
    return "unsure" if claims.ran_commands and change.name not in others else None


def _by_lines(change: FileChange, name: str, claims: Claims, contents: Contents) -> Authorship:
    if (lines := changed_lines(change.old, change.new, contents)) is None:
        return "shared"
    edits = claims.edited.get(name, set())
    before, after = (list(map(plain, _lines(it, contents))) for it in (change.old, change.new))
    if name in claims.replaced:
        edits = edits | {f"-{line}" for line in before}
    # Lines that an edit removed, and that came from nowhere that is known, were someone else's.
    there_before = {*before, *(line[1:] for line in edits if line[0] == "+"), ""}
    if change.is_from_start and any(it[0] == "-" and it[1:] not in there_before for it in edits):
        return "shared"
    touched = {line[1:] for line in (*lines, *edits) if line[0] in "+-"} | {""}
    if [it for it in before if it not in touched] != [it for it in after if it not in touched]:
        return "shared"  # Someone else has moved lines.
    unexplained = lines - edits
    if not unexplained and name in claims.edited:
        return "own"
    command = claims.named.get(name)
    is_output = change.old is None and name not in claims.derived
    return "commanded" if command and _explains(command, unexplained, is_output) else "shared"


def _explains(command: str, lines: set[str], is_output: bool) -> bool:
    """Whether it spells out what was written, or the file is new and holds only its output."""
    if is_output and not re.search(r"\b(echo|printf)\b|<<", command):
        return True
    gained = [line[1:] for line in lines if line[0] == "+"]
    has_lost_lines = len(gained) < len(lines)
    only_appends = ">>" in command and not re.search("(?<![>2])>(?![>&])", command)
    if only_appends and has_lost_lines:
        return False
    return all(line in command for line in gained)


def _is_sure(change: FileChange) -> bool:
    return change.authorship in ("own", "commanded")


def written_by_thread(changes: Iterable[FileChange]) -> set[Entry | None]:
    """The new files that it wrote from nothing, which stay its own when it moves them."""
    written: set[Entry | None] = {None}
    for change in changes:
        if _is_sure(change) and change.old in written and not change.moves_uncommitted:
            written.add(change.new)
    return written


def is_wholly_own(
    changes: Sequence[FileChange],
    head: Entry | None,
    now: Entry | None,
    written: Collection[Entry | None] = (),
) -> bool:
    """Whether these changes, and no others, took a file from HEAD's version to the present one."""
    own_versions = {head}
    for change in filter(_is_sure, changes):
        starts_at_head = head is not None and change.committed_as == head.blob
        is_anothers = change.moves_uncommitted and change.new not in written
        if (starts_at_head or change.old in own_versions) and not is_anothers:
            own_versions.add(change.new)
    return now in own_versions


def accounts_for_all(change: FileChange, head: Entry | None, contents: Contents) -> bool:
    """Whether it made all that is uncommitted in a file, as when HEAD moved during its turn."""
    uncommitted = changed_lines(head, change.new, contents)
    made = changed_lines(change.old, change.new, contents)
    is_sure = _is_sure(change) and not change.moves_uncommitted
    return bool(is_sure and uncommitted and made and uncommitted <= made)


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
