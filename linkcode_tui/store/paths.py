"""Where those files are."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple, Self

import platformdirs


class Paths(NamedTuple):
    config: Path
    data: Path
    logs: Path

    @classmethod
    def inside(cls, folder: Path) -> Self:
        return cls(folder, folder, folder)

    @classmethod
    def from_environment(cls) -> Self:
        if home := os.environ.get("LINKCODE_HOME"):
            return cls.inside(Path(home).expanduser().absolute())
        folders = platformdirs.PlatformDirs("linkcode")
        return cls(folders.user_config_path, folders.user_data_path, folders.user_log_path)

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def secrets_file(self) -> Path:
        # Not beside config.toml, whose folder people keep in a dotfiles repository.
        return self.data / "secrets.toml"

    @property
    def database(self) -> Path:
        return self.data / "linkcode.db"

    @property
    def uploads(self) -> Path:
        return self.data / "uploads"

    @property
    def worktrees(self) -> Path:
        return self.data / "worktrees"

    @property
    def checkpoints(self) -> Path:
        return self.data / "checkpoints"

    @property
    def scratch(self) -> Path:
        return self.data / "scratch"

    @property
    def lock_file(self) -> Path:
        return self.data / "host.lock"

    @property
    def log_file(self) -> Path:
        return self.logs / "linkcode.log"

    def create(self) -> None:
        for folder in self:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def replace_file(path: Path, text: str) -> None:
    """Write all or nothing, through a symlink. A new file is private."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(text.encode())
        draft.chmod(target.stat().st_mode if target.exists() else 0o600)
        draft.replace(target)
