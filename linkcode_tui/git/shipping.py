"""Committing and pushing, as the user would. Everything here blocks."""

import re
from collections.abc import Mapping

from linkcode_tui.git.program import GitFailed, ask, git, terminated
from linkcode_tui.model.errors import LinkCodeError

MOST_SUBJECTS = 100


def commit(
    top: str, paths: list[bytes], new: list[bytes], message: str, user: Mapping[str, str]
) -> str:
    """Only these files, whatever else is staged. Returns the commit's short id."""

    def on(files: list[bytes], *arguments: str) -> None:
        listed = "--pathspec-from-file=-", "--pathspec-file-nul"
        literal = terminated([b":(literal)" + path for path in files])
        git(top, *arguments, *listed, stdin=literal, as_user=user)

    if new:
        on(new, "add", "--intent-to-add")
    try:
        on(paths, "commit", "--quiet", "--only", f"--message={message}")
    except GitFailed as error:
        if new:
            on(new, "rm", "--quiet", "--cached", "--force")
        raise LinkCodeError(error.message, "\nNothing was committed.") from error
    return ask(top, "rev-parse", "--short", "HEAD") or ""


def push(top: str, user: Mapping[str, str]) -> tuple[str, str]:
    """To a branch of the same name, never forced. Returns the remote and the branch."""
    if not (branch := ask(top, "branch", "--show-current")):
        raise LinkCodeError("The head is detached.", "Make a branch with git switch -c NAME.")
    remotes = (ask(top, "remote") or "").split()
    keys = f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"
    preferred = [*(ask(top, "config", key) for key in keys), "origin", *remotes]
    if (remote := next((name for name in preferred if name in remotes), None)) is None:
        raise LinkCodeError("The repository has no remote.", "Add one with git remote add.")
    tracking = [] if ask(top, "config", keys[-1]) else ["--set-upstream"]
    refspec = f"refs/heads/{branch}:refs/heads/{branch}"
    git(top, "push", "--quiet", *tracking, "--", remote, refspec, as_user=user)
    return remote, branch


def subjects(top: str, since: str | None) -> list[str]:
    """Of the latest commits, oldest first."""
    span = f"{since}..HEAD" if since else "HEAD"
    listing = "log", "--no-show-signature", "--reverse", f"-{MOST_SUBJECTS}", "--format=%s"
    return (ask(top, *listing, "--end-of-options", span, "--") or "").splitlines()


def proposal(top: str, base: str | None) -> tuple[str | None, list[str]]:
    """The branch that a pull request would go into, if known, and what it would bring."""
    if base is None:
        base = ask(top, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    full = ask(top, "rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", base or "")
    target = re.sub("^refs/(heads|remotes/[^/]+)/", "", full) if full else None
    if (branch := ask(top, "branch", "--show-current")) in (target or "main", "master"):
        hint = "Make a branch for the work with git switch -c NAME."
        raise LinkCodeError(f"A pull request cannot come from {branch}. Nothing was pushed.", hint)
    brought = subjects(top, base) if base else []
    if base and not brought:
        raise LinkCodeError(f"There is no commit that {base} lacks.", "Commit the changes first.")
    return target, brought
