"""Keeping each thread's unsent text with its host, and alike in every window."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from linkcode_tui.client.mirror import Mirror, ThreadRef
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.text import joined_lines
from linkcode_tui.ui.state.feedback import Feedback
from linkcode_tui.ui.widgets.composer import Composer

SAVE_DELAY = 0.1
# What a host has stored while a save is unconfirmed. No draft equals it.
_IN_DOUBT = "\0"


@dataclass
class _Draft:
    """One thread's unsent text, here and on its host."""

    mirror: Mirror
    key: str
    text: str = ""
    stored: str | None = None
    """What the host has; None until it is fetched."""


class Drafts:
    """A draft is unsent text. This swaps drafts in and out of the composer, and saves them."""

    def __init__(self, composer: Composer, feedback: Feedback) -> None:
        self._composer = composer
        self._feedback = feedback
        self._open: ThreadRef | None = None
        self._composer.on_draft_change = self._edited
        self._drafts: dict[tuple[Mirror, str], _Draft] = {}
        self._shown: _Draft | None = None
        self._saving: asyncio.Task[None] | None = None

    @property
    def is_loaded(self) -> bool:
        return self._shown is not None and self._shown.stored is not None

    def switch_to(self, ref: ThreadRef, *, keep_text: bool) -> Awaitable[None]:
        """The result loads the stored text. What is typed before that is added to it."""
        self._open = ref
        carried = self._composer.draft if keep_text or self._shown is None else ""
        if self._shown:
            self._shown.text = "" if keep_text else self._composer.draft
        self._shown = draft = self._draft_of(ref)
        draft.text = joined_lines(draft.text, carried)
        if draft.text != self._composer.text or not carried:
            self._composer.reset(draft.text)
        self._save_soon()
        return self._load(draft)

    def change(self, ref: ThreadRef, change: Callable[[str], str]) -> None:
        """Rewrite a thread's draft, whether or not it is the one in the composer."""
        draft = self._draft_of(ref)
        self._change(draft, change)
        self._feedback.start(self._load(draft), quietly=True)

    def mirror_updated(self, mirror: Mirror, changes: Changes | None) -> None:
        current = self._open
        if changes is None or current is None or (shown := self._shown) is None:
            return
        if (
            current.mirror is mirror and current.thread.draft_key != shown.key
        ):  # The new task has begun.
            self._shown = self._draft_of(current)
            self._shown.stored, shown.text = "", ""
            self._edited()
        for key, text in changes.drafts.items():  # These were written in another window.
            if (draft := self._drafts.get((mirror, key))) and draft.stored == self._text_of(draft):
                draft.stored = text
                self._change(draft, lambda _: text)  # noqa: B023
        if changes.sequence == 0:
            self._feedback.start(self._load(shown), quietly=True)

    async def save(self) -> None:
        async def save(draft: _Draft) -> None:
            text = self._text_of(draft)
            if draft.stored not in (None, text):
                draft.stored = _IN_DOUBT
                with contextlib.suppress(LinkCodeError):  # The next change tries again.
                    await draft.mirror.environment.save_draft_text(draft.key, text)
                    draft.stored = text

        await asyncio.gather(*map(save, list(self._drafts.values())))

    def _draft_of(self, ref: ThreadRef) -> _Draft:
        place = ref.mirror, ref.thread.draft_key
        return self._drafts.setdefault(place, _Draft(*place))

    def _text_of(self, draft: _Draft) -> str:
        return self._composer.draft if draft is self._shown and self._is_on_screen else draft.text

    @property
    def _is_on_screen(self) -> bool:
        return self._composer.is_running

    def _change(self, draft: _Draft, change: Callable[[str], str]) -> None:
        before = self._text_of(draft)
        draft.text = change(before)
        if draft is self._shown and draft.text != before and self._is_on_screen:
            self._composer.replace_draft(draft.text)

    async def _load(self, draft: _Draft) -> None:
        with contextlib.suppress(Disconnected):
            if draft.stored is None:
                stored = await draft.mirror.environment.draft_text(draft.key)
                if draft.stored is None:
                    self._change(draft, lambda typed: joined_lines(stored, typed))
                    draft.stored = stored
            self._save_soon()

    def _edited(self) -> None:
        if self._shown:
            self._shown.text = self._composer.draft
            self._save_soon()

    def _save_soon(self) -> None:
        async def save() -> None:
            await asyncio.sleep(SAVE_DELAY)
            self._saving = None
            await self.save()

        self._saving = self._saving or self._feedback.start(save())
