"""Reviewing, shipping and rewinding a thread's changes."""

from typing import TYPE_CHECKING

from linkcode_tui.host.api.base import Operations
from linkcode_tui.model.conversation.items import FileDiff
from linkcode_tui.model.files.review import ChangedFile, Changeset, CommitPlan, Scope, Turn
from linkcode_tui.model.files.rewinding import Files, RewindPreview

if TYPE_CHECKING:
    from linkcode_tui.host.changes.review import Review
    from linkcode_tui.host.changes.rewinding import Rewinder


class Reviewing(Operations):
    async def turns(self, thread_id: str) -> list[Turn]:
        from linkcode_tui.host.changes.review import turns

        return await turns(self._manager, thread_id)

    async def changeset(self, thread_id: str, scope: Scope) -> Changeset:
        return await (await self._review(thread_id)).changeset(scope)

    async def diffs(self, thread_id: str, files: list[ChangedFile]) -> list[FileDiff | None]:
        """None for one that is too large, by itself or after those before it."""
        return await (await self._review(thread_id)).diffs(files)

    async def plan_commit(self, thread_id: str, everything: bool) -> CommitPlan:
        """Of the thread's own files, unless `everything` is set."""
        from linkcode_tui.host.changes.shipping import plan_commit

        review, turns = await self._review(thread_id), await self.turns(thread_id)
        is_alone = self._manager.worktrees.is_alone(review.session.thread)
        return await plan_commit(review, turns, everything=everything, is_alone=is_alone)

    async def commit(
        self, thread_id: str, paths: list[str], message: str, versions: dict[str, str] | None = None
    ) -> str:
        """`versions` are the plan's. Returns the commit's short id."""
        from linkcode_tui.host.changes.shipping import commit

        async def work() -> str:
            review, checkouts = await self._review(thread_id), self._manager.checkouts
            return await commit(review, checkouts, paths, message, versions, self._client.variables)

        self._client.require_user("commit through LinkCode")
        return await self._manager.git_jobs.run(thread_id, work())

    async def push(self, thread_id: str) -> tuple[str, str]:
        """Returns the remote and the branch."""
        from linkcode_tui.host.changes.shipping import push

        async def work() -> tuple[str, str]:
            directory = self._manager.thread(thread_id).directory
            checkout = await self._manager.checkouts.require(directory)
            return await push(checkout.top, self._client.variables)

        self._client.require_user("push through LinkCode")
        return await self._manager.git_jobs.run(thread_id, work())

    async def open_pull_request(self, thread_id: str, title: str) -> str:
        """Push, open one and link it to the thread. Returns its address."""
        from linkcode_tui.host.changes.shipping import open_pull_request

        async def work() -> str:
            thread = self._manager.thread(thread_id)
            await self._manager.checkouts.require(thread.directory)
            url = await open_pull_request(thread, title, self._client.variables)
            await self._client.pull_requests.link(thread_id, url)
            return url

        self._client.require_user("open a pull request through LinkCode")
        return await self._manager.git_jobs.run(thread_id, work())

    async def cancel_git(self, subject: str) -> str:
        """End a thread's commit, push or rewind, or a worktree's removal, and tell how it ended."""
        self._client.require_user("cancel a commit")
        return await self._manager.git_jobs.cancel(subject)

    async def preview_rewind(self, thread_id: str, index: int) -> RewindPreview:
        """To before the user's message at that index."""
        await self._catch_up(thread_id)
        return await self._rewinder(thread_id).preview(index)

    async def rewind(
        self, thread_id: str, index: int, files: Files, conversation: bool, token: str
    ) -> None:
        """`token` is the preview's."""
        self._client.require_user("rewind a thread")
        rewinding = self._rewinder(thread_id).rewind(index, files, conversation, token)
        await self._manager.git_jobs.run(thread_id, rewinding)

    async def undo_rewind(self, thread_id: str) -> dict[str, str]:
        """Returns the files that had to stay as they are, and why."""
        self._client.require_user("undo a rewind")
        await self._catch_up(thread_id)
        return await self._manager.git_jobs.run(thread_id, self._rewinder(thread_id).undo())

    async def _review(self, thread_id: str) -> "Review":
        from linkcode_tui.host.changes.review import Review

        return await Review.of(self._manager, thread_id)

    def _rewinder(self, thread_id: str) -> "Rewinder":
        from linkcode_tui.host.changes.rewinding import Rewinder

        return Rewinder(self._manager, thread_id, self._client.variables)
