"""Pi's own files: whether it can read them, and where they say that its sessions are."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from linkcode_tui.agents.base import Variables
from linkcode_tui.agents.pi.paths import expanded
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.wire.lines import Json

EXTENSION = Path(__file__).with_name("approvals.js")
FIX_IT = "Fix that file and send again."


def own_folder(variables: Variables) -> Path:
    return Path(expanded(variables.get("PI_CODING_AGENT_DIR") or "~/.pi/agent", variables))


def require_readable(directory: str, variables: Variables) -> None:
    """Pi would go on without a broken file, and so with another provider or account. Blocks."""
    for file in (*_settings_files(directory, variables), own_folder(variables) / "auth.json"):
        _read(Path(directory, file))


def session_files(pattern: str, variables: Variables) -> Iterator[Path]:
    """Wherever Pi keeps them when it runs in `PWD`, or did before it was told otherwise. Blocks."""
    directory = variables.get("PWD", "/")
    named = [variables.get("PI_CODING_AGENT_SESSION_DIR")]
    for file in _settings_files(directory, variables):
        with contextlib.suppress(LinkCodeError):  # A broken file is reported when Pi is started.
            named.append(_read(file).get("sessionDir"))
    folders = (
        Path(directory, expanded(it, variables)) for it in named if it and isinstance(it, str)
    )
    for folder in dict.fromkeys(map(os.path.normpath, folders)):
        yield from Path(folder).glob(pattern)
    yield from Path(directory, own_folder(variables), "sessions").rglob(pattern)


def _settings_files(directory: str, variables: Variables) -> tuple[Path, Path]:
    return Path(directory, ".pi/settings.json"), own_folder(variables) / "settings.json"


def _read(file: Path) -> Json:
    try:
        found = json.loads(file.read_text("utf-8-sig", "replace") or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        cause = str(error.strerror)
    except (ValueError, RecursionError) as error:
        cause = str(error)
    else:
        if isinstance(found, dict):
            return found
        cause = "it is not a JSON object"
    raise LinkCodeError(f"Pi cannot read its configuration in {file}: {cause}.", FIX_IT)
