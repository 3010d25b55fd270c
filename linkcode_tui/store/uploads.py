"""Images that wait on the host until their message is delivered."""

import base64
import contextlib
import uuid
from pathlib import Path

from linkcode_tui.model.conversation.images import SIZE_LIMIT, media_type
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store.failures import using


def read_image(path: Path) -> str:
    """As base64, on the machine where the user named it. Blocks."""
    try:
        if not path.is_file():
            raise LinkCodeError(f"There is no image at {path}.", "Correct or remove its mention.")
        with path.open("rb") as file:
            content = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise LinkCodeError(f"Cannot read {path}: {error.strerror}.") from error
    media_type(content, str(path))
    return base64.b64encode(content).decode()


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, encoded: str) -> str:
        """Returns a name for `take`."""
        content, name = base64.b64decode(encoded), uuid.uuid4().hex
        media_type(content)
        with using(self._folder):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            (self._folder / name).write_bytes(content)
        return name

    def take(self, name: str) -> tuple[str, str]:
        """Its media type and base64."""
        try:
            content = (self._folder / Path(name).name).read_bytes()
        except OSError as error:
            raise LinkCodeError("An attached image is gone.", "Send the message again.") from error
        self.discard(name)
        return media_type(content), base64.b64encode(content).decode()

    def discard(self, name: str) -> None:
        with contextlib.suppress(OSError):
            (self._folder / Path(name).name).unlink()

    def keep_only(self, names: set[str]) -> None:
        for file in self._folder.glob("*"):
            if file.name not in names:
                self.discard(file.name)
