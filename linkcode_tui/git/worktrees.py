"""Making and removing worktrees. Everything here blocks."""

import contextlib
import filecmp
import itertools
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from linkcode_tui.git.checkout import stamp_of
from linkcode_tui.git.hooks import hook_named
from linkcode_tui.git.location import NoRepository, repository_of, top_of
from linkcode_tui.git.program import GitFailed, ask, commit_of, fields, git
from linkcode_tui.git.user import User
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import SUBMODULE, name_of
from linkcode_tui.model.files.worktrees import Worktree, names_for
from linkcode_tui.model.text import plural

MOST_NAMED = 200


def branches(directory: str) -> list[str]:
    """Local ones first, each kind by its latest commit."""
    listing = "for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2) %(symref)"
    lines = (ask(directory, *listing, kind) or "" for kind in ("refs/heads", "refs/remotes"))
    rows = (name_of(os.fsencode(row)).split() for text in lines for row in text.splitlines())
    return [row[0] for row in rows if len(row) == 1]


def usable_base(directory: str, wanted: str | None) -> str:
    """By default the current branch, or the commit of a detached head."""
    hint = "or work in the current checkout."
    try:
        repository_of(directory)
    except NoRepository as error:
        raise NoRepository(error.message, f"{error.hint.rstrip('.')}, {hint}") from None
    if (commit := commit_of(directory, wanted or "HEAD")) is None:
        if wanted:
            raise LinkCodeError(f"There is no branch named {wanted}.", "Choose another base.")
        raise LinkCodeError("A worktree needs a commit to start from.", f"Make one, {hint}")
    if wanted in (None, "HEAD"):
        return ask(directory, "branch", "--show-current") or commit
    return wanted or commit


def planned(workspace: str, folder: Path, task: str, prefix: str, base: str | None) -> Worktree:
    """With a name that no branch, here or on a remote, and no folder had. The folder is made."""
    base, known = usable_base(workspace, base), [name.lower() for name in branches(workspace)]
    place = folder.resolve() / Path(top_of(workspace)).name

    def is_free(name: str) -> bool:
        branch = f"/{prefix}{name}/".lower()
        if any(branch in f"/{it}/" for it in known):
            return False
        try:
            (place / name).mkdir(parents=True)  # Repositories of one name share the place.
        except FileExistsError:
            return False
        return True

    name = next(filter(is_free, names_for(task)))
    return Worktree(path=str(place / name), workspace=workspace, branch=prefix + name, base=base)


def add(worktree: Worktree, user: User) -> None:
    """Make it without files. Those and its hook can be slow, and need not hold up the next."""
    commit = commit_of(worktree.workspace, worktree.base) or "HEAD"
    arguments = "--quiet", "--no-checkout", "-b", worktree.branch, worktree.path, commit
    user.git(worktree.workspace, "worktree", "add", *arguments)


def fill(worktree: Worktree, user: User) -> None:
    user.git(worktree.path, "reset", "--quiet", "--hard", "--no-recurse-submodules")


def run_checkout_hook(worktree: Worktree, user: User) -> None:
    """As `git worktree add` would: the workspace's hook, told that there was no earlier HEAD."""
    workspace = worktree.workspace
    if hook := hook_named("post-checkout", top_of(workspace), repository_of(workspace)):
        head = commit_of(worktree.path, "HEAD") or ""
        user.run_hook(worktree.path, hook, "0" * len(head), head, "1")


def directory_in(worktree: Worktree) -> str:
    """Where the workspace is, if it lies below the top of its repository."""
    directory = Path(worktree.path, ask(worktree.workspace, "rev-parse", "--show-prefix") or "")
    directory.mkdir(parents=True, exist_ok=True)
    return str(directory)


def copy_in(worktree: Worktree, directory: str, patterns: Iterable[str]) -> tuple[str, ...]:
    """Nothing is replaced, or written through a link that leads outside. Returns what matched."""
    workspace, targets = Path(worktree.workspace), []
    for source in (found for pattern in patterns for found in workspace.glob(pattern)):
        target = Path(directory, source.relative_to(workspace))
        targets.append(target)
        if not os.path.lexists(target) and target.resolve().is_relative_to(directory):
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True)
            else:
                shutil.copy2(source, target)
    return tuple(name_of(os.fsencode(it.relative_to(worktree.path))) for it in targets)


def lacks_submodules(directory: str) -> bool:
    top = top_of(directory)
    if not os.path.exists(Path(top, ".gitmodules")):
        return False
    rows = (ask(top, "submodule", "status") or "").split("\n")
    return any(row.startswith("-") for row in rows)  # git marks those not checked out.


def losses(worktree: Worktree) -> list[str]:
    """Everything that exists only there."""
    if not os.path.lexists(worktree.path):
        return []
    try:
        found = [*_lost_commits(worktree), *_lost_files(worktree)]
    except (LinkCodeError, OSError) as error:
        return [f"whatever is in it, which cannot be checked: {error}"]
    more = len(found) - MOST_NAMED
    return [*found[:MOST_NAMED], f"and {more:,} more"] if more > 0 else found


def _not_on_other_refs(branch: str) -> tuple[str, ...]:
    return "--not", f"--exclude={branch}", "--branches", "--remotes", "--tags"


