"""Queries on `linkcode.db`. Only the host opens it."""

import contextlib
import json
import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from linkcode_tui.model.approvals.rules import Rule
from linkcode_tui.model.conversation.items import Item, Todo, TodoList
from linkcode_tui.model.conversation.tasks import Task
from linkcode_tui.model.files.checkpoints import Step
from linkcode_tui.model.thread.record import ThreadRecord
from linkcode_tui.model.thread.summary import Thread, Workspace
from linkcode_tui.store.failures import Damaged, unusable
from linkcode_tui.store.rows import item_from, readable, stand_in_for
from linkcode_tui.store.schema import open_database
from linkcode_tui.store.search import Said, add_to_index, drop_some_from_index, some_indexed

Topic = Literal[
    "draft",
    "unindexed",
    "trust",
    "pick",
    "catalog",
    "viewed",
    "commands",
    "announced",
    "worktree",
    "changed",
    "unwanted",
    "copying",
]

# A task's conversation is stored under THREAD/TASK, and 0 is the character after the slash.
_OF_THREAD_OR_ITS_TASKS = "thread_id = :id OR thread_id BETWEEN :id || '/' AND :id || '0'"
_HAS_TEXT = "json_valid(data) AND json_type(data, '$.text') = 'text'"
_SAVE_THREAD = "INSERT OR REPLACE INTO threads (id, data) VALUES (?, ?)"


_RECORD = TypeAdapter(ThreadRecord)
# What one short write moves or deletes.
_SLICE_ITEMS, _SLICE_BYTES = 500, 1 << 20


def _row_of(record: ThreadRecord) -> tuple[str, str]:
    return record.id, _RECORD.dump_json(record, exclude_defaults=True).decode()


def _some_items(connection: sqlite3.Connection, conversation: str, after: int = -1) -> list[int]:
    """The positions of the next few."""
    query = (
        "SELECT position, length(CAST(data AS BLOB)) FROM items"
        " WHERE thread_id = ? AND position > ? ORDER BY position LIMIT ?"
    )
    positions, room = [], _SLICE_BYTES
    with contextlib.closing(connection.execute(query, [conversation, after, _SLICE_ITEMS])) as rows:
        for position, size in rows:
            positions.append(position)
            if (room := room - size) <= 0:
                break
    return positions


