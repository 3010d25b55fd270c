"""Making text from users, agents and files safe and short enough to show."""

import functools
import re
import unicodedata

# Controls other than tab and newline, and direction overrides.
_ACTING = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2061-\u206f\ud800-\udfff\ufff9-\ufffb"
# These draw nothing, but some languages are written with them, and their keyboards have them.
_UNSEEN = "\u061c\u200b\u200e\u200f\u2060\ufeff"
_HIDDEN = re.compile(f"[{_ACTING}{_UNSEEN}]")
_UNTYPABLE = re.compile(f"[{_ACTING}]")
# A literal `<U+` is among them, since it could pass off two redirects as one spelled character.
_UNUSUAL = re.compile(r"[^\t\n -~]|<(?=U\+)")
# Letters, symbols and marks that pass for a space or for nothing, or that merge with a neighbour:
# fillers, Hangul jamo, variation selectors, halfwidth sound marks and skin tones.
_DECEPTIVE = re.compile(
    "[<\u034f\u1100-\u11ff\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uff9e-\uffa0\ufffc"
    "\U0001f3fb-\U0001f3ff]"
)
_COMMON_EMOJI = re.compile("[\u2600-\u27bf\u2b50\U0001f300-\U0001f9ff]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*[mK]")

OUTPUT_LIMIT = 64_000


def _reveal(match: re.Match[str]) -> str:
    codes = map(ord, match[0])
    return "".join(chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>" for code in codes)


def visible(text: str) -> str:
    """The text with everything that could act on a terminal spelled out."""
    return _HIDDEN.sub(_reveal, text)


def as_typed(text: str) -> str:
    """For what the user writes: like `visible`, but it keeps all that a keyboard can type."""
    return _UNTYPABLE.sub(_reveal, text)


def exact(text: str) -> str:
    """For what the user approves: each character either shows by itself or is spelled out.

    `a #b` with a no-break space is no comment to a shell, and `>` under a combining stroke is
    still a redirect. Apply it once only, and before `visible` or `one_line`.
    """

    def shown(match: re.Match[str]) -> str:
        kind, before = _kind_of(match[0]), text[match.start() - 1 : match.start()]
        # Thai and Hebrew, among others, cannot be read without the mark on a letter.
        is_accent = kind == "Mn" and not before.isascii() and _kind_of(before).startswith("L")
        return match[0] if kind[0] in "LNPS" or is_accent else _reveal(match)

    return _UNUSUAL.sub(shown, text)


@functools.lru_cache(maxsize=4096)
def _kind_of(character: str) -> str:
    """Its Unicode category, or that of unassigned characters if a terminal may not draw it."""
    if _DECEPTIVE.match(character):
        return "Cn"
    kind = unicodedata.category(character)
    is_long_known = unicodedata.ucd_3_2_0.category(character) != "Cn"
    return kind if is_long_known or _COMMON_EMOJI.match(character) else "Cn"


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
