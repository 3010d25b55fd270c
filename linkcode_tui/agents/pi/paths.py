"""Which file Pi means by a path. What is approved must be the one that it then opens."""

import os
import re
import unicodedata
from urllib.parse import unquote, urlsplit

from linkcode_tui.agents.base import Variables, home_of

_UNUSUAL_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


def expanded(path: str, variables: Variables) -> str:
    if path == "~" or path.startswith("~/"):
        return f"{home_of(variables)}{path[1:]}"
    if path.startswith("file://"):  # In a URL of this kind, a backslash is a slash.
        return unquote(urlsplit(path.replace("\\", "/").rstrip()).path)
    return path


def file_meant(path: str, directory: str, variables: Variables, *, must_exist: bool) -> str:
    """Pi drops `..` before it follows links, and respells a missing file. Blocks."""
    path = expanded(path, variables)
    spellings = [*_spellings(path), *_spellings(_UNUSUAL_SPACES.sub(" ", path))]
    places = [os.path.normpath(os.path.join(directory, spelling)) for spelling in spellings]
    return next(filter(os.path.lexists, places), places[0]) if must_exist else places[0]


def _spellings(path: str) -> list[str]:
    """The ways in which macOS may spell this name, in the order that Pi tries them."""
    decomposed = unicodedata.normalize("NFD", path)
    screenshot = re.sub(r" ([AP]M\.)", "\u202f\\1", path, flags=re.IGNORECASE)
    return [path, screenshot, decomposed, *(it.replace("'", "\u2019") for it in (path, decomposed))]
