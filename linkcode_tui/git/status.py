"""Where a checkout stands, and where that would show a change. Everything here blocks."""

import os
from pathlib import Path

from linkcode_tui.git.checkout import Checkout
from linkcode_tui.git.program import ask
from linkcode_tui.model.files.review import GitStatus

MOST_WATCHED = 2_000


def standing_of(checkout: Checkout, base: str | None) -> tuple[str | None, GitStatus]:
    """With its branch. It is compared with the upstream, or until there is one with `base`."""
    status = checkout.status()
    ahead, behind = status.ahead_and_behind or (0, 0)
    if status.ahead_and_behind is None and base:
        counting = "rev-list", "--left-right", "--count", "--end-of-options", f"HEAD...{base}", "--"
        ahead, behind = map(int, (ask(checkout.top, *counting) or "0 0").split())
    changed = len(status.tracked) + len(status.untracked)
    standing = GitStatus(ahead=ahead, behind=behind, changed=changed, revision=status.revision)
    return status.branch, standing


def _depth(folder: str) -> int:
    return folder.count("/") + 1 if folder else 0


def folders_to_watch(checkout: Checkout) -> list[str]:
    """The shallowest that git does not ignore, and those in which it keeps branches."""
    scope, location = checkout.scope, checkout.location
    untracked = ["--others", "--exclude-standard"] if scope.lists_untracked else []
    listing = ask(checkout.top, "ls-files", "-z", "--cached", *untracked, *scope.pathspecs)
    folders = {""}
    for folder in {path.rpartition("/")[0] for path in (listing or "").split("\0")}:
        while folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    shallowest = sorted(folders, key=_depth)[:MOST_WATCHED]
    refs = (Path(location.repository, "refs", kind) for kind in ("heads", "remotes"))
    own = [location.git_folder, *(found for top in refs for found, _, _ in os.walk(top))]
    paths = [*own, *(os.path.join(checkout.top, folder) for folder in shallowest)]
    return [path for path in paths if path.isprintable() and os.path.isdir(path)]
