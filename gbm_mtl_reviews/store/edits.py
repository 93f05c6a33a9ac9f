"""What a person changes in a project, in steps that can be undone."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from modeling_gbm_mtl.model.errors import UsageError

from .columns import Marks, dumped, dumped_marks, loaded_marks, storable
from .database import Database


class Conflict(UsageError):
    """The project was edited elsewhere, since the revision that a change was made on."""


class Step:
    """Changes that are saved, and undone, together."""

    def __init__(self, database: Database, number: int) -> None:
        self._database, self._number = database, number

    def correct(self, review: int, marks: Marks) -> None:
        """The marks of each task named stand in place of any model's. That does not make the review checked."""
        self._save(review, marks, is_check=False, is_sampled=False)

    def check(self, review: int, marks: Marks | None = None, *, is_sampled: bool = False) -> None:
        """A person read the whole review, and vouches for these marks: by default, for all that it shows.

        Only the tasks that a person vouched for or corrected are learnt from it.
        """
        if marks is None:
            found = "SELECT marks FROM findings JOIN state USING (origin) WHERE review = ?"
            corrected = "SELECT marks FROM standing_corrections WHERE review = ?"
            model, person = (loaded_marks(self._database.value(sql, review)) for sql in (found, corrected))
            marks = model | person
        self._save(review, marks, is_check=True, is_sampled=is_sampled)

    def shape(self, changes: Mapping[str, Any]) -> None:
        """What this step changes in the problems and topics, as plain data."""
        self._database.run("UPDATE steps SET shaping = ? WHERE id = ?", dumped(changes), self._number)

    def _save(self, review: int, marks: Marks, *, is_check: bool, is_sampled: bool) -> None:
        text = self._database.value("SELECT text FROM reviews WHERE id = ?", review)
        if text is None:
            raise UsageError(f"{self._database.path} has no review {review}.")
        for span in (span for own in marks.values() for mark in own for span in (mark.span, mark.target) if span):
            if not 0 <= span[0] < span[1] <= len(text):
                raise UsageError(f"{list(span)} does not lie within the {len(text)} characters of review {review}.")
        for before in self._database.run("SELECT * FROM standing_corrections WHERE review = ?", review):
            marks = {**loaded_marks(before["marks"]), **marks}
            is_check, is_sampled = is_check or before["is_checked"], is_sampled or before["is_sampled"]
        values = (review, self._number, dumped_marks(marks), is_check, is_sampled)
        self._database.run("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?, ?)", *values)


class History:
    """`after` is the revision that the person was looking at. With it, one tab cannot undo another's work unseen."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def revision(self) -> int:
        return self._database.value("SELECT revision FROM state")

    def names(self) -> list[str]:
        """Of the steps that stand, oldest first."""
        return [name for (name,) in self._database.run("SELECT name FROM steps WHERE NOT is_undone ORDER BY id")]

    def undone(self) -> list[str]:
        """The names of the steps that can be redone, the next one first."""
        return [name for (name,) in self._database.run("SELECT name FROM steps WHERE is_undone ORDER BY id")]

    def shapings(self) -> list[Any]:
        """Of the steps that stand, oldest first."""
        rows = self._database.run("SELECT shaping FROM steps WHERE shaping NOTNULL AND NOT is_undone ORDER BY id")
        return [json.loads(shaping) for (shaping,) in rows]

    def corrected(self) -> dict[int, int]:
        """The step that each corrected review's marks are from."""
        rows = self._database.run("SELECT review, step FROM standing_corrections")
        return {row["review"]: row["step"] for row in rows}

    @contextmanager
    def step(self, name: str, *, after: int | None = None) -> Iterator[Step]:
        """All of it is saved, or none. What was undone before it can no longer be redone."""
        with self._revised(after):
            self._database.run("DELETE FROM steps WHERE is_undone")
            number = self._database.value("INSERT INTO steps (name) VALUES (?) RETURNING id", storable(name))
            yield Step(self._database, number)

    def undo(self, *, after: int | None = None) -> str | None:
        """Returns the step's name, or None if there is no step."""
        return self._toggle("SELECT max(id) FROM steps WHERE NOT is_undone", after)

    def redo(self, *, after: int | None = None) -> str | None:
        return self._toggle("SELECT min(id) FROM steps WHERE is_undone", after)

    def _toggle(self, which: str, after: int | None) -> str | None:
        with self._revised(after):
            return self._database.value(
                f"UPDATE steps SET is_undone = NOT is_undone WHERE id = ({which}) RETURNING name"
            )

    @contextmanager
    def _revised(self, after: int | None) -> Iterator[None]:
        with self._database.transaction():
            if after not in (None, self.revision):
                raise Conflict("The project was changed in another window. Load it again, and repeat your change.")
            self._database.run("UPDATE state SET revision = revision + 1")
            yield
