"""Editing how a workspace's worktrees are made, set up and checked."""

import shlex
from functools import partial

from linkcode_tui.client.mirror import Mirror
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.settings import WorkspaceSettings
from linkcode_tui.ui.commands.context import Context
from linkcode_tui.ui.dialogs.menu import Action
from linkcode_tui.ui.dialogs.picker import Entry, TextPrompt


def setup_actions(context: Context, mirror: Mirror, directory: str) -> list[Action]:
    settings, short = mirror.overview.settings, mirror.short(directory)
    key = next((it for it in settings.workspaces if it.rstrip("/") in (directory, short)), short)
    own = settings.workspaces.get(key, WorkspaceSettings())
    new_worktree = settings.new_worktree if own.new_worktree is None else own.new_worktree
    shown = {
        "new_worktree": "on" if new_worktree else "off",
        "base_branch": own.base_branch or "",
        "copy_files": shlex.join(own.copy_files or ()),
        "setup": own.setup or "",
        "check": own.check or "",
    }

    async def edit(name: str, title: str) -> None:
        value: object = not new_worktree
        if name != "new_worktree":
            prompt = TextPrompt(
                context.dialogs, title, shown[name], note="Leave it empty for none."
            )
            if (typed := await prompt.show()) is None:
                return
            try:
                value = (shlex.split(typed) if name == "copy_files" else typed.strip()) or None
            except ValueError as error:
                raise LinkCodeError(f"Cannot read that: {error}.", "Check its quotes.") from error
        await mirror.environment.change_setting(["workspaces", key, name], value)

    titles = {name: WorkspaceSettings.model_fields[name].description or name for name in shown}
    return [
        Entry(partial(edit, name, title), title, note=shown[name] or "none")
        for name, title in titles.items()
    ]
