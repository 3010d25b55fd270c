"""Opening `linkcode.db` and bringing it up to date."""

import sqlite3
from pathlib import Path

from linkcode_tui.model.errors import LinkCodeError

# Never edit a released entry; add one. `user_version` counts those applied.
MIGRATIONS = (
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
)


def open_database(path: Path) -> sqlite3.Connection:
    """A file that cannot be used is reported and left exactly as it is."""
    try:
        if not path.exists():
            path.touch(mode=0o600)
        connection = sqlite3.connect(path)
        [version] = connection.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            connection.close()
            raise LinkCodeError(f"{path} was written by a newer LinkCode.", "Upgrade LinkCode.")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
            connection.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
    except (sqlite3.Error, OSError) as error:
        raise unusable(path, error) from error
    return connection


def unusable(path: Path, error: Exception) -> LinkCodeError:
    return LinkCodeError(
        f"Cannot use {path}: {error}.",
        "Check its permissions and the free disk space; if it is damaged, move it aside.",
    )
