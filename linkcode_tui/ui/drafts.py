"""Keeping each thread's unsent text with its host, up to the moment that it is accepted."""

from __future__ import annotations

import asyncio
import contextlib
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from linkcode_tui.model.changes import Changes
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.ui.link import Link, ThreadRef

if TYPE_CHECKING:
    from linkcode_tui.ui.window import Window

SAVE_DELAY = 0.1
LEAVING_SECONDS = 2
# What a host has stored while a save is unconfirmed. No draft equals it.
_IN_DOUBT = "\0"


@dataclass
class _Draft:
    link: Link
    key: str
    text: str = ""
    stored: str | None = None
    """What the host has; None until it is fetched."""
    sending: list[str] = field(default_factory=list)
    in_order: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def to_store(self) -> str:
        return _joined(*self.sending, self.text)


def _joined(*texts: str) -> str:
    return "\n".join(filter(None, texts))


class Drafts:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._composer = window.screen.composer
        self._composer.on_draft_change = self._edited
        self._drafts: dict[tuple[Link, str], _Draft] = {}
        self._shown: _Draft | None = None
        self._saving: asyncio.Task[None] | None = None
        # Messages that a dropped link may or may not have delivered, and their ids.
        self._doubtful: dict[tuple[str, str], str] = {}

    @property
    def sending(self) -> list[str]:
        return self._shown.sending if self._shown else []

    @property
    def is_loaded(self) -> bool:
        return self._shown is not None and self._shown.stored is not None

    def switch_to(self, ref: ThreadRef, *, keep_text: bool) -> Awaitable[None]:
        """The result loads the stored text. What is typed before that is added to it."""
        carried = self._composer.draft if keep_text or self._shown is None else ""
        if self._shown:
            self._shown.text = "" if keep_text else self._composer.draft
        self._shown = draft = self._draft_of(ref)
        if carried:
            draft.text = _joined(draft.text, carried)
        if draft.text != self._composer.text or not carried:
            self._composer.reset(draft.text)
        self._save_soon()
        return self._load(draft)

    async def submit(
        self, ref: ThreadRef, text: str, send: Callable[[str], Awaitable[bool]]
    ) -> None:
        """Unless `send`, given a message id, returns True, the text goes back to the composer."""
        draft = self._draft_of(ref)
        message_id = self._doubtful.pop((ref.id, text), uuid.uuid4().hex)
        draft.sending.append(text)
        self._window.refresh()
        accepted = False
        try:
            async with draft.in_order:
                accepted = await send(message_id)
        except Disconnected:
            self._doubtful[ref.id, text] = message_id
            raise
        finally:
            draft.sending.remove(text)
            if not accepted:
                self._change(self._draft_of(ref), lambda typed: _joined(text, typed))
            self._save_soon()
            self._window.refresh()

    async def sent(self, ref: ThreadRef) -> None:
        """Wait for the messages that are on their way to this thread."""
        async with self._draft_of(ref).in_order:
            pass

    async def all_sent(self) -> None:
        """Give messages a moment to arrive. Those that do not are kept as drafts."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LEAVING_SECONDS):
                for draft in list(self._drafts.values()):
                    async with draft.in_order:
                        pass

    def link_updated(self, link: Link, changes: Changes | None) -> None:
        current = self._window.current
        if changes is None or current is None or (shown := self._shown) is None:
            return
        if current.link is link and current.thread.draft_key != shown.key:  # the task has begun
            self._shown = self._draft_of(current)
            self._shown.stored, shown.text = "", ""
            self._edited()
        if changes.sequence == 0:
            self._withdraw_delivered(link)
            self._window.start(self._load(shown), quietly=True)
            self._save_soon()

    def _withdraw_delivered(self, link: Link) -> None:
        for (thread_id, text), message_id in list(self._doubtful.items()):
            if (thread := link.threads.get(thread_id)) and message_id in thread.accepted_ids:
                del self._doubtful[thread_id, text]
                draft = self._draft_of(ThreadRef(link, thread))
                self._change(draft, lambda typed: typed.removeprefix(text).lstrip("\n"))  # noqa: B023

    async def save_before_leaving(self) -> None:
        self._edited()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._save(), LEAVING_SECONDS)

    def _draft_of(self, ref: ThreadRef) -> _Draft:
        place = ref.link, ref.thread.draft_key
        return self._drafts.setdefault(place, _Draft(*place))

    def _change(self, draft: _Draft, change: Callable[[str], str]) -> None:
        is_shown = draft is self._shown
        before = self._composer.draft if is_shown else draft.text
        draft.text = change(before)
        if is_shown and draft.text != before and self._composer.is_running:
            self._composer.rewrite(draft.text)

    async def _load(self, draft: _Draft) -> None:
        with contextlib.suppress(Disconnected):
            was_stored = draft.stored
            stored = await draft.link.environment.draft_text(draft.key)
            if draft.stored is None:
                self._change(draft, lambda typed: _joined(stored, typed))
                draft.stored = stored
            elif was_stored == draft.stored == draft.to_store != stored:  # edited in another window
                self._change(draft, lambda typed: stored if typed == was_stored else typed)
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
            await self._save()

        self._saving = self._saving or self._window.start(save())

    async def _save(self) -> None:
        async def save(draft: _Draft) -> None:
            text = draft.to_store
            if draft.stored not in (None, text):
                draft.stored = _IN_DOUBT
                with contextlib.suppress(LinkCodeError):  # tried again on the next change
                    await draft.link.environment.save_draft_text(draft.key, text)
                    draft.stored = text

        await asyncio.gather(*map(save, list(self._drafts.values())))
