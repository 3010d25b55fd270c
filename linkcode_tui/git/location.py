"""Finding the repository that a directory is in, or git's reason why there is none. Blocks."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from linkcode_tui.git.program import GitFailed, ask, git
from linkcode_tui.model.errors import DirectoryGone, LinkCodeError


class NoRepository(LinkCodeError):
    """The directory has nothing to do with git, which is no fault."""


class Location(NamedTuple):
    """Where a checkout and its git folders are."""

    top: str
    git_folder: str
    """This checkout's own."""
    repository: str
    """The git folder that all its checkouts share."""
    hash_name: str


def locate(directory: str) -> Location:
    questions = "--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format"
    *places, hash_name = _answers(directory, *questions)
    top, git_folder, repository = (os.path.realpath(Path(directory, it)) for it in places)
    return Location(top, git_folder, repository, "sha256" if hash_name == "sha256" else "sha1")


def repository_of(directory: str) -> str:
    """The git folder that checkouts share. A bare repository has one too."""
    return os.path.realpath(Path(directory, *_answers(directory, "--git-common-dir")))


def top_of(directory: str) -> str:
    """The top of its checkout or, beside a bare repository, the directory itself."""
    return ask(directory, "rev-parse", "--show-toplevel") or directory


def _answers(directory: str, *questions: str) -> list[str]:
    try:
        return os.fsdecode(git(directory, "rev-parse", *questions)).removesuffix("\n").split("\n")
    except GitFailed as error:
        raise _explained(directory, error.message) from None


def _explained(directory: str, said: str) -> LinkCodeError:
    if not os.path.isdir(directory):
        return DirectoryGone(f"The directory {directory} does not exist.", "Restore it.")
    if said.startswith("Cannot run git"):
        return NoRepository("git is not installed.", "Install it.")
    if "not a git repository (or any" in said:
        return NoRepository(f"{directory} is not in a git repository.", "Run git init there.")
    if "must be run in a work tree" in said:
        hint = "Start the task in a new worktree, or in one of that repository's."
        return LinkCodeError(f"{directory} has a git repository but no checkout.", hint)
    if owned := re.search("dubious ownership in repository at '(.*)'", said):
        remedy = f"git config --global --add safe.directory {shlex.quote(owned[1])}"
        cause = f"git refuses {owned[1]}, which belongs to another user."
        return LinkCodeError(cause, f"If you trust it, run: {remedy}")
    if lost := re.search("not a git repository: (.*)", said):
        hint = "If it was moved, run git worktree repair in its new place."
        return LinkCodeError(f"The repository of {directory} is no longer at {lost[1]}.", hint)
    return GitFailed(said)
