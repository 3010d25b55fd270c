"""Committing and pushing, as the user would. Everything here blocks."""

from collections.abc import Mapping

from linkcode_tui.git.program import GitFailed, ask, git, terminated
from linkcode_tui.model.errors import LinkCodeError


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
