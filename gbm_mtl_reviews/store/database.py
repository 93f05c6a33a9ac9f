"""The project's SQLite file: its schema, its version and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from modeling_gbm_mtl.model.errors import UsageError

SCHEMA_VERSION = 1
_APPLICATION_ID = b"GBMr"
_PATIENCE_SECONDS = 60

# Columns of JSON are marked. The model's findings and a person's corrections never share a table.
_SCHEMA = """
CREATE TABLE origins (id INTEGER PRIMARY KEY, origin TEXT NOT NULL /* JSON */);
CREATE TABLE state (
    origin INTEGER REFERENCES origins,  -- Whose findings count.
    revision INTEGER NOT NULL           -- Rises with each step, undo and redo.
);
CREATE TABLE notes (source TEXT NOT NULL, text TEXT NOT NULL, is_omission INTEGER NOT NULL, UNIQUE (source, text));
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    row INTEGER NOT NULL,
    text TEXT NOT NULL,
    text_pair TEXT,
    fields TEXT NOT NULL,   -- JSON
    skipped TEXT NOT NULL,  -- JSON
    cells TEXT NOT NULL,    -- JSON
    given TEXT NOT NULL,    -- JSON: spans that the model is asked about.
    identity BLOB NOT NULL, -- The same for the same row in a later export.
    left_out TEXT,          -- Why no report counts it, whatever the model.
    repeats INTEGER REFERENCES reviews,
    lot INTEGER NOT NULL DEFAULT (random())  -- The random sample takes the reviews in this order.
);
CREATE INDEX draw ON reviews (lot);
CREATE TABLE findings (
    origin INTEGER NOT NULL REFERENCES origins,
    review INTEGER NOT NULL REFERENCES reviews,
    marks TEXT NOT NULL,      -- JSON
    sentences TEXT NOT NULL,  -- JSON
    unknown_language TEXT,
    PRIMARY KEY (origin, review)
);
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    is_undone INTEGER NOT NULL DEFAULT 0,
    shaping TEXT  -- JSON: what it changed in problems and topics.
);
CREATE TABLE corrections (
    review INTEGER NOT NULL REFERENCES reviews,
    step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    marks TEXT NOT NULL,          -- JSON: each task that it names stands in place of the model's.
    is_checked INTEGER NOT NULL,  -- A person read the whole review.
    is_sampled INTEGER NOT NULL,  -- And did so because the random sample drew it.
    PRIMARY KEY (review, step)
);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL /* JSON */);
CREATE TABLE placements (  -- Where the grouping put each statement, whichever model found it.
    review INTEGER NOT NULL REFERENCES reviews,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    label TEXT NOT NULL,
    own_topic TEXT NOT NULL,  -- The one that it came with, or empty.
    in_group INTEGER NOT NULL,
    in_topic INTEGER NOT NULL,
    fit REAL NOT NULL,
    quoted INTEGER NOT NULL,  -- Its rank among its group's quotations, or 0.
    vector BLOB NOT NULL,     -- float16
    UNIQUE (review, start, stop, label, own_topic)
);
CREATE VIEW standing_corrections AS
    SELECT * FROM corrections AS own WHERE step = (
        SELECT max(step) FROM corrections JOIN steps ON steps.id = step WHERE review = own.review AND NOT is_undone
    );
INSERT INTO state VALUES (NULL, 0);
"""


def is_project(path: Path | None) -> bool:
    """By its content, whatever its name."""
    if path is None or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        header = file.read(72)
        return header.startswith(b"SQLite format 3\0") and header[68:] == _APPLICATION_ID
    return False


def create(path: Path) -> None:
    versions = f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}; PRAGMA user_version = {SCHEMA_VERSION};"
    database = sqlite3.connect(":memory:")
    database.executescript(versions + _SCHEMA)
    path.write_bytes(database.serialize())
    database.close()


class Database:
    """For one thread. SQLite's default journal is kept, so that a project at rest is one file."""

    def __init__(self, path: Path) -> None:
        if not is_project(path):
            raise UsageError(f"{path} is no gbm-mtl project. Make one: gbm-mtl predict INPUT --output F.sqlite.")
        self.path = path
        with self._worded():
            self._connection = sqlite3.connect(path, timeout=_PATIENCE_SECONDS, isolation_level=None)
        self._connection.row_factory = sqlite3.Row
        # What is deleted is overwritten, and no text goes to the system's temporary folder.
        for setting in ("foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY"):
            self.run(f"PRAGMA {setting}")
        if (found := self.value("PRAGMA user_version")) > SCHEMA_VERSION:
            self.close()
            raise UsageError(f"{path} has schema version {found}. Upgrade gbm-mtl to open it.")

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        """All rows at once, so that a slow reader never holds up a writer."""
        with self._worded():
            return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: Any) -> Any:
        rows = self.run(sql, *parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    @contextmanager
    def _worded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise UsageError(
                f"{self.path}: {error}. What was saved before is kept. Check that the disk has room, that you may "
                "write to that folder, and that no other program is writing to the file."
            ) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:  # Its subclasses are mistakes of the caller.
                raise
            raise UsageError(f"{self.path} is damaged ({error}). Restore it from a copy.") from error
