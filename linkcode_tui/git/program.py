"""Running git. Everything here blocks."""

import os
import subprocess
from collections.abc import Mapping

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import shorten, tidy_output

TIMEOUT_SECONDS = 30
HOOK_TIMEOUT_SECONDS = 900

# LinkCode's own bookkeeping runs none of the repository's programs.
_QUIET = ("core.fsmonitor=", "core.hooksPath=/dev/null", "core.splitIndex=false", "core.safecrlf=")
# Set inside a hook, where they would point git at another repository.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitFailed(LinkCodeError):
    """With what git printed."""


class GitTooSlow(LinkCodeError):
    pass


def git(
    directory: str,
    *arguments: str,
    stdin: bytes = b"",
    index: str | None = None,
    as_user: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT_SECONDS,
) -> bytes:
    """`as_user` gives the variables for something that the user asked for, which runs hooks."""
    variables = {k: v for k, v in (as_user or os.environ).items() if k not in _LOCATIONS}
    variables |= {"GIT_TERMINAL_PROMPT": "0"} | ({"GIT_INDEX_FILE": index} if index else {})
    settings = [] if as_user else [word for setting in _QUIET for word in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", *settings, *arguments],
            cwd=directory,
            env=variables,
            input=stdin,
            capture_output=True,
            timeout=HOOK_TIMEOUT_SECONDS if as_user else timeout,
            start_new_session=True,  # so that nothing can prompt on the terminal
        )
    except subprocess.TimeoutExpired as error:
        raise GitTooSlow(f"git {arguments[0]} took over {error.timeout:g} s.") from None
    except (OSError, ValueError) as error:
        raise GitFailed(f"Cannot run git in {directory}: {error}.") from None
    if done.returncode:
        said = tidy_output((done.stderr or done.stdout).decode(errors="replace"))
        raise GitFailed(f"git {arguments[0]} failed: {shorten(said, 4_000) or 'no reason given.'}")
    return done.stdout


def ask(directory: str, *arguments: str) -> str | None:
    """None if git has no answer, as outside a repository."""
    try:
        return os.fsdecode(git(directory, *arguments)).removesuffix("\n") or None
    except (GitFailed, GitTooSlow):
        return None


def commit_of(directory: str, name: str) -> str | None:
    return ask(directory, "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")


def fields(output: bytes) -> list[bytes]:
    return output.split(b"\0")[:-1]


def terminated(entries: list[bytes]) -> bytes:
    return b"".join(entry + b"\0" for entry in entries)


def name_of(path: bytes) -> str:
    """For showing and comparing. A file name need not be UTF-8."""
    return path.decode(errors="backslashreplace")
