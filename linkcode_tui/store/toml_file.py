"""Reading and editing TOML files that people also edit by hand."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from linkcode_tui.model.errors import LinkCodeError

SIZE_LIMIT = 1 << 20


def read_text(path: Path) -> str:
    """Empty if the file does not exist."""
    try:
        if path.stat().st_size > SIZE_LIMIT:
            raise LinkCodeError(f"{path} is over 1 MB.", "Check that it is the right file.")
        return path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LinkCodeError(f"{path}, line {line}: not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        raise LinkCodeError(f"Cannot read {path}: {error.strerror}.", "Check the file.") from None


def parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        last_line = f"line {len(text.splitlines())}"
        line = place.partition(",")[0] if place.startswith("line") else last_line
        raise LinkCodeError(f"{path}, {line}: {cause}.", "Fix that line and save.") from None
    except ValueError:
        raise LinkCodeError(f"{path} has a number that is too long.", "Shorten it.") from None
    except RecursionError:
        raise LinkCodeError(f"{path} is nested too deeply.", "Flatten it and save.") from None


def line_of(text: str, keys: Sequence[str]) -> int:
    """The line that sets these keys, or else the nearest table above them."""
    lines = text.split("\n")
    for depth in range(len(keys), 0, -1):
        # Renaming the key on one line at a time shows which line defines it.
        for number, line in enumerate(lines):
            if keys[depth - 1] not in line:
                continue
            renamed = line.replace(keys[depth - 1], "renamed-key")
            try:
                table = tomllib.loads("\n".join([*lines[:number], renamed, *lines[number + 1 :]]))
                for key in (*keys[: depth - 1], "renamed-key"):
                    table = table[key]
            except (ValueError, KeyError, TypeError):
                continue
            return number + 1
    return 1


def with_value(text: str, keys: Sequence[str], value: object) -> str:
    """The text with one value set, or removed if None. Comments and layout are kept."""
    import tomlkit.items  # It takes 7 ms, which every launch would pay, and only edits need it.

    # Without a final newline, an addition could land on the last line.
    document = tomlkit.parse(text and text.removesuffix("\n") + "\n")
    table: Any = document
    # A [section] placed among dotted keys would take in the lines below it.
    is_inline = any(key and key.key == keys[0] and key.is_dotted() for key, _ in document.body)
    for key in keys[:-1]:
        section = tomlkit.table(is_super_table=isinstance(value, dict))
        table = table.setdefault(key, tomlkit.inline_table() if is_inline else section)
        is_inline = is_inline or isinstance(table, tomlkit.items.InlineTable)
    if value is None:
        table.pop(keys[-1], None)
    elif is_inline and isinstance(value, dict):
        inline = tomlkit.inline_table()
        inline.update(value)
        table[keys[-1]] = inline
    else:
        table[keys[-1]] = value
    changed = tomlkit.dumps(document)
    return re.sub(r"\r?\n", "\r\n", changed) if "\r\n" in text else changed
