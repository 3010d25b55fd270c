"""API keys, in a file that only the user can read."""

import re
from pathlib import Path

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store import toml_file
from linkcode_tui.store.failures import using
from linkcode_tui.store.paths import replace_file


def load_api_keys(path: Path) -> dict[str, str]:
    keys = toml_file.parse(path, toml_file.read_text(path)).get("api_keys", {})
    if not isinstance(keys, dict) or not all(isinstance(key, str) for key in keys.values()):
        raise LinkCodeError(f"{path} has an unexpected shape.", 'Use [api_keys] NAME = "KEY".')
    return keys


def save_api_key(path: Path, agent: str, key: str | None) -> None:
    if key is not None and not re.fullmatch(r"[!-~]{1,4096}", key := key.strip()):
        raise LinkCodeError("That is not an API key.", "Paste the key alone, without spaces.")
    load_api_keys(path)
    changed = toml_file.with_value(toml_file.read_text(path), ["api_keys", agent], key)
    with using(path):
        path.touch(mode=0o600)
        path.chmod(0o600)
        replace_file(path, changed)
