"""Opening `linkcode.db` and bringing it up to date."""

import contextlib
import errno
import functools
import os
import sqlite3
from collections.abc import Callable
from pathlib import Path

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store.failures import Damaged, using
from linkcode_tui.store.thread_migration import split_threads

# Never edit a released entry; add one. `user_version` counts those applied.
MIGRATIONS: tuple[str | Callable[[sqlite3.Connection], None], ...] = (
    """
    CREATE TABLE workspaces (directory TEXT PRIMARY KEY, data TEXT NOT NULL);
    CREATE TABLE threads (
        id TEXT PRIMARY KEY, closed INTEGER NOT NULL DEFAULT 0, data TEXT NOT NULL
    );
    CREATE TABLE items (
        id INTEGER PRIMARY KEY,
        thread_id TEXT NOT NULL,
        position INTEGER NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL,
        UNIQUE (thread_id, position)
    );
    CREATE INDEX prompts ON items (id) WHERE kind = 'user';
    CREATE INDEX todos ON items (thread_id, position) WHERE kind = 'todos';
    CREATE TABLE tasks (
        thread_id TEXT NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (thread_id, id)
    );
    CREATE TABLE steps (
        thread_id TEXT NOT NULL,
        number INTEGER NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (thread_id, number)
    );
    CREATE TABLE said (
        id INTEGER PRIMARY KEY,
        thread_id TEXT NOT NULL,
        position INTEGER NOT NULL,
        folded TEXT NOT NULL,
        UNIQUE (thread_id, position)
    );
    CREATE VIRTUAL TABLE said_index USING fts5(
        text, content = '', detail = none, columnsize = 0, tokenize = 'trigram case_sensitive 1'
    );
    CREATE TABLE rules (
        id TEXT PRIMARY KEY, directory TEXT NOT NULL, thread_id TEXT, data TEXT NOT NULL
    );
    CREATE TABLE notes (
        topic TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (topic, key)
    );
    """,
    # Checkpoints leave the user's repository. That needs git, so the host does it from this copy.
    """
    CREATE TABLE old_steps AS SELECT * FROM steps;
    CREATE INDEX old_steps_by_thread ON old_steps (thread_id);
    """,
    split_threads,
)


def open_database(path: Path) -> sqlite3.Connection:
    """A file that cannot be used is reported and left exactly as it is."""
    with using(path), contextlib.ExitStack() as on_failure:
        if not path.exists():
            path.touch(mode=0o600)
        # SQLite would open it to read, and leave side files that stay read-only when it is not.
        if not os.access(path, os.R_OK | os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        connection = connect(path)
        on_failure.callback(connection.close)
        version = _version_of(connection, path)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        for number, migration in enumerate(MIGRATIONS[version:], start=version + 1):
            with connection:
                connection.executescript(
                    f"BEGIN; {migration if isinstance(migration, str) else ''}"
                )
                if callable(migration):
                    migration(connection)
                connection.execute(f"PRAGMA user_version = {number}")
        on_failure.pop_all()
    return connection


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path)
    # By default one damaged byte would fail the whole query.
    connection.text_factory = functools.partial(str, errors="replace")
    return connection


def find_damage(path: Path) -> str | None:
    """Reads every page, which is too slow for each start. Blocks."""
    try:
        with using(path), contextlib.closing(connect(path)) as connection:
            [verdict] = connection.execute("PRAGMA quick_check(1)").fetchone()
    except LinkCodeError as error:
        return str(error)
    return None if verdict == "ok" else str(Damaged(f"{path} is damaged."))


def _version_of(connection: sqlite3.Connection, path: Path) -> int:
    [version] = connection.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise LinkCodeError(f"{path} was written by a newer LinkCode.", "Upgrade LinkCode.")
    [tables] = connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
    if version < 0 or bool(version) != bool(tables):
        raise Damaged(f"{path} is damaged, or is not LinkCode's.")
    return int(version)
