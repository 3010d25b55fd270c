"""JSON objects, one to a line."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

from linkcode_tui.model.errors import LinkCodeError

Json = dict[str, Any]

LINE_LIMIT = 64 << 20
# A host's reply may hold many items, each as long as a line from an agent.
REPLY_LIMIT = 1 << 31
GARBAGE_LIMIT = 100_000
SLICE_SECONDS = 0.005
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def encode_line(message: Json) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def decode_line(line: str) -> Json | None:
    """None for anything but a JSON object, such as a login banner."""
    try:
        message = json.loads(line)
        if _SURROGATE_ESCAPE.search(line):  # Half an emoji could be neither stored nor shown.
            message = json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) else None


async def read_line(reader: asyncio.StreamReader) -> str:
    """Empty at the end of input."""
    try:
        return (await reader.readline()).decode(errors="replace")
    except ValueError:
        raise too_long() from None
    except ConnectionError:
        return ""


def too_long() -> LinkCodeError:
    return LinkCodeError(f"A message was over {LINE_LIMIT >> 20} MB long.")


async def read_messages(
    reader: asyncio.StreamReader, clean: Callable[[str], str] = str
) -> AsyncIterator[Json]:
    """Messages until end of input. Each line goes through `clean` first."""
    garbage, pause_at = 0, 0.0
    while line := await read_line(reader):
        if (message := decode_line(clean(line))) is not None:
            garbage = 0
            yield message
        elif (garbage := garbage + 1) > GARBAGE_LIMIT:
            raise LinkCodeError(f"Over {GARBAGE_LIMIT:,} lines in a row were no messages.")
        # Reading buffered lines never waits, so a flood would keep the loop to itself.
        if time.monotonic() > pause_at:
            await asyncio.sleep(0)
            pause_at = time.monotonic() + SLICE_SECONDS
