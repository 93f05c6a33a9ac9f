"""A stored set of reviews, which knows what made its findings, what is left out, and what a person corrected."""

import json
from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from sqlite3 import Row
from typing import Any, Self

from modeling_gbm_mtl.model.annotations import Example, Mark
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.files import replacing

from ..intake import StatementMaker, example_of, screen
from ..intake.statements import STATEMENTS
from ..reviews import LeftOut, Note, Reason, Review
from . import database
from .columns import dumped, dumped_marks, identity, is_telling, loaded_marks, loaded_review, storable
from .edits import History
from .origin import Origin
from .shapes import Shapes

_PAGE = 2_000
_BY_A_PERSON = TaskConfig(STATEMENTS, "statements")
_REVIEWS = """
    SELECT reviews.*, found.marks AS found, sentences, unknown_language, own.marks AS corrected, is_checked, is_sampled
    FROM reviews
    LEFT JOIN findings AS found ON found.review = id AND origin = (SELECT origin FROM state)
    LEFT JOIN standing_corrections AS own ON own.review = id
"""
_GROWING = ("reviews", "findings", "placements", "settings")  # A row that is replaced gets a higher rowid.
_IS_WAITING = "found.marks IS NULL"
_IS_READ = "(found.marks IS NOT NULL OR is_checked)"
_IS_COUNTED = f"{_IS_READ} AND left_out IS NULL AND unknown_language IS NULL"


@dataclass(frozen=True)
class StoredReview:
    id: int
    review: Review  # With a person's corrections in place of the model's marks.
    found: dict[str, list[Mark]]  # The model's own.
    corrected: dict[str, list[Mark]]
    is_sampled: bool
    left_out: Reason | None
    repeats: int | None = None  # The id of its first copy.


