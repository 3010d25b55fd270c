"""`config.toml` as validated settings."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from linkcode_tui.model.base import Value
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.settings import (
    AgentSettings,
    EnvironmentSettings,
    Settings,
    Setup,
    WorkspaceSettings,
)
from linkcode_tui.store import toml_file
from linkcode_tui.store.failures import using
from linkcode_tui.store.paths import replace_file

V = TypeVar("V", bound=Value)


def load_settings(path: Path) -> Settings:
    return _validate(Settings, path, toml_file.read_text(path))


def parse_setup(path: Path, text: str) -> Setup:
    return _validate(Setup, path, text)


def save_setting(path: Path, keys: Sequence[str], value: object) -> None:
    """Change one setting, unless the file is broken or the change would break it."""
    text = toml_file.read_text(path)
    _validate(Settings, path, text)
    changed = toml_file.with_value(text, keys, value)
    try:
        Settings.model_validate(toml_file.parse(path, changed), extra="forbid")
    except ValidationError as error:
        raise LinkCodeError(_explain(error)[1], "Nothing was changed.") from None
    with using(path):
        replace_file(path, changed)


def _validate(kind: type[V], path: Path, text: str) -> V:
    try:
        return kind.model_validate(toml_file.parse(path, text), extra="forbid")
    except ValidationError as error:
        keys, cause = _explain(error)
        line = toml_file.line_of(text, keys)
        raise LinkCodeError(f"{path}, line {line}: {cause}", "Fix that line and save.") from None


def _explain(error: ValidationError) -> tuple[list[str], str]:
    # A misspelt key also makes the right one missing; the misspelling is the cause.
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    keys = [key for key in first["loc"] if isinstance(key, str) and key != "[key]"]
    name = ".".join(keys)
    match first["type"]:
        case "extra_forbidden" if len(keys) > 1 and keys[-1] in Settings.model_fields:
            # It was added at the end of the file, and so landed in the last section.
            return keys, f"{keys[-1]} belongs above the first [section]."
        case "string_type" if keys[0] == "keys" and isinstance(first["input"], dict):
            command_id = ".".join([keys[-1], *list(first["input"])[:1]])
            return keys, f'put the id in quotes, as in "{command_id}".'
        case "extra_forbidden":
            sections = (Settings, AgentSettings, EnvironmentSettings, WorkspaceSettings)
            known = [field for section in sections for field in section.model_fields]
            similar = difflib.get_close_matches(keys[-1].lower(), known, n=1)
            guess = f" Did you mean {similar[0]}?" if similar else ""
            return keys, f"there is no setting {name}.{guess}"
        case "tuple_type" | "too_short":
            return keys, f'{name} must be a list of words, such as ["program", "--option"].'
        case "string_pattern_mismatch":
            return keys, f"{name}: a name can have only letters, digits, dots, - and _."
    return keys, f"{name}: {first['msg'].removeprefix('Value error, ')}."
