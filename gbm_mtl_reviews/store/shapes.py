"""What a project keeps beside its history: its settings, and where the grouping put each statement."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .columns import dumped
from .database import Database

# A review's id, a statement's start, end and label, and the topic that it came with or "".
StatementKey = tuple[int, int, int, str, str]

_KEY = "review, start, stop, label, own_topic"


class Placement(NamedTuple):
    statement: StatementKey
    group: int
    topic: int
    fit: float
    quoted: int


class Shapes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def setting(self, name: str) -> Any:
        """None if it was never saved."""
        return json.loads(self._database.value("SELECT value FROM settings WHERE name = ?", name) or "null")

    def placements(self) -> list[Placement]:
        rows = self._database.run(f"SELECT {_KEY}, in_group, in_topic, fit, quoted FROM placements ORDER BY rowid")
        return [Placement(row[:5], *row[5:]) for row in rows]

    def vectors(self) -> list[bytes]:
        """In the order of the placements."""
        return [vector for (vector,) in self._database.run("SELECT vector FROM placements ORDER BY rowid")]

    def save(self, settings: Mapping[str, Any], placed: Iterable[tuple[Placement, bytes]] = ()) -> None:
        """All of it, or none."""
        with self._database.transaction():
            for name, value in settings.items():
                self._database.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, dumped(value))
            for (statement, *where), vector in placed:
                insert = "INSERT OR REPLACE INTO placements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                self._database.run(insert, *statement, *where, vector)
