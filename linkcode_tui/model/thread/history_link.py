"""Where a thread's conversation is in its agent's own history."""

from dataclasses import dataclass, field, replace
from typing import Self

from linkcode_tui.model.base import Value
from linkcode_tui.model.thread.summary import HistoryPlace, LostHistory


class OwnTurns(Value):
    """Where the thread's latest turns began. Its agent's own app may have written during them."""

    history_id: str | None
    started_at: float
    first_item: int


@dataclass(frozen=True)
class HistoryLink:
    id: str | None = None
    """None until the agent has named its history."""
    place: HistoryPlace = field(default_factory=dict)
    forked_from: str | None = None
    """The history that the next start copies, until the copy has an id of its own."""
    forked_at: str | None = None
    """Where that copy ends, in the agent's own terms."""
    imported_from: str | None = None
    is_missing: bool = False
    """The user was told that the agent lost it, so the next start may be fresh."""
    lost: tuple[LostHistory, ...] = ()
    synced_at: float = 0
    """The agent's history holds nothing up to this time that the thread lacks."""
    synced_offset: int = 0
    uncompared: OwnTurns | None = None
    """The exception to that, until the next catch-up."""

    @property
    def source(self) -> str | None:
        """The history that the next start reads."""
        return self.id or self.forked_from

    def pointed_at(
        self,
        history_id: str | None,
        now: float,
        forked_from: str | None = None,
        forked_at: str | None = None,
    ) -> Self:
        """That history holds only what the thread already shows, so there is no catching up."""
        link = replace(self, id=history_id, forked_from=forked_from, forked_at=forked_at)
        return replace(link, is_missing=False, synced_at=now, synced_offset=0)

    def to_be_copied(self, now: float) -> Self:
        return self.pointed_at(None, now, self.source, self.forked_at)

    def found_in(self, place: HistoryPlace) -> Self:
        return replace(self, place=place)

    def marked_missing(self, is_missing: bool) -> Self:
        return replace(self, is_missing=is_missing)

    def set_aside(self, items: int, *, keeps_place: bool) -> Self:
        lost = LostHistory(
            history_id=self.id,
            forked_from=self.forked_from,
            forked_at=self.forked_at,
            place=self.place,
            items=items,
        )
        fresh = replace(self, id=None, forked_from=None, forked_at=None)
        return replace(fresh, lost=(*self.lost, lost), place=self.place if keeps_place else {})

    def back_to(self, lost: LostHistory, place: HistoryPlace, now: float) -> Self:
        found = self.pointed_at(lost.history_id, now, lost.forked_from, lost.forked_at)
        return replace(found, place=place, lost=self.lost[: self.lost.index(lost)])

    def after_own_turn(self, started_at: float, first_item: int, now: float) -> Self:
        own = self.uncompared
        if own is None or own.history_id != self.id:
            own = OwnTurns(history_id=self.id, started_at=started_at, first_item=first_item)
        return replace(self, uncompared=own, synced_at=now)

    def caught_up(self, moment: float, offset: int) -> Self:
        return replace(self, synced_at=moment, synced_offset=offset, uncompared=None)
