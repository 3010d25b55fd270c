"""The worktrees that LinkCode makes for threads."""

import itertools
import re
from collections.abc import Iterator

from linkcode_tui.model.base import Value
from linkcode_tui.model.conversation.search import fold
from linkcode_tui.model.files.review import ChangedFile

NAME_LENGTH = 40
MOST_ENTRANTS = 8


class Worktree(Value):
    """A git worktree at `path`, made from the repository of `workspace`."""

    path: str
    workspace: str
    branch: str
    base: str
    """The branch that it was made from, or the commit."""
    is_set_up: bool = False
    copied: tuple[str, ...] = ()
    """What setup copied in, from the top."""


class Leftover(Value):
    """A worktree, and what would go with it."""

    worktree: Worktree
    losses: tuple[str, ...] = ()
    threads: dict[str, str] = {}
    """The titles of those that use it, by id."""
    inspected_at: float = 0

    @property
    def is_spare(self) -> bool:
        return not self.losses and not self.threads


class RaceResult(Value):
    """What one entrant changed, and how long it worked."""

    thread_id: str
    files: tuple[ChangedFile, ...] = ()
    seconds: float


def names_for(task: str) -> Iterator[str]:
    """For a branch and a folder alike, without end: the task's first words, then numbered."""
    name = ""
    for word in re.findall(r"[^\W_]+", fold(task[: NAME_LENGTH * 10])):
        if name and len(name) + len(word) >= NAME_LENGTH:
            break
        name = f"{name}-{word[:NAME_LENGTH]}".lstrip("-")
    name = name or "task"
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))
