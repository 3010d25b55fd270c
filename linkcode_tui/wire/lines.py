"""JSON objects, one to a line."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator
from typing import Any

from linkcode_tui.model.errors import LinkCodeError

Json = dict[str, Any]

LINE_LIMIT = 64 << 20
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")

log = logging.getLogger(__name__)


def encode_line(message: Json) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def decode_line(line: str) -> Json | None:
    """None for anything but a JSON object, such as a login banner."""
    try:
        message = json.loads(line)
        if _SURROGATE_ESCAPE.search(line):  # half an emoji could be neither stored nor shown
            message = json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) else None


async def read_messages(reader: asyncio.StreamReader, secret: str = "") -> AsyncIterator[Json]:
    """Messages until end of input, with any mention of `secret` blanked."""
    while True:
        try:
            line = (await reader.readline()).decode(errors="replace")
        except ValueError:
            raise LinkCodeError(f"A message was over {LINE_LIMIT >> 20} MB long.") from None
        except ConnectionError:
            return
        if not line:
            return
        if secret:
            line = line.replace(secret, "[API key]")
        if (message := decode_line(line)) is not None:
            yield message
        else:
            log.debug("Skipped a line that is no JSON object: %.200r", line)
