"""Reviewing, shipping and rewinding a thread's changes."""

from collections.abc import Callable

from linkcode_tui.agents.base import Variables
from linkcode_tui.host.api.caller import Caller, open_to_agents
from linkcode_tui.host.changes.git_jobs import GitJobs
from linkcode_tui.host.changes.review import Reviews
from linkcode_tui.host.changes.rewinding import Rewinder
from linkcode_tui.host.changes.shipping import Shipping
from linkcode_tui.host.history.histories import Histories
from linkcode_tui.model.conversation.items import FileDiff
from linkcode_tui.model.files.review import ChangedFile, Changeset, CommitPlan, Scope, Turn
from linkcode_tui.model.files.rewinding import Files, RewindPreview


class Reviewing:
    def __init__(
        self,
        caller: Caller,
        reviews: Reviews,
        shipping: Shipping,
        rewinder: Callable[[str, Variables], Rewinder],
        histories: Histories,
        git_jobs: GitJobs,
    ) -> None:
        self._caller = caller
        self._reviews = reviews
        self._shipping = shipping
        self._rewinder = rewinder
        self._histories = histories
        self._git_jobs = git_jobs

    @open_to_agents
    async def turns(self, thread_id: str) -> list[Turn]:
        return await self._reviews.turns(thread_id)

    @open_to_agents
    async def changeset(self, thread_id: str, scope: Scope) -> Changeset:
        return await (await self._reviews.of(thread_id)).changeset(scope)

    @open_to_agents
    async def diffs(self, thread_id: str, files: list[ChangedFile]) -> list[FileDiff | None]:
        return await (await self._reviews.of(thread_id)).diffs(files)

    @open_to_agents
    async def plan_commit(self, thread_id: str, everything: bool) -> CommitPlan:
        return await self._shipping.plan_commit(thread_id, everything=everything)

    async def commit(
        self, thread_id: str, paths: list[str], message: str, versions: dict[str, str] | None = None
    ) -> str:
        work = self._shipping.commit(thread_id, paths, message, versions, self._caller.variables)
        return await self._git_jobs.run(thread_id, work)

    async def push(self, thread_id: str) -> tuple[str, str]:
        return await self._git_jobs.run(
            thread_id, self._shipping.push(thread_id, self._caller.variables)
        )

    async def open_pull_request(self, thread_id: str, title: str) -> str:
        work = self._shipping.open_pull_request(thread_id, title, self._caller.variables)
        return await self._git_jobs.run(thread_id, work)

    async def cancel_git(self, subject: str) -> str:
        return await self._git_jobs.cancel(subject)

    @open_to_agents
    async def preview_rewind(self, thread_id: str, index: int) -> RewindPreview:
        await self._histories.catch_up(thread_id, self._caller.variables)
        return await self._rewinder(thread_id, self._caller.variables).preview(index)

    async def rewind(
        self, thread_id: str, index: int, files: Files, conversation: bool, token: str
    ) -> None:
        rewinder = self._rewinder(thread_id, self._caller.variables)
        await self._git_jobs.run(thread_id, rewinder.rewind(index, files, conversation, token))

    async def undo_rewind(self, thread_id: str) -> dict[str, str]:
        await self._histories.catch_up(thread_id, self._caller.variables)
        rewinder = self._rewinder(thread_id, self._caller.variables)
        return await self._git_jobs.run(thread_id, rewinder.undo())
