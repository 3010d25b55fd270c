"""Pushing a branch, and what a pull request from it would bring. Everything here blocks."""

import re

from linkcode_tui.git.diffing import published
from linkcode_tui.git.program import ask, commit_of
from linkcode_tui.git.user import User
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import plural

MOST_SUBJECTS = 100


def push(top: str, user: User) -> tuple[str, str]:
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
    user.git(top, "push", "--quiet", *tracking, "--", remote, refspec)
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
    if base is None:
        return None, []
    start = published(top, base) if (full or "").startswith("refs/heads/") else base
    if start is None or not commit_of(top, start):
        hint = "Push that first, or open the pull request with gh."
        raise LinkCodeError(f"The remote does not have the base, {base}.", hint)
    shared = ask(top, "merge-base", "--end-of-options", "HEAD", base) or start
    count = ask(top, "rev-list", "--count", "--end-of-options", f"{start}..{shared}")
    if hidden := int(count or 0):
        cause = f"This would publish {plural(hidden, 'commit')} of {base} that the remote lacks."
        raise LinkCodeError(cause, f"Push {base} first, or rebase onto the remote's.")
    if not (brought := subjects(top, start)):
        raise LinkCodeError(f"There is no commit that {base} lacks.", "Commit the changes first.")
    return target, brought
