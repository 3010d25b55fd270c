"""Committing chosen changes and nothing else, as the user would. Everything here blocks."""

import contextlib
import time
from collections.abc import Mapping, Sequence

from linkcode_tui.git.checkout import Checkout, Snapshot, require_no_operation
from linkcode_tui.git.diffing import Change, parse_changes
from linkcode_tui.git.program import GitFailed, ask, commit_of, git
from linkcode_tui.git.user import User
from linkcode_tui.model.checkpoints import Entry
from linkcode_tui.model.errors import LinkCodeError

# Editors and prompts lock the index for a moment whenever they look at it.
INDEX_PATIENCE_SECONDS = 2


class HeadMoved(LinkCodeError):
    """Someone else committed, or switched branch, while the hooks ran."""

    def __init__(self) -> None:
        super().__init__("HEAD moved meanwhile, so nothing was committed.", "Try again.")


class Commit:
    """One try, built in an index of its own on the HEAD that `now` had."""

    def __init__(self, checkout: Checkout, now: Snapshot, index: str) -> None:
        self._checkout = checkout
        self._top = checkout.top
        self._now = now
        self._index = index
        self._staged_before: dict[bytes, Entry | None] = {}

    def prepare(self, changes: Sequence[Change]) -> None:
        """Call it with the checkout's lock still held, since the blobs are the snapshot's."""
        objects, head = self._checkout.objects, self._now.head
        entries: dict[bytes, Entry | None] = {change.old_path: None for change in changes}
        entries |= {change.path: change.new for change in changes}
        if blobs := [entry.blob for entry in entries.values() if entry and entry.has_content]:
            git(self._top, "unpack-objects", "-q", stdin=objects.packed(blobs), timeout=600)
        self._checkout.link_index(self._index)
        git(
            self._top, "read-tree", *(["--reset", head] if head else ["--empty"]), index=self._index
        )
        self._set(entries, self._index)

    def make(self, message: str, user: User) -> str:
        """Returns its short id."""
        options = "--quiet", "--edit", "--no-status", "--no-verbose", "--cleanup=whitespace"
        try:
            user.git(
                self._top,
                *("commit", *options, f"--message={message}"),
                index=self._index,
                when_editing=self._check_and_stage,
            )
        except LinkCodeError as error:
            self._unstage()
            if not isinstance(error, GitFailed):
                raise
            if self._has_head_moved():
                raise HeadMoved from error
            raise LinkCodeError(error.message, "\nNothing was committed.") from error
        ask(self._top, "update-index", "-q", "--refresh")
        since = f"{self._now.head}..HEAD" if self._now.head else "HEAD"
        made = ask(self._top, "rev-list", "--first-parent", "--abbrev-commit", since) or ""
        return made.rpartition("\n")[2]

    def _has_head_moved(self) -> bool:
        branch = ask(self._top, "branch", "--show-current")
        return (commit_of(self._top, "HEAD"), branch) != (self._now.head, self._now.branch)

    def _check_and_stage(self) -> None:
        """git has read HEAD by now, and moves it only from there.

        The user's index gets the changes before HEAD does. In the other order a commit of theirs,
        or a kill, between the two would leave the changes staged in reverse.
        """
        if self._has_head_moved():
            raise HeadMoved
        require_no_operation(self._checkout.location)
        ours = self._staged(self._index)  # a hook may have added to it
        theirs = {change.path: change.new for change in self._staged(None)}
        self._set({change.path: change.new for change in ours}, None)
        self._staged_before = {it.path: theirs.get(it.path, it.old) for it in ours}

    def _unstage(self) -> None:
        """What was committed after all, by this git or another, is no longer staged."""
        if before := self._staged_before:
            with contextlib.suppress(GitFailed):
                staged = (change.path for change in self._staged(None))
                self._set({path: before[path] for path in staged if path in before}, None)

    def _staged(self, index: str | None) -> list[Change]:
        head = commit_of(self._top, "HEAD") or self._checkout.objects.empty_tree
        options = "--cached", "-z", "--no-renames", "--ita-invisible-in-index"
        return parse_changes(git(self._top, "diff-index", *options, head, "--", index=index))

    def _set(self, entries: Mapping[bytes, Entry | None], index: str | None) -> None:
        """With no `index`, in the user's."""
        rows = self._checkout.objects.index_rows(entries)
        deadline = time.monotonic() + INDEX_PATIENCE_SECONDS
        while True:
            try:
                git(self._top, "update-index", "-z", "--index-info", stdin=rows, index=index)
                return
            except GitFailed as error:
                if "index.lock" not in error.message or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
