"""Making sure that Claude Code runs LinkCode's hooks, and works where review can see it."""

from typing import Any

from linkcode_tui.agents.base import Variables
from linkcode_tui.model.conversation.items import Notice
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.wire.lines import Json

NO_WORKTREE = (
    "LinkCode reviews and rewinds only this directory, so work may not move to another worktree."
    " Do it here, without isolation."
)
_OWN_WORKTREES = "/.claude/worktrees/"
_BARE_MODE = "CLAUDE_CODE_SIMPLE"


def without_hooks(cause: str) -> LinkCodeError:
    return LinkCodeError(
        f"Claude Code would run without the hooks that keep Plan mode read-only: {cause}.",
        "Change that, and send again.",
    )


def require_hooks(server_info: Json, settings: Json, variables: Variables) -> None:
    """In its bare mode, Claude Code says that it took the hooks and then skips them."""
    bare_mode = {**variables, **settings.get("env", {})}.get(_BARE_MODE, "")
    if str(bare_mode).strip().lower() in ("1", "true", "yes", "on"):
        raise without_hooks(f"{_BARE_MODE} is set")
    if server_info.get("hooks_applied") is False:
        raise without_hooks("this build of it did not take them")


def require_in_sight(worktree: str | None, directory: str) -> None:
    """Resuming would go back into the worktree that the conversation entered."""
    if worktree not in (None, directory):
        raise LinkCodeError(
            f"This conversation moved to {worktree}, which review and rewind do not see.",
            "Fork the thread to go on in its own directory. To go on in the worktree, close the"
            " thread and import the conversation again.",
        )


def out_of_sight(working_directory: str, directory: str) -> Notice | None:
    """A warning if Claude Code is in a worktree of its own that its history did not mention."""
    if working_directory.count(_OWN_WORKTREES) <= directory.count(_OWN_WORKTREES):
        return None
    return Notice(
        text=f"Claude Code is working in {working_directory}, which review and rewind do not see.",
        hint="Fork the thread, or start a thread there.",
    )


async def before_subagent(hook: Any, call_id: str | None, context: object) -> Any:
    if hook["tool_input"].get("isolation") != "worktree":
        return {}
    denial = {"permissionDecision": "deny", "permissionDecisionReason": NO_WORKTREE}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}


async def before_worktree(hook: Any, call_id: str | None, context: object) -> Any:
    """A subagent's definition or a workflow can also ask for one. Giving no path refuses it."""
    return {}
