"""Rewinding a thread and undoing that, with what each does to the thread's unsent text.

1. Get `environment.preview_rewind` for one of `environment.turns`, and show it.
2. Let the user choose among `ways_to_rewind(preview)`. If the way restores files and
   `preview.unsure` has any, ask about those too, and on a yes use `way.with_unsure()`.
3. Call `rewind`. `left_alone` counts the files that it did not restore.

A message that leaves the conversation goes back to the unsent text, and `undo_rewind` takes it out
again. Both change the text that the host stores. A window, whose composer may be ahead of that,
passes `edit_text`, which is given a function from the present text to the new one.
"""

from collections.abc import Callable
from typing import NamedTuple

from linkcode_tui.client.environment import Environment
from linkcode_tui.model.files.rewinding import BeforeRewind, Files, RewindPreview
from linkcode_tui.model.text import joined_lines
from linkcode_tui.model.thread.summary import Thread

Edit = Callable[[str], str]
EditsText = Callable[[Edit], None]


class Way(NamedTuple):
    """What a rewind takes back."""

    files: Files
    conversation: bool

    def with_unsure(self) -> "Way":
        return self if self.files == "none" else Way("all", self.conversation)


BOTH = Way("own", conversation=True)
ONLY_CONVERSATION = Way("none", conversation=True)
ONLY_FILES = Way("own", conversation=False)


def ways_to_rewind(preview: RewindPreview) -> list[Way]:
    """Those that are possible and would change something, the most complete first."""
    has_files = bool(preview.files or preview.unsure)
    if preview.no_conversation:
        return [ONLY_FILES] if has_files else []
    return [BOTH, ONLY_CONVERSATION, ONLY_FILES] if has_files else [ONLY_CONVERSATION]


def narrowed(preview: RewindPreview, way: Way) -> RewindPreview:
    """The part of a preview that this way carries out. Its `unsure` and `kept` files stay."""
    if way.files == "none":
        preview = preview.but(files=(), unsure=(), kept={})
    elif way.files == "all":
        preview = preview.but(files=preview.files + preview.unsure, unsure=())
    return preview if way.conversation else preview.but(items=0)


def left_alone(preview: RewindPreview, way: Way) -> int:
    done = narrowed(preview, way)
    return len(done.kept) + len(done.unsure)


async def rewind(
    environment: Environment,
    thread_id: str,
    index: int,
    preview: RewindPreview,
    way: Way,
    edit_text: EditsText | None = None,
) -> None:
    """Go back to before the message at `index`. Refused if the preview no longer holds."""

    def put_back(typed: str) -> str:
        return joined_lines(preview.prompt, typed)

    await environment.rewind(thread_id, index, way.files, way.conversation, preview.token)
    if way.conversation:
        await _edit(environment, thread_id, put_back, edit_text)


async def undo_rewind(
    environment: Environment, thread: Thread, edit_text: EditsText | None = None
) -> dict[str, str]:
    """Return the files that had to stay as they are, and why."""
    rewinds = thread.rewinds
    kept = await environment.undo_rewind(thread.id)
    if rewinds and rewinds[-1].fields != BeforeRewind():  # The conversation was rewound too.
        start = rewinds[-1].start
        if message := (await environment.items(thread.id, start, start + 1)).get(start):
            prompt = message.text
            await _edit(environment, thread.id, lambda typed: _without(prompt, typed), edit_text)
    return kept


def _without(prompt: str, typed: str) -> str:
    """A prompt that the user has reworded stays, and so does whatever else they wrote."""
    return "" if typed == prompt else typed.removeprefix(f"{prompt}\n")


async def _edit(
    environment: Environment, thread_id: str, edit: Edit, edit_text: EditsText | None
) -> None:
    if edit_text:
        edit_text(edit)
    else:
        await environment.save_draft_text(thread_id, edit(await environment.draft_text(thread_id)))
