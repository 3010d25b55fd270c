"""What OpenCode keeps in files and variables, and its server does not tell."""

import contextlib
import re
from pathlib import Path

from linkcode_tui.agents.base import Variables, home_of
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.wire.lines import Json, decode_line

_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[]}}])")


def _data_folder(variables: Variables) -> Path:
    return Path(variables.get("XDG_DATA_HOME") or home_of(variables) / ".local/share", "opencode")


def database_of(variables: Variables) -> Path:
    return _data_folder(variables) / (variables.get("OPENCODE_DB") or "opencode.db")


def object_in(variables: Variables, name: str) -> Json:
    """OpenCode's JSON may have comments and trailing commas."""
    text = _TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", variables.get(name, "")))
    if (found := decode_line(text.strip() or "{}")) is None:
        raise LinkCodeError(f"{name} does not hold a JSON object.", "Correct it or unset it.")
    return found


def logins(variables: Variables) -> Json:
    """The stored logins, by provider. Blocks.

    A damaged file is an error, since OpenCode would ignore it and use another provider.
    """
    if variables.get("OPENCODE_AUTH_CONTENT"):
        return object_in(variables, "OPENCODE_AUTH_CONTENT")
    file, cause = _data_folder(variables) / "auth.json", "it is not a JSON object"
    try:
        if (found := decode_line(file.read_text("utf-8-sig", "replace") or "{}")) is not None:
            return found
    except FileNotFoundError:
        return {}
    except OSError as error:
        cause = str(error.strerror)
    hint = "Fix that file, or delete it and sign in again."
    raise LinkCodeError(f"OpenCode cannot read its logins in {file}: {cause}.", hint)


def payers(providers: list[Json], variables: Variables) -> dict[str, str]:
    """Who pays for each provider, where that can be told. Blocks."""
    found, stored = {}, logins(variables)
    for provider in providers:
        options = provider.get("options") or {}
        match stored.get(provider["id"]):
            case {"type": "oauth"}:
                found[provider["id"]] = f"{provider['name']} login"
            # OpenCode's own free models take the key `public`.
            case _ if provider.get("key") or options.get("apiKey") not in (None, "", "public"):
                found[provider["id"]] = "API key"
    return found


def recent_models(variables: Variables) -> list[str]:
    """Those last picked in OpenCode's own app, newest first. Blocks."""
    state = Path(variables.get("XDG_STATE_HOME") or home_of(variables) / ".local/state")
    with contextlib.suppress(OSError):
        match decode_line((state / "opencode/model.json").read_text(errors="replace")):
            case {"recent": list(recent)}:
                entries = (entry for entry in recent if isinstance(entry, dict))
                return [f"{it.get('providerID')}/{it.get('modelID')}" for it in entries]
    return []
