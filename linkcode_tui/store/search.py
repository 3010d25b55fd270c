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

_PAD = "\1"
_TEXT = "coalesce(json_extract(items.data, '$.text'), '')"
_ALL_TEXT = f"{_TEXT} || ' ' || coalesce(json_extract(items.data, '$.output'), '')"


def _strands(folded: str) -> list[str]:
    return [folded, folded[::3], folded[1::3], folded[2::3]]


def _shaped(folded: str) -> str:
    pairs = dict.fromkeys(map(operator.add, folded, folded[1:]))
    return _PAD.join([*_strands(folded), *pairs]) + _PAD


def add_to_index(connection: sqlite3.Connection, messages: Iterable[tuple[str, int, str]]) -> None:
    for thread_id, position, text in messages:
        row = thread_id, position, folded = thread_id, position, fold(text)
        added = connection.execute("INSERT OR IGNORE INTO said VALUES (NULL, ?, ?, ?)", row)
        if added.rowcount:
            entry = added.lastrowid, _shaped(folded)
            connection.execute("INSERT INTO said_index (rowid, text) VALUES (?, ?)", entry)


def indexed(connection: sqlite3.Connection, thread_id: str) -> list[tuple[int, int, str]]:
    """Each of a thread's indexed messages: its id in the index, its position and its text."""
    query = "SELECT id, position, folded FROM said WHERE thread_id = ?"
    return connection.execute(query, [thread_id]).fetchall()


def drop_from_index(connection: sqlite3.Connection, thread_id: str, start: int = 0) -> None:
    messages = indexed(connection, thread_id)
    connection.executemany(
        "INSERT INTO said_index (said_index, rowid, text) VALUES ('delete', ?, ?)",
        ((row_id, _shaped(folded)) for row_id, at, folded in messages if at >= start),
    )
    connection.execute("DELETE FROM said WHERE thread_id = ? AND position >= ?", [thread_id, start])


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
            f"SELECT said.thread_id, said.position, {_TEXT}"
            " FROM said_index CROSS JOIN said ON said.id = said_index.rowid CROSS JOIN items"
            " ON items.thread_id = said.thread_id AND items.position = said.position"
            " WHERE said_index MATCH ? AND instr(said.folded, ?) AND json_valid(items.data)"
            " ORDER BY said_index.rowid DESC LIMIT ?",
            (expression, folded, limit),
        )
        return [hit for thread, at, text in rows if (hit := hit_in(thread, at, query, text))]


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
