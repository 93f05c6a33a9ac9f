"""A project in memory, from which its report is counted anew after each edit, with no model and no encoder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

import numpy as np

from ..intake import StatementMaker
from ..intake.columns import Columns
from ..problems import NONE, Group, Grouping
from ..report import Report, build_report
from ..report.checks import Sample
from ..report.statement_table import LABELS
from ..reviews import Label, LeftOut, Note, Reason, Statement
from ..store import Project, StoredReview
from ..store.shapes import Placement, StatementKey
from .outline import VERDICTS, Outline, Pin
from .placing import OUTLINE, found_statements, key_of, place

LEARNT = "learnt"  # A setting: by a taught model's digest, the ids of the reviews that it learnt from.
_QUOTATIONS = 3


@dataclass(frozen=True)
class Laid:
    """Statements, with the keys of their groups and topics."""

    row: np.ndarray  # Among the board's placements.
    review: np.ndarray
    place: np.ndarray
    label: np.ndarray
    group: np.ndarray
    topic: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Laid":
        return Laid(*(getattr(self, field.name)[chosen] for field in fields(self)))


class Board:
    def __init__(self, project: Project, stored: Sequence[StoredReview] | None = None) -> None:
        """`stored` are all its reviews, if other ones are to be left out than it says."""
        self._corrected = project.history.corrected()
        stored = list(project.stored()) if stored is None else stored
        self.counted = [each for each in stored if each.left_out is None]
        self.place_of = {each.id: place for place, each in enumerate(self.counted)}
        self.tasks, self.notes = StatementMaker(project.saved_tasks), project.notes
        names = {each.id: (each.review.source, each.review.row) for each in stored}
        self.left_out = [
            LeftOut(
                each.review, each.left_out, names.get(each.repeats or 0) if each.left_out is Reason.REPEATED else None
            )
            for each in stored
            if each.left_out
        ]
        origin = project.origin
        self._learnt = {*(project.shapes.setting(LEARNT) or {}).get(origin and origin.digest, ())}
        self._take(project, project.shapes.setting(OUTLINE), project.shapes.placements())

    def place_the_rest(self, project: Project) -> None:
        """Groups the statements that have no place yet, for this board alone."""
        if self.has_unplaced:
            settings, placed = place(project, self.counted)
            self._take(project, settings[OUTLINE], [placement for placement, _ in placed])

    def follow(self, project: Project) -> None:
        """Takes in the steps that were made, undone or redone."""
        before, self._corrected = self._corrected, project.history.corrected()
        for number in {number for number, _ in before.items() ^ self._corrected.items()} & self.place_of.keys():
            place = self.place_of[number]
            self.counted[place] = project.review(number)
            self._shown[place] = self._rows(number, self.counted[place].review.statements)
        self._lay(project)

    @property
    def has_unplaced(self) -> bool:
        unplaced = {*self.all.row[self.all.row >= self.placed].tolist()} - {*self._pinned}
        return bool(unplaced) or any(row >= self.placed for row in chain.from_iterable(self._found))

    def report(self, columns: Columns, *, with_sample: bool = True, **options: Any) -> Report:
        """`options` are the title and the focus."""
        finds = self.tasks.finds_statements
        hidden = [f"“{each.name}”" for each in self.outline.standing.values() if each.is_hidden]
        said = [f"A person hid these, and their statements are in no count: {', '.join(hidden)}."] * bool(hidden)
        said += [f"A person checked or corrected {len(self._corrected):,} review(s)."] * bool(self._corrected)
        return build_report(
            [each.review for each in self.counted],
            self._grouping() if finds else None,
            columns,
            left_out=self.left_out,
            notes=[*self.notes, *map(Note, said)],
            other_tasks=self.tasks.other_tasks,
            sample=self._sample() if finds and with_sample and self.sampled else None,
            **options,
        )

    def statement(self, row: int) -> StatementKey:
        return self._placements[row].statement

    def row_of(self, statement: StatementKey) -> int:
        """One that was never placed gets a row, in no group."""
        if statement not in self._row_of:
            self._row_of[statement] = len(self._placements)
            self._placements.append(Placement(statement, NONE, NONE, 0.5, 0))
        return self._row_of[statement]

    def _take(self, project: Project, found: Any, placements: list[Placement]) -> None:
        self._found_outline, self._placements, self.placed = found, placements, len(placements)
        self._row_of = {each.statement: row for row, each in enumerate(placements)}
        self._table = np.zeros((0, 5))
        self._shown = [self._rows(each.id, each.review.statements) for each in self.counted]
        self._found = [
            self._rows(each.id, found_statements(each, self.tasks)) if each.corrected else shown
            for each, shown in zip(self.counted, self._shown, strict=True)
        ]
        self._lay(project)

    def _rows(self, review: int, statements: Sequence[Statement]) -> list[int]:
        return [self.row_of(key_of(review, each)) for each in statements]

    def _lay(self, project: Project) -> None:
        outline = self.outline = Outline(self._found_outline, project.history.shapings())
        self._pinned = {self.row_of(pin.statement): pin for pin in outline.pins}
        new = [(LABELS.index(Label(each.statement[3])), *each[1:]) for each in self._placements[len(self._table) :]]
        self._table = np.vstack([self._table, np.reshape(new, (-1, 5))])  # Its floats hold a key exactly.
        shown = [each for key, each in outline.standing.items() if not outline.is_hidden(key)]
        self.topics = [each for each in shown if not each.label]
        self.groups = [each for each in shown if each.label and each.topic != VERDICTS]
        self.all = self._laid(self._shown, self._pinned.values())
        self.shown = self._unhidden(self.all)
        sample = project.sample() if any(each.is_sampled for each in self.counted) else []
        # A model is right on what it learnt from, so those reviews say nothing of the others.
        self.sampled = [self.place_of[e.id] for e in sample if e.id in self.place_of and e.id not in self._learnt]

    def _laid(self, rows: list[list[int]], pins: Iterable[Pin]) -> Laid:
        outline, counts = self.outline, np.fromiter(map(len, rows), int, len(rows))
        row, review = np.fromiter(chain.from_iterable(rows), int), np.repeat(np.arange(len(rows)), counts)
        table = self._table[:, :3].astype(np.int64)
        for pin in pins:
            table[self._row_of[pin.statement], 1:] = pin.group, pin.topic
        label, group, topic = table[row].T
        group = _mapped(group, outline.resolved)
        homes = _mapped(group, lambda key: NONE if key == NONE else outline.standing[key].topic)
        topic = _mapped(np.where(group == NONE, topic, homes), outline.resolved)
        return Laid(row, review, np.arange(len(row)) - (counts.cumsum() - counts)[review], label, group, topic)

    def _unhidden(self, laid: Laid) -> Laid:
        return laid[(_mapped(laid.group, self.outline.is_hidden) | _mapped(laid.topic, self.outline.is_hidden)) == 0]

    def _places(self, keys: np.ndarray) -> np.ndarray:
        places = {each.key: place for entries in (self.groups, self.topics) for place, each in enumerate(entries)}
        return _mapped(keys, lambda key: places.get(key, NONE))

    def _grouping(self) -> Grouping:
        """Its vectors are left out, since counting needs none."""
        shown, (fit, quoted) = self.shown, self._table[self.shown.row, 3:].T
        group_of, quotations = self._places(shown.group), [list[int]() for _ in self.groups]
        is_at_home = _mapped(self._table[shown.row, 1].astype(np.int64), self.outline.resolved) == shown.group
        is_quoted = np.flatnonzero((quoted > 0) & is_at_home & (group_of != NONE))
        for number in is_quoted[np.argsort(quoted[is_quoted], kind="stable")].tolist():
            quotations[group_of[number]].append(number)
        homes = self._places(np.array([self.outline.resolved(each.topic) for each in self.groups], dtype=np.int64))
        groups = [
            Group(each.name, Label(str(each.label)), home, tuple(own[:_QUOTATIONS]))
            for each, home, own in zip(self.groups, homes.tolist(), quotations, strict=True)
        ]
        return Grouping(
            topics=tuple(each.name for each in self.topics),
            groups=tuple(groups),
            review_of=shown.review,
            place_of=shown.place,
            group_of=group_of,
            topic_of=self._places(shown.topic),
            is_verdict=shown.topic == VERDICTS,
            fit=fit,
            vectors=np.zeros((len(fit), 0)),
            saved=self.outline.as_topics(),
        )

    def _sample(self) -> Sample:
        found = self._unhidden(self._laid(self._found, [pin for pin in self.outline.pins if pin.defines]))
        before = (
            {
                place: [self.place_of[number] for number in each.checked_before if number in self.place_of]
                for place, each in enumerate(entries)
                if each.checked_before
            }
            for entries in (self.groups, self.topics)
        )
        where = self._places(found.group), self._places(found.topic)
        return Sample(np.array(self.sampled), found.review, found.label, *where, *before)


def _mapped(keys: np.ndarray, change: Callable[[int], int]) -> np.ndarray:
    distinct = np.unique(keys)
    return np.array([*map(change, distinct.tolist())], dtype=np.int64)[np.searchsorted(distinct, keys)]
