"""Slow work whose failure may have more to say than a toast can hold."""

import contextlib
from collections.abc import AsyncIterator

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.dialogs.pager import Reading
from linkcode_tui.ui.widgets.transcript.items import verbatim
from linkcode_tui.ui.window import Window


@contextlib.asynccontextmanager
async def showing_failure(window: Window, doing: str) -> AsyncIterator[None]:
    window.say(doing)
    window.show_progress(doing)
    try:
        try:
            yield
        finally:
            window.show_progress("")
    except LinkCodeError as error:
        window.app.clear_notifications()
        await Reading(window, "That failed", verbatim(str(error), at_words=True)).show()
