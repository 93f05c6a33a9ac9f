"""From a review to what a model reads, and from a model's marks to the review's statements."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from modeling_gbm_mtl.model.annotations import Example, Mark, Range
from modeling_gbm_mtl.model.encoding import blanked
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

from ..reviews import Label, Opinion, Review, Statement
from .opinions import opinion_source, tone, with_negation

STATEMENTS = "statements"

_LABELS = {label.value: label for label in Label}
_CLAUSE_END = re.compile(
    r"(?<=[.!?…])[\"'”’)]*\s+|(?<=[a-z][.!?])(?=[A-Z])|(?<=[。！？])|[\n\u2029;；]"
    r"|,?\s(?i:but|however|although|whereas),?\s+"
)
_JOINT = re.compile(r",?\s(?:and|yet|though|while|plus)\s|[,，、]|\s[-–—]+\s", re.IGNORECASE)
_REACH = 200  # Characters of an unbroken clause that are kept on each side of an opinion.


def example_of(review: Review) -> Example:
    return Example(
        review.text,
        dict(review.marks),
        text_pair=review.text_pair,
        meta=dict(review.cells),
        place=f"{review.source}, row {review.row}",
        fields=review.fields,
        skipped=review.skipped,
        unknown_language=review.unknown_language,
    )


class StatementMaker:
    """Gives a review what a model of these tasks found. Without a task of statements, each opinion's clause is one."""

    def __init__(self, tasks: Sequence[TaskConfig]) -> None:
        self._has_task = any(task.name == STATEMENTS and task.shape is Shape.SPANS for task in tasks)
        self._opinions = opinion_source(tasks)
        self.finds_statements = self._has_task or self._opinions is not None
        used = {STATEMENTS, *(self._opinions.reads if self._opinions else ())}
        if self._opinions:
            used |= {"aspect", "opinion", *(task.name for task in tasks if task.of == "aspect" and _is_part(task))}
        self.other_tasks = [task for task in tasks if task.name not in used]

    def __call__(self, review: Review, found: Example) -> Review:
        opinions = list(self._opinions(found)) if self._opinions else []
        if self._has_task and STATEMENTS in found.marks:
            statements = _stated(review.text, found.marks[STATEMENTS], opinions)
        else:
            statements = _of_clauses(review, [mark for mark in opinions if tone(mark.label)])
        return replace(review, statements=tuple(statements), marks=found.marks, unknown_language=found.unknown_language)


def _is_part(task: TaskConfig) -> bool:
    return task.shape is Shape.LINKS or task.name == "polarity"


def _stated(text: str, marks: Sequence[Mark], opinions: Sequence[Mark]) -> Iterator[Statement]:
    placed = sorted(((span[0], mark) for mark in opinions if (span := mark.target or mark.span)), key=lambda p: p[0])
    starts = [start for start, _ in placed]
    for mark in marks:
        if mark.span and (label := _LABELS.get((mark.label or "").strip().casefold())):
            inside = placed[bisect_left(starts, mark.span[0]) : bisect_left(starts, mark.span[1])]
            topic = mark.topic.label if mark.topic else None
            yield Statement(label, mark.span, mark.score, tuple(_opinion(text, each) for _, each in inside), topic)


def _of_clauses(review: Review, marks: Sequence[Mark]) -> Iterator[Statement]:
    """Opinions that share a clause, a leaning and a topic are one statement."""
    if not marks:
        return
    text = blanked(review.text, review.skipped)
    breaks = [(0, 0), *(found.span() for found in _CLAUSE_END.finditer(text)), (len(text), len(text))]
    ends, starts = sorted(start for start, _ in breaks), sorted(end for _, end in breaks)
    placed = sorted(((_extent(text, mark), mark) for mark in marks), key=lambda each: each[0])
    extents = [extent for extent, _ in placed]
    clauses = []
    for place, ((first, last), mark) in enumerate(placed):
        start, end = starts[bisect_right(starts, first) - 1], ends[bisect_left(ends, last)]
        if place and start <= extents[place - 1][1] <= first:
            start = next((joint.end() for joint in _JOINT.finditer(text, extents[place - 1][1], first)), start)
        if place + 1 < len(placed) and last <= extents[place + 1][0] <= end:
            end = next((joint.start() for joint in _JOINT.finditer(text, last, extents[place + 1][0])), end)
        label = Label.PRAISE if tone(mark.label) > 0 else Label.COMPLAINT
        clauses.append(((_trimmed(text, (start, end), (first, last)), label, _topic(mark) or ""), mark))
    for (span, label, topic), same in groupby(sorted(clauses, key=lambda each: each[0]), key=lambda each: each[0]):
        opinions = tuple(_opinion(text, mark) for _, mark in same)
        yield Statement(label, span, max(opinion.score for opinion in opinions), opinions, topic or None)


def _extent(text: str, mark: Mark) -> Range:
    """The stated parts of an opinion, or only its words where the aspect stands in another clause."""
    offsets = [*(mark.span or ()), *(mark.target or ())] or mark.sentence or (0, len(text))
    first, last = min(offsets), max(offsets)
    return mark.target if mark.target and _CLAUSE_END.search(text, first, last) else (first, last)


def _trimmed(text: str, clause: Range, extent: Range) -> Range:
    start, end = clause
    if start < extent[0] - _REACH:
        start = text.find(" ", extent[0] - _REACH, extent[0]) + 1 or extent[0] - _REACH
    if end > extent[1] + _REACH:
        end = max(text.rfind(" ", extent[1], extent[1] + _REACH), extent[1])
    words = text[start:end]
    return start + len(words) - len(words.lstrip()), start + len(words.rstrip())


def _topic(mark: Mark) -> str | None:
    return next((choice.label for choice in (mark.topic, mark.category) if choice and choice.label), None)


def _opinion(text: str, mark: Mark) -> Opinion:
    words = mark.target and with_negation(text, mark.target)
    category = mark.category.label if mark.category else None
    return Opinion(mark.span, words, mark.label or "neutral", mark.score * mark.label_score, category)
