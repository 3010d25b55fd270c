"""Sending a message from a client, with its images.

Give `paths` to attach exactly those. Without it, the images that the text mentions are attached.
"""

import asyncio
from pathlib import Path

from linkcode_tui.client.environment import Environment
from linkcode_tui.model.conversation.images import mentioned_images
from linkcode_tui.store.uploads import read_image


async def send_with_images(
    environment: Environment,
    thread_id: str,
    message_id: str,
    text: str,
    paths: list[str] | None = None,
) -> None:
    """The images are read on this machine, so they reach a thread on any other."""
    if paths is None:
        paths = mentioned_images(text)
    names = []
    for path in paths:
        encoded = await asyncio.to_thread(read_image, Path(path).expanduser())
        names.append(await environment.upload_image(encoded))
    if names:
        await environment.send(thread_id, message_id, text, names)
    else:  # Without the parameter, any older host takes it.
        await environment.send(thread_id, message_id, text)
