"""Making text from users, agents and files safe and short enough to show."""

import re

# Controls other than tab and newline, direction overrides, and characters that draw nothing.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff"
    "\ud800-\udfff\ufff9-\ufffb]"
)
# Harmless in prose, but in a command or a path they pass for a space or for nothing. Joiners and
# presentation selectors belong to the letter or emoji before them, unless that is ASCII.
_DECEPTIVE = re.compile(
    "[\xa0\xad\u034f\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f\u2000-\u200a\u202f\u205f\u2800"
    "\u3000\u3164\uffa0\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    "|(?<![^\x00-\x7f])[\u200c\u200d\ufe00-\ufe0f]+"
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*[mK]")

OUTPUT_LIMIT = 64_000


def _reveal(match: re.Match[str]) -> str:
    codes = map(ord, match[0])
    return "".join(chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>" for code in codes)


def visible(text: str) -> str:
    """The text with everything that could act on a terminal spelled out."""
    return _HIDDEN.sub(_reveal, text)


def exact(text: str) -> str:
    """For what the user approves: `a #b` with a no-break space is no comment to a shell."""
    return visible(_DECEPTIVE.sub(_reveal, text))


def exact_path(path: str) -> str:
    """A line break in a name could pass for the next part of a prompt."""
    return exact(path).replace("\n", "␊").replace("\t", "␉")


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