class Database:
    """The host's one connection. Each method is a transaction."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection = open_database(path)
        self._unreadable_threads: set[str] = set()
        self.damage: Damaged | None = None
        """Once a damaged page has been met, nothing more is written."""

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._connection:
                yield self._connection
        except sqlite3.Error as error:
            if isinstance(failure := unusable(self.path, error), Damaged):
                self.damage = failure
                self._connection.execute("PRAGMA query_only = ON")
            raise self.damage or failure from error

    @contextmanager
    def _syncing(self, is_wanted: bool) -> Iterator[None]:
        if is_wanted:
            self._run("PRAGMA synchronous = FULL")
        try:
            yield
        finally:
            if is_wanted:
                self._run("PRAGMA synchronous = NORMAL")

    def _run(self, statement: str, *values: object) -> list[str]:
        """The first column of each row, if the statement gives any."""
        with self._transaction() as connection:
            return [row[0] for row in connection.execute(statement, values)]

    def threads(self, *, closed: bool = False) -> list[ThreadRecord]:
        with self._transaction() as connection:
            rows = connection.execute("SELECT id, data FROM threads WHERE closed = ?", [closed])
            return [self._thread_from(*row) for row in rows]

    def _thread_from(self, thread_id: str, row: str) -> ThreadRecord:
        try:
            return _RECORD.validate_json(row)
        except ValidationError:
            self._unreadable_threads.add(thread_id)
            return stand_in_for(str(thread_id), self.path)

    def save(
        self,
        threads: Iterable[ThreadRecord],
        items: Mapping[tuple[str, int], Item],
        tasks: Iterable[tuple[str, Task]] = (),
        searchable: Iterable[Said] = (),
        *,
        unindexed: Mapping[str, int] | None = None,
        durably: bool = False,
    ) -> None:
        """`durably` waits for the disk, so that this and all before it outlast a power cut.

        `unindexed` says from which item on each thread has yet to enter the search index.
        """
        threads = (thread for thread in threads if thread.id not in self._unreadable_threads)
        with self._syncing(durably), self._transaction() as connection:
            connection.executemany(_SAVE_THREAD, map(_row_of, threads))
            connection.executemany(
                "INSERT INTO items (thread_id, position, kind, data) VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET kind = excluded.kind, data = excluded.data",
                ((*place, item.kind, item.model_dump_json()) for place, item in items.items()),
            )
            connection.executemany(
                "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?)",
                ((thread_id, task.id, task.model_dump_json()) for thread_id, task in tasks),
            )
            add_to_index(connection, searchable)
            if unindexed is not None:
                note = "INSERT OR REPLACE INTO notes VALUES ('unindexed', '', ?)"
                connection.execute(note, [json.dumps(unindexed)])

    def unindexed(self) -> dict[str, int]:
        return dict(json.loads(self.note("unindexed", "") or "{}"))

    def close_thread(self, thread_id: str) -> None:
        """Its row stays, to say where the agent keeps its history. `purging` deletes the rest."""
        with self._transaction() as connection:
            for statement in (
                "UPDATE threads SET closed = 1 WHERE id = :id",
                "INSERT OR IGNORE INTO notes VALUES ('unwanted', :id, :id)",
                "DELETE FROM steps WHERE thread_id = :id",
                "DELETE FROM old_steps WHERE thread_id = :id",
                "DELETE FROM rules WHERE thread_id = :id",
                "DELETE FROM notes WHERE topic IN ('draft', 'changed') "
                " AND key IN (:id, :id || '/comments')",
            ):
                connection.execute(statement, {"id": thread_id})

    def forget_unfinished_forks(self) -> None:
        """Those that a killed host was copying. Call it only while none is being made."""
        for fork_id in self.notes("copying"):
            if not self._run("SELECT id FROM threads WHERE id = ?", fork_id):
                self.save_note("unwanted", fork_id, fork_id)
            self.save_note("copying", fork_id, "")

    def purging(self) -> Iterator[None]:
        """Deletes the messages that nobody wants any more. It yields after each short write."""
        for thread_id in self.notes("unwanted"):
            while True:
                with self._transaction() as connection:
                    if not drop_some_from_index(connection, thread_id):
                        break
                yield
            delete = "DELETE FROM items WHERE thread_id = ? AND position <= ?"
            for conversation in self._conversations_of(thread_id):
                while True:
                    with self._transaction() as connection:
                        if not (positions := _some_items(connection, conversation)):
                            break
                        connection.execute(delete, [conversation, positions[-1]])
                    yield
            self._run("DELETE FROM tasks WHERE thread_id = ?", thread_id)
            self.save_note("unwanted", thread_id, "")

    def copying(self, thread_id: str, new_id: str) -> Iterator[None]:
        """Copies a thread's conversations. It yields after each short write."""
        self.save_note("copying", new_id, new_id)
        self._run(
            "INSERT INTO tasks SELECT ?, id, data FROM tasks WHERE thread_id = ?", new_id, thread_id
        )
        copy = (
            "INSERT INTO items (thread_id, position, kind, data) SELECT ?, position, kind, data"
            " FROM items WHERE thread_id = ? AND position BETWEEN ? AND ?"
        )
        for source in self._conversations_of(thread_id):
            target, positions = new_id + source.removeprefix(thread_id), [-1]
            while True:
                with self._transaction() as connection:
                    if not (positions := _some_items(connection, source, positions[-1])):
                        break
                    connection.execute(copy, [target, source, positions[0], positions[-1]])
                yield
        last = -1.0
        while True:
            with self._transaction() as connection:
                if not (rows := some_indexed(connection, thread_id, last)):
                    return
                add_to_index(connection, ((new_id, at, text) for _, at, text in rows))
            last = rows[-1][1]
            yield

    def _conversations_of(self, thread_id: str) -> list[str]:
        query = f"SELECT DISTINCT thread_id FROM items WHERE {_OF_THREAD_OR_ITS_TASKS}"
        with self._transaction() as connection:
            return [row[0] for row in connection.execute(query, {"id": thread_id})]

    def move_items(self, record: ThreadRecord, source: str, target: str, start: int) -> None:
        """From `start` on, between two of its conversations, with the record of that."""
        values = {"source": source, "target": target, "start": start}
        values |= {"id": record.id, "unwanted": uuid.uuid4().hex}
        with self._transaction() as connection:
            for statement in (
                "DELETE FROM items WHERE thread_id = :target AND position >= :start",
                "UPDATE items SET thread_id = :target"
                " WHERE thread_id = :source AND position >= :start",
                # Leaving the index is slow, so these only lose their thread until `purging`.
                "UPDATE said SET thread_id = :unwanted"
                " WHERE thread_id = :id AND position >= :start",
                "INSERT INTO notes VALUES ('unwanted', :unwanted, :unwanted)",
            ):
                connection.execute(statement, values)
            connection.execute(_SAVE_THREAD, _row_of(record))

    def prompts(self, thread_id: str) -> list[tuple[int, str]]:
        """The user's messages, each with its position."""
        query = (
            "SELECT position, json_extract(data, '$.text') FROM items"
            f" WHERE thread_id = ? AND kind = 'user' AND {_HAS_TEXT} ORDER BY position"
        )
        with self._transaction() as connection:
            return connection.execute(query, [thread_id]).fetchall()

    def steps(self, thread_id: str, latest: int = -1) -> list[Step]:
        """Oldest first: all of them, or only so many of the latest."""
        query = "SELECT data FROM steps WHERE thread_id = ? ORDER BY number DESC LIMIT ?"
        return readable(Step.model_validate_json, self._run(query, thread_id, latest)[::-1])

    def save_step(self, thread_id: str, step: Step) -> None:
        values = thread_id, step.number, step.model_dump_json()
        self._run("INSERT OR REPLACE INTO steps VALUES (?, ?, ?)", *values)

    def threads_with_old_steps(self) -> list[str]:
        """In the order of their latest steps."""
        return self._run("SELECT thread_id FROM old_steps GROUP BY thread_id ORDER BY max(rowid)")

    def old_steps(self, thread_id: str) -> list[str]:
        return self._run(
            "SELECT data FROM old_steps WHERE thread_id = ? ORDER BY number", thread_id
        )

    def forget_old_steps(self, thread_id: str) -> None:
        self._run("DELETE FROM old_steps WHERE thread_id = ?", thread_id)

    def tasks(self, thread_id: str) -> list[Task]:
        rows = self._run("SELECT data FROM tasks WHERE thread_id = ?", thread_id)
        return readable(Task.model_validate_json, rows)

    def item_count(self, thread_id: str) -> int:
        query = "SELECT coalesce(max(position) + 1, 0) FROM items WHERE thread_id = ?"
        return int(self._run(query, thread_id)[0])

    def items(self, thread_id: str, start: int, stop: int) -> list[Item]:
        rows = self._run(
            "SELECT data FROM items WHERE thread_id = ? AND position >= ? AND position < ?"
            " ORDER BY position",
            *(thread_id, start, stop),
        )
        return list(map(item_from, rows))

    def last_todos(self, thread_id: str) -> tuple[Todo, ...]:
        rows = self._run(
            "SELECT data FROM items WHERE thread_id = ? AND kind = 'todos'"
            " ORDER BY position DESC LIMIT 1",
            thread_id,
        )
        return next((todos.entries for todos in readable(TodoList.model_validate_json, rows)), ())

    def recent_prompts(self, limit: int) -> list[str]:
        return self._run(
            "SELECT json_extract(data, '$.text') FROM items WHERE kind = 'user'"
            f" AND NOT instr(thread_id, '/') AND {_HAS_TEXT} ORDER BY id DESC LIMIT ?",
            limit,
        )

    def workspaces(self) -> list[Workspace]:
        rows = self._run("SELECT data FROM workspaces")
        return readable(Workspace.model_validate_json, rows)

    def save_workspace(self, workspace: Workspace) -> None:
        data = workspace.model_dump_json()
        self._run("INSERT OR REPLACE INTO workspaces VALUES (?, ?)", workspace.directory, data)

    def remove_workspace(self, directory: str) -> None:
        self._run("DELETE FROM rules WHERE directory = ? AND thread_id IS NULL", directory)
        self._run("DELETE FROM workspaces WHERE directory = ?", directory)

    def rules(self, thread: Thread) -> list[Rule]:
        """The thread's own always-allow rules, and its workspace's for the same agent."""
        rows = self._run(
            "SELECT data FROM rules WHERE directory = ? AND (thread_id IS NULL OR thread_id = ?)",
            *(thread.workspace, thread.id),
        )
        rules = readable(Rule.model_validate_json, rows)
        return [rule for rule in rules if rule.agent == thread.agent]

    def save_rule(self, rule: Rule) -> None:
        values = rule.id, rule.directory, rule.thread_id, rule.model_dump_json()
        self._run("INSERT OR REPLACE INTO rules VALUES (?, ?, ?, ?)", *values)

    def remove_rule(self, rule_id: str) -> None:
        self._run("DELETE FROM rules WHERE id = ?", rule_id)

    def note(self, topic: Topic, key: str) -> str:
        return "".join(self._run("SELECT value FROM notes WHERE topic = ? AND key = ?", topic, key))

    def notes(self, topic: Topic) -> list[str]:
        return self._run("SELECT value FROM notes WHERE topic = ?", topic)

    def save_note(self, topic: Topic, key: str, value: str) -> None:
        if value:
            self._run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", topic, key, value)
        else:
            self._run("DELETE FROM notes WHERE topic = ? AND key = ?", topic, key)
