"""The full-text index of what users said and what agents finally answered.

FTS5's trigram tokenizer finds any substring of three characters or more. Each pair of characters
is indexed too, padded to three. The index has no positions, so every hit is checked; to keep
those few for a phrase of common words, every third character is indexed as well.
"""

import contextlib
import operator
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from linkcode_tui.model.conversation.search import LONGEST_QUERY, SHORTEST_QUERY, Hit, fold, hit_in
from linkcode_tui.store.failures import using
from linkcode_tui.store.schema import connect

# A long text is indexed in pieces, since one write of it all would hold the host up.
PIECE_CHARACTERS = 32_000
# Each piece runs on into the next by more than a query can be long, even with its accents.
_OVERLAP = 4 * LONGEST_QUERY

Said = tuple[str, float, str]
"""A thread's id, an item's position and its text. Later pieces add a fraction to the position."""

_PAD = "\1"
_TEXT = "coalesce(json_extract(items.data, '$.text'), '')"
_ALL_TEXT = f"{_TEXT} || ' ' || coalesce(json_extract(items.data, '$.output'), '')"


def _strands(folded: str) -> list[str]:
    return [folded, folded[::3], folded[1::3], folded[2::3]]


def _shaped(folded: str) -> str:
    pairs = dict.fromkeys(map(operator.add, folded, folded[1:]))
    return _PAD.join([*_strands(folded), *pairs]) + _PAD


def pieces_of(thread_id: str, position: float, text: str) -> list[Said]:
    starts = range(0, max(1, len(text) - _OVERLAP), PIECE_CHARACTERS)
    return [
        (thread_id, position + number / 4096, text[start : start + PIECE_CHARACTERS + _OVERLAP])
        for number, start in enumerate(starts)
    ]


def add_to_index(connection: sqlite3.Connection, messages: Iterable[Said]) -> None:
    for thread_id, position, text in messages:
        folded = fold(text)
        row = thread_id, position, folded
        added = connection.execute("INSERT OR IGNORE INTO said VALUES (NULL, ?, ?, ?)", row)
        if added.rowcount:
            entry = added.lastrowid, _shaped(folded)
            connection.execute("INSERT INTO said_index (rowid, text) VALUES (?, ?)", entry)


def some_indexed(
    connection: sqlite3.Connection, thread_id: str, after: float = -1
) -> list[tuple[int, float, str]]:
    """About one piece's worth of a thread's texts, each with its row's id and its position."""
    query = "SELECT id, position, folded FROM said WHERE thread_id = ? AND position > ?"
    rows, room = [], PIECE_CHARACTERS
    with contextlib.closing(
        connection.execute(f"{query} ORDER BY position", [thread_id, after])
    ) as found:
        for row in found:
            rows.append(row)
            if (room := room - len(row[2]) - _OVERLAP // 8) <= 0:
                break
    return rows


def drop_some_from_index(connection: sqlite3.Connection, thread_id: str) -> bool:
    """Returns whether there were any."""
    rows = some_indexed(connection, thread_id)
    connection.executemany(
        "INSERT INTO said_index (said_index, rowid, text) VALUES ('delete', ?, ?)",
        ((row_id, _shaped(folded)) for row_id, _, folded in rows),
    )
    connection.executemany("DELETE FROM said WHERE id = ?", ([row_id] for row_id, _, _ in rows))
    return bool(rows)


@contextlib.contextmanager
def _reading(database: Path) -> Iterator[sqlite3.Connection]:
    """A connection of its own, so that a search runs beside the manager."""
    with using(database), contextlib.closing(connect(database)) as connection:
        yield connection


def search_messages(database: Path, query: str, limit: int) -> list[Hit]:
    """Newest first. Blocks."""
    query = query.strip()[:LONGEST_QUERY]
    if len(folded := fold(query)) < SHORTEST_QUERY:
        return []
    # From nine characters on, the sparse strands cover the query, and their grams are rarer.
    strands = _strands(folded)[len(folded) >= 9 :]
    grams = {it[at : at + 3] for it in strands for at in range(len(it) - 2)} or {folded + _PAD}
    expression = " ".join('"' + gram.replace('"', '""') + '"' for gram in grams)
    with _reading(database) as connection:
        rows = connection.execute(
            f"SELECT said.thread_id, items.position, {_TEXT}"
            " FROM said_index CROSS JOIN said ON said.id = said_index.rowid CROSS JOIN items"
            " ON items.thread_id = said.thread_id AND items.position = cast(said.position AS int)"
            " WHERE said_index MATCH ? AND instr(said.folded, ?) AND json_valid(items.data)"
            " ORDER BY said_index.rowid DESC",
            (expression, folded),
        )
        hits: dict[tuple[str, int], Hit] = {}
        for thread, at, text in rows:
            if (thread, at) not in hits and (hit := hit_in(thread, at, query, text)):
                hits[thread, at] = hit
                if len(hits) == limit:
                    break
        return list(hits.values())


def find_in_thread(database: Path, thread_id: str, query: str, limit: int) -> list[Hit]:
    """In every kind of item, newest first. Blocks."""
    hits: list[Hit] = []
    with _reading(database) as connection:
        statement = (
            f"SELECT position, {_ALL_TEXT} FROM items WHERE thread_id = ? AND json_valid(data)"
            " ORDER BY position DESC"
        )
        for position, text in connection.execute(statement, [thread_id]):
            if hit := hit_in(thread_id, position, query[:LONGEST_QUERY], text):
                hits.append(hit)
                if len(hits) == limit:
                    break
    return hits
