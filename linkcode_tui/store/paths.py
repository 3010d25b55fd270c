"""Where LinkCode keeps its settings, data, log and sockets."""

import hashlib
import os
import stat
import tempfile
from pathlib import Path
from typing import NamedTuple, Self

import platformdirs

from linkcode_tui.model.errors import LinkCodeError

# A socket path can have 104 bytes on macOS, and ssh adds 17 to the name that it is given.
SOCKET_FOLDER_LIMIT = 75


class Paths(NamedTuple):
    """LinkCode's three folders, and the name of each thing in them."""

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


def socket_folder(paths: Paths) -> Path:
    """Not XDG_RUNTIME_DIR, which goes at logout while the host may stay."""
    folder = paths.data / "run"
    if len(os.fsencode(folder)) > SOCKET_FOLDER_LIMIT:
        name = hashlib.sha256(os.fsencode(paths.data.resolve())).hexdigest()[:16]
        folder = Path(f"/tmp/linkcode-{os.getuid()}-{name}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise LinkCodeError(f"{folder} is not a folder of your own.", "Have it removed.")
    folder.chmod(0o700)
    return folder


def replace_file(path: Path, text: str) -> None:
    """Write all or nothing, through a symlink. A new file is private."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(text.encode())
        draft.chmod(target.stat().st_mode if target.exists() else 0o600)
        draft.replace(target)
