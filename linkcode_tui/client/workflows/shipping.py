"""Names that the app still uses. `committing` and `closing` take their place."""

from linkcode_tui.client.environment import Environment
from linkcode_tui.client.workflows.closing import remove_worktree
from linkcode_tui.client.workflows.committing import commit
from linkcode_tui.model.files.review import CommitPlan

remove_as_seen = remove_worktree


async def commit_as_planned(
    environment: Environment, thread_id: str, plan: CommitPlan, paths: list[str], message: str
) -> str:
    return await commit(environment, thread_id, plan, message)