class Project:
    """For one thread; any number may have the same file open. It reads like intake's `Reader` of saved results."""

    is_repeatable = True

    def __init__(self, path: Path) -> None:
        self.path, self._database = path, database.Database(path)
        self.history, self.shapes = History(self._database), Shapes(self._database)

    @classmethod
    def create(cls, path: Path) -> Self:
        """An empty project, in place of whatever is at `path`."""
        with replacing(path) as draft:
            database.create(draft)
        return cls(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def delete(self) -> None:
        """Its text is nowhere else: opening it has already taken in any journal that a kill left."""
        self._database.close()
        self.path.resolve().unlink()

    def __iter__(self) -> Iterator[Review]:
        """Every review that has findings, with its corrections, also those that `screen` would leave out."""
        return (stored.review for stored in self.stored())

    def __len__(self) -> int:
        """Also counts the reviews that wait for the model."""
        return self._database.value("SELECT count(*) FROM reviews")

    def as_read(self) -> Iterator[Review]:
        """Every review, without findings or corrections."""
        return map(loaded_review, self._rows("TRUE"))

    def stored(self) -> Iterator[StoredReview]:
        return self._stored(self._rows(_IS_READ))

    def review(self, number: int) -> StoredReview:
        for stored in self._stored(self._database.run(f"{_REVIEWS} WHERE id = ?", number)):
            return stored
        raise UsageError(f"{self.path} has no review {number}.")

    @property
    def origin(self) -> Origin | None:
        stored = self._database.value("SELECT origins.origin FROM origins JOIN state ON state.origin = id")
        return None if stored is None else Origin.from_data(json.loads(stored))

    @property
    def saved_tasks(self) -> list[TaskConfig]:
        return list(origin.tasks) if (origin := self.origin) else []

    @property
    def topics(self) -> dict[str, Any] | None:
        """As the model was given them. `read_topics` takes them."""
        return origin.topics if (origin := self.origin) else None

    @property
    def stamp(self) -> tuple[Any, ...]:
        """It changes with all that is saved outside the history."""
        counts = (self._database.value(f"SELECT max(rowid) FROM {name}") for name in _GROWING)
        return self._database.value("SELECT origin FROM state"), *counts

    @property
    def notes(self) -> list[Note]:
        rows = self._database.run("SELECT DISTINCT text, is_omission FROM notes ORDER BY rowid")
        notes = [Note(text, bool(is_omission)) for text, is_omission in rows]
        if unread := self._count(f"{_IS_READ} IS NOT TRUE"):
            stopped = f"{unread:,} review(s) of {self.path.name} are missing, since predict was stopped before them."
            notes.append(Note(f"{stopped} Repeat that command to finish.", is_omission=True))
        return notes

    def add(self, reviews: Iterable[Review], notes: Sequence[Note] = (), *, has_findings: bool = False) -> list[int]:
        """Takes in one export, whole or not at all, and returns each row's id. Known rows are not added again.

        `notes` are read after the reviews. Without `has_findings`, a review's marks are given spans.
        """
        reviews = list(reviews)
        with self._database.transaction():
            ids = []
            for review, known in zip(reviews, self._known(reviews), strict=True):
                ids.append(known or self._insert(replace(review, marks={}) if has_findings else review))
                # An export that was saved again under its old name may have the row in another place.
                moved = "UPDATE reviews SET row = ?1 WHERE id = ?2 AND source = ?3 AND row != ?1"
                self._database.run(moved, review.row, known, storable(review.source))
            self._screen()
            source = dumped(sorted({review.source for review in reviews}))
            self._database.run("DELETE FROM notes WHERE source = ?", source)
            for note in notes:
                values = (source, storable(note.text), note.is_omission)
                self._database.run("INSERT OR IGNORE INTO notes VALUES (?, ?, ?)", *values)
        return ids

    def use(self, origin: Origin) -> None:
        """From now on, this origin's findings count. Those of others are kept, so that one can go back."""
        with self._database.transaction():
            self._database.run("UPDATE state SET origin = ?", self._origin_id(origin))

    @property
    def waiting_count(self) -> int:
        return self._count(_IS_WAITING)

    def waiting(self) -> Iterator[tuple[int, Review]]:
        """The reviews that have no findings of the present origin, with their ids."""
        return ((row["id"], loaded_review(row)) for row in self._rows(_IS_WAITING))

    def save_findings(self, origin: Origin, found: Iterable[tuple[int, Review]]) -> None:
        """Once this returns, a kill loses none of them."""
        with self._database.transaction():
            origin_id = self._origin_id(origin)
            for number, review in found:
                values = (dumped_marks(review.marks), dumped(list(review.sentences)), review.unknown_language)
                self._database.run("INSERT OR IGNORE INTO findings VALUES (?, ?, ?, ?, ?)", origin_id, number, *values)

    def checked(self) -> list[StoredReview]:
        return list(self._stored(self._rows("is_checked")))

    def checked_examples(self, only: Container[int] | None = None) -> list[Example]:
        """For training: what a person checked, and of that only the tasks that they vouched for. `only` has ids."""
        checked = (each for each in self.checked() if only is None or each.id in only)
        return [replace(example_of(each.review), marks=each.corrected) for each in checked]

    def next_in_sample(self, count: int = 1) -> list[StoredReview]:
        """The reviews to check next, with `is_sampled`. Later exports take their fair share of the draw."""
        return list(self._stored(self._drawn("is_sampled IS NOT TRUE", count)))

    def sample(self) -> list[int]:
        """The ids of a uniform sample of the counted reviews. It ends before the first one drawn that is unchecked."""
        checked = self._database.value("SELECT count(*) FROM standing_corrections WHERE is_sampled")
        return [row["id"] for row in takewhile(lambda row: row["is_sampled"], self._drawn("TRUE", checked))]

    @property
    def gaps_in_sample(self) -> int:
        """How many of a later export's reviews must be checked before all the earlier checks are in the sample."""
        last = self._database.value(
            "SELECT max(lot) FROM standing_corrections CROSS JOIN reviews ON id = review WHERE is_sampled"
        )
        return 0 if last is None else self._count(f"{_IS_COUNTED} AND is_sampled IS NOT TRUE AND lot < {last:d}")

    def _drawn(self, condition: str, count: int) -> list[Row]:
        return self._database.run(f"{_REVIEWS} WHERE {_IS_COUNTED} AND {condition} ORDER BY lot LIMIT ?", count)

    def _count(self, condition: str) -> int:
        return self._database.value(f"SELECT count(*) FROM ({_REVIEWS} WHERE {condition})")

    def _rows(self, condition: str) -> Iterator[Row]:
        last = 0
        while page := self._database.run(f"{_REVIEWS} WHERE id > ? AND {condition} ORDER BY id LIMIT {_PAGE}", last):
            yield from page
            last = page[-1]["id"]

    def _stored(self, rows: Iterable[Row]) -> Iterator[StoredReview]:
        tasks = self.saved_tasks
        # A person may correct the statements that were made of a model's opinions.
        with_statements = StatementMaker(tasks if STATEMENTS in {t.name for t in tasks} else [*tasks, _BY_A_PERSON])
        for row in rows:
            found, corrected = loaded_marks(row["found"]), loaded_marks(row["corrected"])
            language = None if any(corrected.values()) else row["unknown_language"]  # A person could read it.
            review = with_statements(
                loaded_review(row, is_read=True), Example(row["text"], found | corrected, unknown_language=language)
            )
            left_out = Reason(row["left_out"]) if row["left_out"] else Reason.OTHER_LANGUAGE if language else None
            yield StoredReview(row["id"], review, found, corrected, bool(row["is_sampled"]), left_out, row["repeats"])

    def _known(self, reviews: Sequence[Review]) -> list[int | None]:
        """The id of each row that is stored already. Three equal rows against two stored ones bring one new."""
        stored: dict[bytes, deque[int]] = defaultdict(deque)
        for number, key in self._database.run("SELECT id, identity FROM reviews ORDER BY id"):
            stored[key].append(number)
        known = [same.popleft() if (same := stored.get(identity(review))) else None for review in reviews]
        telling = [number for review, number in zip(reviews, known, strict=True) if is_telling(review)]
        if telling and not any(telling) and any(map(is_telling, self.as_read())):
            return [None] * len(reviews)  # The exports do not overlap, so an equal short row is another person's.
        return known

    def _insert(self, review: Review) -> int:
        texts = (storable(review.source), storable(review.text), review.text_pair and storable(review.text_pair))
        return self._database.value(
            "INSERT INTO reviews (source, text, text_pair, fields, skipped, cells, given, row, identity) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *texts,
            *map(dumped, (list(review.fields), list(review.skipped), dict(review.cells))),
            *(dumped_marks(review.marks), review.row, identity(review)),
        )

    def _screen(self) -> None:
        numbered = (replace(loaded_review(row), row=row["id"]) for row in self._rows("TRUE"))
        verdicts = [
            (e.reason.value, e.repeats and e.repeats[1], e.review.row)
            for e in screen(numbered)
            if isinstance(e, LeftOut)
        ]
        self._database.run("UPDATE reviews SET left_out = NULL, repeats = NULL WHERE left_out NOTNULL")
        for verdict in verdicts:
            self._database.run("UPDATE reviews SET left_out = ?, repeats = ? WHERE id = ?", *verdict)

    def _origin_id(self, origin: Origin) -> int:
        for number, stored in self._database.run("SELECT id, origin FROM origins"):
            if Origin.from_data(json.loads(stored)) == origin:
                return number
        return self._database.value("INSERT INTO origins (origin) VALUES (?) RETURNING id", dumped(origin.as_data()))
