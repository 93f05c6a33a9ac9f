"""Answers as a flat table, with a row for each span or each tuple. CSV and Excel share it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from data_scripts.headers import fold

from ..model.annotations import Example, Mark, Range
from ..model.results import Result, to_result
from ..model.task_config import TEXT_SHAPES, WORD_SHAPES, Shape, TaskConfig

MOST_CELL_CHARACTERS = 32_767  # Excel's limit.
_MOST_CONTEXT = 500  # Characters of the sentence on each side of a finding.
# Each tuple's row repeats the text. Past this many characters in all, it is cut into passages.
_MOST_REPEATED = 2_000_000
_PASSAGE_CHARACTERS = 2_000

_SPAN_COLUMNS = ("row", "task", "span", "start", "end", "label", "score")
_TUPLE_COLUMNS = ("row", "text", "aspect", "aspect_start", "aspect_end", "opinion", "opinion_start", "opinion_end")


@dataclass(frozen=True)
class Answer:
    number: int  # Counts the input's rows from 1, without its header.
    row: int  # As a spreadsheet shows it.
    found: Example  # With the row's other columns as its `meta`.
    sentences: Sequence[Range]
    tasks: Sequence[TaskConfig]

    @property
    def result(self) -> Result:
        return to_result(self.found, self.tasks) | {"meta": self.found.meta}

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

    def tuples(self) -> list[Mark]:
        """The tuples, and one for each given aspect that is in none, so that its polarity is not lost."""
        tuples = [mark for task in self.tasks if task.shape is Shape.TUPLES for mark in self.marks(task)]
        labelling = [task for task in self.tasks if task.shape is Shape.SPAN_LABEL and task.of == "aspect"]
        polarity = min(labelling, key=lambda task: task.name != "polarity", default=None)
        given = {mark.span for mark in self.found.marks.get("aspect", ()) if mark.score == 1}
        given -= {mark.span for mark in tuples}
        lone = [mark for mark in self.marks(polarity) if mark.span in given] if polarity else []
        return sorted(tuples + lone, key=lambda mark: (mark.target or mark.span or _extent(mark))[0])

    def sentence_around(self, span: Range) -> str:
        index = bisect_right(self.sentences, span[0], key=lambda sentence: sentence[1])
        start, end = self.sentences[index] if index < len(self.sentences) else span
        first, last = max(start, span[0] - _MOST_CONTEXT), min(max(end, span[1]), span[1] + _MOST_CONTEXT)
        return "…" * (first > start) + self.found.text[first:last] + "…" * (last < end)


class FindingTable:
    """`columns` are the input's others, or None if unknown. With `whole_texts`, no text is cut into passages."""

    def __init__(
        self,
        tasks: Sequence[TaskConfig],
        columns: Sequence[str] | None,
        *,
        topics: bool = False,
        whole_texts: bool = False,
    ) -> None:
        self._tasks, self._columns, self._whole_texts = tasks, columns, whole_texts
        self._of_text = [task for task in tasks if task.shape in TEXT_SHAPES]
        self._of_spans = [task for task in tasks if task.parents]
        self._has_pairs = any(task.pair for task in tasks)
        self._has_tuples = any(task.shape is Shape.TUPLES for task in tasks)
        self._choices = ["category"] * any(task.categories for task in tasks) + ["topic"] * topics
        if self._has_tuples:
            own = [*_TUPLE_COLUMNS, "polarity", *self._choices, "score", "sentence"]
            own += apart_from(own, _with_scores(self._of_text), prefix="text.")
        else:
            own = [*_SPAN_COLUMNS, *_with_scores([*self._of_spans, *self._of_text]), "sentence"]
        own += ["text_pair"] * self._has_pairs
        reserved = ["category", "topic"] * self._has_tuples  # Read back, they would pass for parts of the tuples.
        if reserved:  # A table of tuples is read back, by a reader that ignores the case of a column's name.
            reserved = [*reserved, *(column for column in columns or () if fold(column) in (*own, *reserved))]
        self.header = own + apart_from([*own, *reserved], ["meta"] if columns is None else columns)

    def rows(self, answer: Answer) -> Iterator[list[Any]]:
        meta = answer.found.meta
        of_text = [cell for task in self._of_text for cell in answer.summary(task, answer.marks(task))]
        rest: list[Any] = [answer.found.text_pair] * self._has_pairs
        rest += [meta or None] if self._columns is None else [meta.get(column) for column in self._columns]
        if self._has_tuples:
            return ([answer.number, *cells, *of_text, *rest] for cells in self._tuple_cells(answer))
        return ([answer.number, *cells, *of_text, sentence, *rest] for *cells, sentence in self._span_cells(answer))

    def _span_cells(self, answer: Answer) -> Iterator[list[Any]]:
        spans = [
            (m.span, task, m) for task in self._tasks if task.shape in WORD_SHAPES for m in answer.marks(task) if m.span
        ]
        said = [(child, answer.marks_by_span(child)) for child in self._of_spans]
        for span, task, mark in sorted(spans, key=lambda each: each[0][0]):
            summaries = (answer.summary(child, marks[span] if child.of == task.name else ()) for child, marks in said)
            of_span = [cell for summary in summaries for cell in summary]
            yield [task.name, answer.quote(span), *span, mark.label, mark.score, *of_span, answer.sentence_around(span)]
        if not spans:
            yield [None] * (len(_SPAN_COLUMNS) - 1 + 2 * len(said)) + [answer.found.text]

    def _tuple_cells(self, answer: Answer) -> Iterator[list[Any]]:
        def located(span: Range | None, origin: int) -> list[Any]:
            return [answer.quote(span), span[0] - origin, span[1] - origin] if span else [None] * 3

        for (start, end), marks in _passages(answer, whole=self._whole_texts):
            text = answer.found.text[start:end]
            for mark in marks:
                choices = [choice and choice.label for choice in (getattr(mark, name) for name in self._choices)]
                parts = [*located(mark.span, start), *located(mark.target, start), mark.label, *choices, mark.score]
                yield [text, *parts, answer.sentence_around(_extent(mark))]
            if not marks:
                yield [text, *[None] * (len(_TUPLE_COLUMNS) + 1 + len(self._choices))]


