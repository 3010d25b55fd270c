"""Facts about the repository that a directory is in."""

import asyncio
import os
import re

from linkcode_tui.git.program import ask
from linkcode_tui.model.files.checkpoints import name_of

_REMOTE = re.compile(r"(?:[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]*@)?([^/:]+):)(.+)")


async def _ask(directory: str, *arguments: str) -> str | None:
    answer = await asyncio.to_thread(ask, directory, *arguments)
    return name_of(os.fsencode(answer)) if answer else None


async def current_branch(directory: str) -> str | None:
    return await _ask(directory, "branch", "--show-current")


async def listed_files(directory: str) -> list[str] | None:
    """Tracked and untracked, but not ignored. None outside a repository."""
    listing = await _ask(directory, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return listing.rstrip("\0").split("\0") if listing else None


async def uncommitted_files(directory: str) -> list[str]:
    unstaged = ("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    staged = ("diff", "-z", "--cached", "--name-only", "--relative")
    listings = await asyncio.gather(_ask(directory, *unstaged), _ask(directory, *staged))
    return sorted({path for listing in listings for path in (listing or "").split("\0") if path})


def project_of(url: str) -> str | None:
    """The same name for a remote's SSH and HTTPS addresses, without any credentials."""
    if not (match := _REMOTE.fullmatch(url)):
        return None
    path = match[3].strip("/").removesuffix(".git")
    return f"{match[1] or match[2]}/{path}".lower()


async def remote_project(directory: str) -> str | None:
    return project_of(await _ask(directory, "ls-remote", "--get-url") or "")


async def project_identity(directory: str) -> str | None:
    """The remote and the place within the checkout, which hold on every machine."""
    if (project := await remote_project(directory)) is None:
        return None
    return f"{project}/{await _ask(directory, 'rev-parse', '--show-prefix') or ''}".rstrip("/")
