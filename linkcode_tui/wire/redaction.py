"""Blanking saved API keys in whatever agents, their files and the log would pass on.

The keys are known to the whole process, since one agent can print another's.
"""

import json

BLANK = "[API key]"
# Blanking a shorter key would also damage ordinary text.
SHORTEST_SECRET = 16
# This many characters of a key, about its public prefix, may pass before the rest has arrived.
HARMLESS_START = 8

_secrets: tuple[str, ...] = ()


def keep_secret(*keys: str) -> None:
    """For as long as the process lives: a key that was replaced may still be valid."""
    global _secrets
    long_enough = [key for key in keys if len(key) >= SHORTEST_SECRET]
    in_json = (json.dumps(key)[1:-1] for key in long_enough)
    _secrets = tuple(sorted({*_secrets, *long_enough, *in_json}, key=len, reverse=True))


def redacted(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, BLANK)
    return text


def _unfinished_secret(text: str) -> str:
    """The longest end of the text that a key starts with."""
    longest = ""
    for secret in _secrets:
        start = text.find(secret[0], max(0, len(text) - len(secret) + 1))
        while start >= 0 and not secret.startswith(text[start:]):
            start = text.find(secret[0], start + 1)
        if start >= 0:
            longest = max(longest, text[start:], key=len)
    return longest


class StreamRedactor:
    """For text that comes in pieces, and so may bring a key in several."""

    def __init__(self) -> None:
        self._unfinished = ""

    def feed(self, piece: str) -> str:
        """What can be passed on now."""
        passed, text = self._unfinished[:HARMLESS_START], redacted(self._unfinished + piece)
        self._unfinished = _unfinished_secret(text)
        withheld = self._unfinished[HARMLESS_START:]
        return text.removesuffix(withheld).removeprefix(passed)