def _lost_commits(worktree: Worktree) -> Iterator[str]:
    def log(*arguments: str) -> list[str]:
        return name_of(git(path, "log", "--no-show-signature", *arguments, "--")).splitlines()

    path, branch = worktree.path, worktree.branch
    # A commit that was left or reset away is only in the reflog. A rewritten one is no loss.
    visited, rewritten = set(log("--walk-reflogs", "--format=%H", "HEAD")), []
    with contextlib.suppress(GitFailed):  # The branch may be gone.
        moves = (it.split(" ", 1) for it in log("-g", "--format=%H %gs", f"refs/heads/{branch}"))
        for (_, how), (earlier, _) in itertools.pairwise(moves):
            if re.match(r"commit \(amend|rebase|pull .*\(finish", how):
                rewritten.append(earlier)
    elsewhere = _not_on_other_refs(branch)
    on_branch = set(log("--format=%h", "--ignore-missing", f"refs/heads/{branch}", *elsewhere))
    tips = "--format=%h %s", "--ignore-missing", "HEAD", f"refs/heads/{branch}"
    left = log(*tips, *sorted(visited), *elsewhere, *rewritten)
    for line in dict.fromkeys([*log(*tips, *elsewhere), *left]):
        is_kept = line.split()[0] in on_branch
        yield f"unpushed commit {line} (its branch would stay)" if is_kept else f"commit {line}"


def _lost_files(worktree: Worktree) -> Iterator[str]:
    path = worktree.path
    original = top_of(worktree.workspace)
    listing = "status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching"
    entries = fields(git(path, "--no-optional-locks", *listing, "--ignore-submodules=none"))
    for entry in entries:
        kind = {b"??": "untracked", b"!!": "ignored"}.get(entry[:2], "changed")
        name = os.fsdecode(entry[3:])
        if kind == "changed" or not _has_twin(Path(path, name), Path(original, name)):
            yield f"{kind} {name_of(entry[3:])}"
    for entry in fields(git(path, "ls-files", "-z", "-v", "--stage")):
        about, _, raw = entry.partition(b"\t")
        tag, mode, blob, _ = about.decode().split()
        file = Path(path, os.fsdecode(raw))
        if mode == SUBMODULE and file.is_dir() and any(file.iterdir()):
            yield f"submodule {name_of(raw)}, with any files and commits of its own"
        elif tag != "H" and file.is_file() and ask(path, "hash-object", str(file)) != blob:
            yield f"changed {name_of(raw)}"  # git was told not to look at it.


def _has_twin(ours: Path, theirs: Path) -> bool:
    """Whether the workspace has the same content at the same place."""
    if ours.is_symlink():
        return theirs.is_symlink() and ours.readlink() == theirs.readlink()
    if theirs.is_symlink():  # It may lead to ours, and so be no copy.
        return False
    if ours.is_dir():
        return all(_has_twin(child, theirs / child.name) for child in ours.iterdir())
    return theirs.is_file() and filecmp.cmp(ours, theirs, shallow=False)


def changed_since(worktree: Worktree, moment: float) -> str | None:
    """A file that was written after the user saw what would be lost."""
    for folder, _, names in os.walk(worktree.path):
        for file in (os.path.join(folder, name) for name in names):
            if (found := stamp_of(file)) and found.changed_ns / 1e9 > moment:
                return name_of(os.fsencode(os.path.relpath(file, worktree.path)))
    return None


def repository_for(worktree: Worktree) -> str | None:
    """None if neither it nor its workspace leads to one any more."""
    for place in (worktree.path, worktree.workspace):
        with contextlib.suppress(LinkCodeError):
            if place == worktree.workspace or os.path.lexists(Path(place, ".git")):
                return repository_of(place)
    return None


def _moved_to(worktree: Worktree, repository: str) -> str | None:
    listing = (ask(repository, "worktree", "list", "--porcelain") or "").split("\n\n")
    places = {
        rows[0].removeprefix("worktree "): rows for rows in map(str.splitlines, listing) if rows
    }
    if worktree.path in places:
        return None
    found = [it for it, rows in places.items() if f"branch refs/heads/{worktree.branch}" in rows]
    record = Path(repository, "worktrees", Path(worktree.path).name, "gitdir")
    if not found and record.is_file():  # It is on another branch now.
        return os.path.dirname(os.fsdecode(record.read_bytes().strip()))
    return next(iter(found), None)


def remove(worktree: Worktree, repository: str | None, *, keep_branch: bool) -> str:
    """Its branch goes too, unless it has commits that no other has. Returns what was done."""
    branch, was_there = worktree.branch, os.path.lexists(worktree.path)
    if repository is None:
        if was_there:
            shutil.rmtree(worktree.path)
        return f"Removed the folder of {branch}. Its repository was not found."
    if not was_there and (place := _moved_to(worktree, repository)):
        return f"The worktree of {branch} is now at {name_of(os.fsencode(place))}, and stays there."
    try:
        git(repository, "worktree", "remove", "--force", worktree.path, timeout=600)
    except GitFailed as error:
        if was_there or "is not a working tree" not in error.message:
            raise
    done = "Removed the worktree" if was_there else "Removed git's record of the missing worktree"
    if keep_branch:
        return f"{done}. {branch} stays, as the base of another."
    elsewhere = _not_on_other_refs(branch)
    own = int(ask(repository, "rev-list", "--count", f"refs/heads/{branch}", *elsewhere) or 0)
    if own:
        return f"{done}. {branch} stays, with {plural(own, 'commit')}."
    ask(repository, "branch", "--delete", "--force", branch)
    if commit_of(repository, f"refs/heads/{branch}"):
        return f"{done}. {branch} stays, since it is checked out elsewhere."
    return f"{done} of {branch}."
