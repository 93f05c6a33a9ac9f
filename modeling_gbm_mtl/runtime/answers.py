"""A text with its marks, and what tables and the terminal ask of it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..model.annotations import Example, Mark, Range
from ..model.task_config import Shape, TaskConfig

_MOST_CONTEXT = 500  # Characters of the sentence on each side of a finding.


class Finding(NamedTuple):
    """A statement with one of its opinions, or either alone."""

    statement: Mark | None
    opinion: Mark | None

    @property
    def extent(self) -> Range:
        offsets = [offset for mark in self if mark for offset in extent(mark)]
        return min(offsets), max(offsets)


@dataclass(frozen=True)
class Answer:
    number: int  # Counts the input's rows from 1, without its header.
    found: Example  # With the row's other columns as its `meta`.
    sentences: Sequence[Range]
    tasks: Sequence[TaskConfig]
    source_file: str | None = None
    source_row: int | None = None  # As a spreadsheet shows it.
    is_checked: bool = False

    def marks(self, task: TaskConfig) -> list[Mark]:
        return self.found.marks.get(task.name, [])

    def quote(self, span: Range | None) -> str | None:
        return self.found.text[span[0] : span[1]] if span else None

    def marks_by_span(self, task: TaskConfig) -> dict[Range | None, list[Mark]]:
        """What a task says of the spans of another."""
        by_span = defaultdict(list)
        for mark in self.marks(task):
            by_span[mark.span].append(mark)
        return by_span

    def summary(self, task: TaskConfig, marks: Sequence[Mark]) -> tuple[Any, Any]:
        """A label, a number or several things found, as one cell, and their scores as another."""
        if not marks:
            return "", ""
        if task.shape in (Shape.LABELS, Shape.LINKS):
            names = (self.quote(mark.target) or mark.label or "" for mark in marks)
            return "; ".join(names), "; ".join(f"{mark.score:.4f}" for mark in marks)
        return (marks[0].value, None) if task.shape is Shape.NUMBER else (marks[0].label, marks[0].score)

    def findings(self) -> list[Finding]:
        """In the text's order. An opinion belongs to the statement in which its words begin."""
        task = statements_task(self.tasks)
        statements = sorted((mark for mark in self.marks(task) if mark.span), key=extent) if task else []
        findings, joined = [], set()
        for opinion in self._tuples():
            place = bisect_right(statements, _start(opinion), key=_start) - 1
            is_inside = place >= 0 and _start(opinion) < extent(statements[place])[1]
            joined.add(place if is_inside else None)
            findings.append(Finding(statements[place] if is_inside else None, opinion))
        findings += [Finding(statement, None) for place, statement in enumerate(statements) if place not in joined]
        return sorted(findings, key=lambda finding: _start(next(filter(None, finding))))

    def sentence_around(self, span: Range) -> str:
        index = bisect_right(self.sentences, span[0], key=lambda sentence: sentence[1])
        start, end = self.sentences[index] if index < len(self.sentences) else span
        first, last = max(start, span[0] - _MOST_CONTEXT), min(max(end, span[1]), span[1] + _MOST_CONTEXT)
        return "…" * (first > start) + self.found.text[first:last] + "…" * (last < end)

    def _tuples(self) -> list[Mark]:
        """The tuples, and one for each given aspect that is in none, so that its polarity is not lost."""
        tuples = [mark for task in self.tasks if task.shape is Shape.TUPLES for mark in self.marks(task)]
        labelling = [task for task in self.tasks if task.shape is Shape.SPAN_LABEL and task.of == "aspect"]
        polarity = min(labelling, key=lambda task: task.name != "polarity", default=None)
        given = {mark.span for mark in self.found.marks.get("aspect", ()) if mark.score == 1}
        given -= {mark.span for mark in tuples}
        lone = [mark for mark in self.marks(polarity) if mark.span in given] if polarity else []
        return sorted(tuples + lone, key=_start)


def statements_task(tasks: Sequence[TaskConfig]) -> TaskConfig | None:
    return next((task for task in tasks if task.name == "statements" and task.shape is Shape.SPANS), None)


def has_opinions(tasks: Sequence[TaskConfig]) -> bool:
    return any(task.shape is Shape.TUPLES for task in tasks)


def is_by_finding(tasks: Sequence[TaskConfig]) -> bool:
    """Whether `findings` shows what the tasks are for. Statements beside plain spans are shown as spans."""
    spans = [task for task in tasks if task.shape in (Shape.SPANS, Shape.TAGS) or task.parents]
    return has_opinions(tasks) or spans == [statements_task(tasks)]


def extent(mark: Mark) -> Range:
    """From the first to the last stated part of a mark, or the start of its sentence if it has none."""
    offsets = [*(mark.span or ()), *(mark.target or ())] or [mark.sentence[0] if mark.sentence else 0]
    return min(offsets), max(offsets)


def _start(mark: Mark) -> int:
    return (mark.target or extent(mark))[0]
