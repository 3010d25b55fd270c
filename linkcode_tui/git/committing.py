"""Committing chosen changes and nothing else, as the user would. Everything here blocks."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from linkcode_tui.git.checkout import Checkout, Snapshot, require_no_operation
from linkcode_tui.git.diffing import Change, parse_changes
from linkcode_tui.git.hooks import hook_named
from linkcode_tui.git.program import GitFailed, ask, commit_of, git
from linkcode_tui.git.user import User
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import Entry
from linkcode_tui.model.files.review import Cancelled

# Editors and prompts lock the index for a moment whenever they look at it.
INDEX_PATIENCE_SECONDS = 2
NOTHING = "Nothing was committed."


class HeadMoved(LinkCodeError):
    """Someone else committed, or switched branch, while the hooks ran."""

    def __init__(self) -> None:
        super().__init__("HEAD moved meanwhile, so nothing was committed.", "Try again.")


class _HookTookMore(Exception):
    """A hook staged files that were to stay uncommitted, as `git add -u` does."""

    def __init__(self, as_committed: dict[bytes, Entry | None]) -> None:
        self.as_committed = as_committed


class Commit:
    """One try at a commit, built in an index of its own on the HEAD that `now` had."""

    def __init__(self, checkout: Checkout, now: Snapshot, index: str) -> None:
        self._checkout = checkout
        self._top = checkout.top
        self._now = now
        self._index = index
        self._left_alone: set[bytes] = set()
        self._staged_before: dict[bytes, Entry | None] = {}

    def prepare(self, changes: Sequence[Change], uncommitted: Iterable[Change]) -> None:
        """Call it with the checkout's lock still held, since the blobs are the snapshot's."""
        objects, head = self._checkout.objects, self._now.head
        entries: dict[bytes, Entry | None] = {change.old_path: None for change in changes}
        entries |= {change.path: change.new for change in changes}
        self._left_alone = {path for it in uncommitted for path in (it.old_path, it.path)}
        self._left_alone |= set(map(os.fsencode, self._now.left_out))
        self._left_alone -= entries.keys()
        if blobs := [entry.blob for entry in entries.values() if entry and entry.has_content]:
            git(self._top, "unpack-objects", "-q", stdin=objects.packed(blobs), timeout=600)
        self._checkout.link_index(self._index)
        git(
            self._top, "read-tree", *(["--reset", head] if head else ["--empty"]), index=self._index
        )
        self._set(entries, self._index)

    def make(self, message: str, user: User) -> str:
        """Returns its short id."""
        try:
            try:
                self._run(message, user, self._check_and_stage)
            except _HookTookMore as more:
                # git does not read the index again after pre-commit, so it has to start over.
                self._set(more.as_committed, self._index)
                self._run(message, user, partial(self._check_message, user), "--no-verify")
        except LinkCodeError as error:
            self._unstage()
            if isinstance(error, Cancelled):
                raise Cancelled(self._how_far_it_got()) from error
            if not isinstance(error, GitFailed):
                raise
            if self._has_head_moved():
                raise HeadMoved from error
            raise LinkCodeError(error.message, f"\n{NOTHING}") from error
        ask(self._top, "update-index", "-q", "--refresh")
        return self._made()

    def _how_far_it_got(self) -> str:
        """A cancellation during the post-commit hook comes too late to stop the commit."""
        is_committed = self._staged_before and not self._staged(self._index)
        if is_committed and (made := self._made()):
            return f"Committed {made}, and cancelled its hook."
        return f"Cancelled. {NOTHING}"

    def _run(self, message: str, user: User, check: Callable[[], None], *options: str) -> None:
        plainly = "--quiet", "--edit", "--no-status", "--no-verbose", "--cleanup=whitespace"
        arguments = "commit", *plainly, *options, f"--message={message}"
        user.git(self._top, *arguments, index=self._index, when_editing=check)

    def _made(self) -> str:
        since = f"{self._now.head}..HEAD" if self._now.head else "HEAD"
        made = ask(self._top, "rev-list", "--first-parent", "--abbrev-commit", since) or ""
        return made.rpartition("\n")[2]

    def _check_message(self, user: User) -> None:
        """`--no-verify` skips this hook along with pre-commit, which has passed."""
        location = self._checkout.location
        if hook := hook_named("commit-msg", self._top, location.repository):
            user.run_hook(self._top, hook, os.path.join(location.git_folder, "COMMIT_EDITMSG"))
        self._check_and_stage()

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
        ours = self._staged(self._index)  # A hook may have added to it.
        if taken := {it.path: it.old for it in ours if it.path in self._left_alone}:
            raise _HookTookMore(taken)
        theirs = {change.path: change.new for change in self._staged(None)}
        self._set({change.path: change.new for change in ours}, None)
        self._staged_before = {it.path: theirs.get(it.path, it.old) for it in ours}

    def _unstage(self) -> None:
        """Put the user's index back, but for files that this git or another has committed."""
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
