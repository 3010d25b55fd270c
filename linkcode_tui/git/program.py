"""Running git for LinkCode's own bookkeeping. Everything here blocks."""

import os
import subprocess
from collections.abc import Iterable, Mapping

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import shorten, tidy_output

TIMEOUT_SECONDS = 30

# Bookkeeping runs none of the repository's hooks.
_QUIET = ("core.fsmonitor=", "core.hooksPath=/dev/null", "core.safecrlf=")
# These are set when LinkCode is started from a hook, and would point git at another repository.
_LOCATIONS = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS"),
}


class GitFailed(LinkCodeError):
    """git could not run, or it failed. The message has what it printed."""


class GitTooSlow(LinkCodeError):
    """git or a hook was ended for taking too long."""


def environment(inherited: Mapping[str, str], index: str | None) -> dict[str, str]:
    variables = {name: value for name, value in inherited.items() if name not in _LOCATIONS}
    return variables | {"GIT_TERMINAL_PROMPT": "0"} | ({"GIT_INDEX_FILE": index} if index else {})


def failure(what: str, printed: bytes) -> GitFailed:
    said = shorten(tidy_output(printed.decode(errors="replace")), 4_000)
    return GitFailed(f"{what} failed: {said or 'no reason given.'}")


def git(
    directory: str,
    *arguments: str,
    stdin: bytes = b"",
    index: str | None = None,
    variables: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT_SECONDS,
) -> bytes:
    settings = [word for setting in _QUIET for word in ("-c", setting)]
    if index:  # A split index would write its shared half into the user's repository.
        settings += "-c", "core.splitIndex=false"
    # English, because some messages are matched. Locks let git refresh our copy of the index.
    fixed = {"LANGUAGE": "en", "GIT_OPTIONAL_LOCKS": "1"}
    try:
        done = subprocess.run(
            ["git", *settings, *arguments],
            cwd=directory,
            env=environment(os.environ, index) | fixed | dict(variables or {}),
            input=stdin,
            capture_output=True,
            timeout=timeout,
            start_new_session=True,  # Nothing can then prompt on the terminal.
            umask=0o077 if variables and "GIT_OBJECT_DIRECTORY" in variables else -1,
        )
    except subprocess.TimeoutExpired as error:
        raise GitTooSlow(f"git {arguments[0]} took over {error.timeout:g} s.") from None
    except (OSError, ValueError) as error:
        raise GitFailed(f"Cannot run git in {directory}: {error}.") from None
    if done.returncode:
        raise failure(f"git {arguments[0]}", done.stderr or done.stdout)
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


def terminated(entries: Iterable[bytes]) -> bytes:
    return b"".join(entry + b"\0" for entry in entries)


def lines_of(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()


def literally(path: bytes) -> str:
    """A pathspec for this path from the top of the checkout, and whatever is below it."""
    return f":(top,literal){os.fsdecode(path)}"
