"""A project in memory, from which its report is counted anew after each edit, with no model and no encoder."""

from collections.abc import Iterable, Sequence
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
    group_place: np.ndarray  # Among the board's groups, or NONE.
    topic_place: np.ndarray
    is_hidden: np.ndarray
    is_at_home: np.ndarray  # It is in the group that it was first placed in, or in what that was merged into.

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
        return bool(unplaced) or self._misses_found

    def report(self, columns: Columns, *, with_sample: bool = True, with_topics: bool = True, **options: Any) -> Report:
        """`with_topics` lets the report save its topics. `options` are the title and the focus."""
        finds = self.tasks.finds_statements
        hidden = [f"“{each.name}”" for each in self.outline.standing.values() if each.is_hidden]
        said = [f"A person hid these, and their statements are in no count: {', '.join(hidden)}."] * bool(hidden)
        said += [f"A person checked or corrected {len(self._corrected):,} of the reviews."] * bool(self._corrected)
        return build_report(
            [each.review for each in self.counted],
            self._grouping(with_topics) if finds else None,
            columns,
            left_out=self.left_out,
            notes=[*self.notes, *map(Note, said)],
            other_tasks=self.tasks.other_tasks,
            sample=self._sample() if finds and with_sample and self.sampled else None,
            **options,
        )

    def row_of(self, statement: StatementKey) -> int:
        """One that was never placed gets a row, in no group."""
        if statement not in self._row_of:
            self._row_of[statement] = len(self._placements)
            self._placements.append(Placement(statement, NONE, NONE, 0.5, 0))
        return self._row_of[statement]

    def _take(self, project: Project, found: Any, placements: list[Placement]) -> None:
        self._found_outline, self._placements, self.placed = found, placements, len(placements)
        self._row_of = {each.statement: row for row, each in enumerate(placements)}
        self._table, self._homes = np.zeros((0, 4)), dict[tuple[int, int], int]()
        self._shown = [self._rows(each.id, each.review.statements) for each in self.counted]
        self._found = [
            self._rows(each.id, found_statements(each, self.tasks)) if each.corrected else shown
            for each, shown in zip(self.counted, self._shown, strict=True)
        ]
        self._misses_found = max(chain.from_iterable(self._found), default=-1) >= self.placed
        self._lay(project)

    def _rows(self, review: int, statements: Sequence[Statement]) -> list[int]:
        return [self.row_of(key_of(review, each)) for each in statements]

    def _lay(self, project: Project) -> None:
        outline = self.outline = Outline(self._found_outline, project.history.shapings())
        self._pinned = {self.row_of(pin.statement): pin for pin in outline.pins}
        new = [
            (LABELS.index(statement[3]), self._home(group, topic), fit, quoted)  # type: ignore[arg-type]
            for statement, group, topic, fit, quoted in self._placements[len(self._table) :]
        ]
        self._table = np.vstack([self._table, np.reshape(new, (-1, 4))])
        shown = [each for key, each in outline.standing.items() if not outline.is_hidden(key)]
        self.topics = [each for each in shown if not each.label]
        self.groups = [each for each in shown if each.label and each.topic != VERDICTS]
        self._places = {each.key: place for entries in (self.groups, self.topics) for place, each in enumerate(entries)}
        self.all = self._laid(self._shown, self._pinned.values())
        self.shown = self.all[~self.all.is_hidden]
        # A model is right on what it learnt from, so those reviews say nothing of the others.
        self.sampled = [self.place_of[n] for n in project.sample() if n in self.place_of and n not in self._learnt]

    def _home(self, group: int, topic: int) -> int:
        """A number for the pair, so that what the edits made of it is worked out once for all its statements."""
        return self._homes.setdefault((group, topic), len(self._homes))

    def _now(self, group: int, topic: int) -> tuple[int, int, int, int, bool]:
        outline, group = self.outline, self.outline.resolved(group)
        topic = outline.resolved(topic if group == NONE else outline.standing[group].topic)
        places = self._places.get(group, NONE), self._places.get(topic, NONE)
        return group, topic, *places, outline.is_hidden(topic if group == NONE else group)

    def _laid(self, rows: list[list[int]], pins: Iterable[Pin]) -> Laid:
        counts = np.fromiter(map(len, rows), int, len(rows))
        row, review = np.fromiter(chain.from_iterable(rows), int), np.repeat(np.arange(len(rows)), counts)
        label, first = self._table[:, :2].astype(int).T
        home = first.copy()
        for pin in pins:
            home[self._row_of[pin.statement]] = self._home(pin.group, pin.topic)
        now = np.array([self._now(*pair) for pair in self._homes], dtype=np.int64).reshape(-1, 5).T
        group, topic, group_place, topic_place, is_hidden = now[:, home[row]]
        place, is_at_home = np.arange(len(row)) - (counts.cumsum() - counts)[review], now[0, first[row]] == group
        return Laid(row, review, place, label[row], group, topic, group_place, topic_place, is_hidden > 0, is_at_home)

    def _grouping(self, with_topics: bool) -> Grouping:
        """Its vectors are left out, since counting needs none."""
        shown, (fit, quoted) = self.shown, self._table[self.shown.row, 2:].T
        quotations = [list[int]() for _ in self.groups]
        numbers = np.flatnonzero((quoted > 0) & shown.is_at_home & (shown.group_place != NONE))
        numbers = numbers[np.argsort(quoted[numbers], kind="stable")]
        for number, group in zip(numbers.tolist(), shown.group_place[numbers].tolist(), strict=True):
            quotations[group].append(number)
        homes = (self._places.get(self.outline.resolved(each.topic), NONE) for each in self.groups)
        groups = [
            Group(each.name, Label(str(each.label)), home, tuple(own[:_QUOTATIONS]))
            for each, home, own in zip(self.groups, homes, quotations, strict=True)
        ]
        return Grouping(
            topics=tuple(each.name for each in self.topics),
            groups=tuple(groups),
            review_of=shown.review,
            place_of=shown.place,
            group_of=shown.group_place,
            topic_of=shown.topic_place,
            is_verdict=shown.topic == VERDICTS,
            fit=fit,
            vectors=np.zeros((len(fit), 0)),
            saved=self.outline.as_topics() if with_topics else {},
        )

    def _sample(self) -> Sample:
        found = self._laid(self._found, [pin for pin in self.outline.pins if pin.defines])
        found = found[~found.is_hidden]
        before = (
            {
                place: [self.place_of[number] for number in each.checked_before if number in self.place_of]
                for place, each in enumerate(entries)
                if each.checked_before
            }
            for entries in (self.groups, self.topics)
        )
        return Sample(np.array(self.sampled), found.review, found.label, found.group_place, found.topic_place, *before)
