"""The directories that threads run in."""

import asyncio
import os
import time
from pathlib import Path
from typing import Any

from linkcode_tui.git.repository import project_identity
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.thread.titles import checked_name
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import visible
from linkcode_tui.model.thread.summary import Workspace

COMPLETION_LIMIT = 200


def resolve_directory(typed: str) -> str:
    """The real path of an existing directory. A relative one starts from home. Blocks."""
    if visible(typed) != typed:
        raise LinkCodeError(f"{visible(typed)} has characters that cannot be shown.", "Rename it.")
    path = os.path.realpath(Path.home() / os.path.expanduser(typed))
    if not os.path.isdir(path):
        cause = "is not a directory" if os.path.exists(path) else "does not exist"
        raise LinkCodeError(f"{path} {cause}.", "Check the path, or create the directory.")
    return path


class Workspaces:
    def __init__(self, store: ThreadStore) -> None:
        self._store = store
        self._known = {found.directory: found for found in store.database.workspaces()}

    def by_recent_use(self) -> tuple[Workspace, ...]:
        return tuple(sorted(self._known.values(), key=lambda known: -known.used_at))

    def default_model(self, directory: str, agent: str) -> str | None:
        workspace = self._known.get(directory)
        return workspace.default_models.get(agent) if workspace else None

    async def use(self, typed: str) -> Workspace:
        """Register the directory if it is new, and move it to the top."""
        directory = await asyncio.to_thread(resolve_directory, typed)
        remote = await project_identity(directory)
        new = Workspace(directory=directory, name=Path(directory).name or directory, used_at=0)
        self._known.setdefault(directory, new)
        return self.change(directory, used_at=time.time(), remote=remote)

    @staticmethod
    def complete(typed: str) -> list[str]:
        """Directories that continue what was typed, spelled the same way. Blocks."""
        folder, slash, start = typed.rpartition("/")
        try:
            with os.scandir(Path.home() / os.path.expanduser(folder + slash)) as entries:
                names = [
                    entry.name
                    for entry in entries
                    if entry.name.lower().startswith(start.lower())
                    and (start or not entry.name.startswith("."))
                    and visible(entry.name) == entry.name
                    and os.path.isdir(entry)
                ]
        except (OSError, ValueError):
            return []
        return [
            f"{folder}{slash}{name}/" for name in sorted(names, key=str.lower)[:COMPLETION_LIMIT]
        ]

    def touch(self, directory: str) -> None:
        if directory in self._known:
            self.change(directory, used_at=time.time())

    def change(self, directory: str, **changes: Any) -> Workspace:
        workspace = self._get(directory).but(**changes)
        self._store.database.save_workspace(workspace)
        self._known[directory] = workspace
        self._store.overview_changed()
        return workspace

    def rename(self, directory: str, name: str) -> None:
        self.change(directory, name=checked_name(name))

    def set_default_model(self, directory: str, agent: str, model: str | None) -> None:
        models = {**self._get(directory).default_models, agent: model}
        self.change(directory, default_models={name: id for name, id in models.items() if id})

    def remove(self, directory: str) -> None:
        self._store.database.remove_workspace(self._get(directory).directory)
        del self._known[directory]
        self._store.overview_changed()

    def _get(self, directory: str) -> Workspace:
        if directory not in self._known:
            raise LinkCodeError(f"{directory} is not a workspace.", "Add it first.")
        return self._known[directory]
