"""How a message names the images that go with it."""

import re

from linkcode_tui.model.errors import LinkCodeError

SIZE_LIMIT = 20 << 20
MOST_IMAGES = 20
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")

_MENTION = re.compile(r"\[image: ([^\n]+?(?:" + "|".join(map(re.escape, SUFFIXES)) + r"))\]", re.I)
_SIGNATURES = {
    rb"\x89PNG": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8": "image/gif",
    rb"RIFF....WEBP": "image/webp",
}


def mention(path: str) -> str:
    return f"[image: {path}]"


def pasted_image(text: str) -> str | None:
    """The path, if this is what a terminal types for a dropped image file."""
    path = text.strip().strip("'\"").replace("\\ ", " ") if len(text) < 4_096 else ""
    is_image = path.startswith("/") and path.isprintable() and path.lower().endswith(SUFFIXES)
    return path if is_image else None


def mentioned_images(text: str) -> list[str]:
    paths = list(dict.fromkeys(_MENTION.findall(text)))
    if len(paths) > MOST_IMAGES:
        raise LinkCodeError(f"A message can have {MOST_IMAGES} images.", "Send fewer.")
    return paths


def media_type(content: bytes, name: str = "The file") -> str:
    if len(content) > SIZE_LIMIT:
        raise LinkCodeError(f"{name} is over {SIZE_LIMIT >> 20} MB.", "Scale it down.")
    for signature, found in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return found
    raise LinkCodeError(f"{name} is not a PNG, JPEG, GIF or WebP image.", "Convert it.")
