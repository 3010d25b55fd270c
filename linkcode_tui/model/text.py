"""Making text from users, agents and files safe and short enough to show."""

import re

# Controls other than tab and newline, direction overrides, and characters that draw nothing.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff]"
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*[mK]")

OUTPUT_LIMIT = 64_000


def _reveal(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"


def visible(text: str) -> str:
    """The text with everything that could act on a terminal spelled out."""
    return _HIDDEN.sub(_reveal, text)


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(visible(text.lstrip()[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def joined_lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def shorten(text: str, limit: int = OUTPUT_LIMIT) -> str:
    """Keep both ends of an overlong text, and say how much is missing."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n… {len(text) - 2 * half:,} characters left out …\n{text[-half:]}"


def tidy_output(output: str) -> str:
    """A tool's output as it is stored."""
    return unix_newlines(_COLOUR_CODE.sub("", shorten(output))).strip("\n")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "d"), (3_600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def path_within(path: str, folder: str, prefix: str = "") -> str:
    """The path relative to the folder if it lies inside it, and otherwise unchanged."""
    if path == folder:
        return prefix.rstrip("/") or "."
    inside = folder.rstrip("/") + "/"
    return prefix + path.removeprefix(inside) if path.startswith(inside) else path