def is_finding_table(columns: Collection[str]) -> bool:
    return any(all(name in columns for name in own) for own in (_SPAN_COLUMNS, _TUPLE_COLUMNS))


def apart_from(taken: Iterable[str], columns: Iterable[str], prefix: str = "meta.") -> list[str]:
    """The columns' names, with a prefix for those that are taken."""
    taken, names = set(taken), []
    for column in columns:
        while column in taken:
            column = prefix + column
        taken.add(column)
        names.append(column)
    return names


def _with_scores(tasks: Iterable[TaskConfig]) -> list[str]:
    return [name for task in tasks for name in (task.name, f"{task.name}_score")]


def _extent(mark: Mark) -> Range:
    """From the first to the last stated part of a tuple, or the start of its sentence if it has none."""
    offsets = [*(mark.span or ()), *(mark.target or ())] or [mark.sentence[0] if mark.sentence else 0]
    return min(offsets), max(offsets)


def _passages(answer: Answer, *, whole: bool) -> Iterator[tuple[Range, list[Mark]]]:
    """The whole text with its tuples, or, where that is too much, its parts. No cut goes through a tuple."""
    text, tuples = answer.found.text, answer.tuples()
    if whole or (len(text) <= MOST_CELL_CHARACTERS and len(text) * len(tuples) <= _MOST_REPEATED):
        yield (0, len(text)), tuples
        return
    starts, waiting = [start for start, _ in answer.sentences], sorted(tuples, key=_extent, reverse=True)
    start = 0
    while start < len(text):
        end, marks = min(start + _PASSAGE_CHARACTERS, len(text)), []
        if end < len(text):
            last_sentence = starts[max(bisect_right(starts, end) - 1, 0)] if starts else 0
            cuts = (last_sentence, text.rfind(" ", start, end) + 1)
            end = next((cut for cut in cuts if start < cut <= end), end)
        while waiting and _extent(waiting[-1])[0] < end:
            marks.append(waiting.pop())
            end = max(end, _extent(marks[-1])[1])
        yield (start, end), marks
        start = end
