"""Whole opinions from a model's marks, whether it gives tuples or aspects with a polarity."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from modeling_gbm_mtl.model.annotations import Example, Mark, Range
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

_POLAR = re.compile(
    r"(?:(very|strongly|extremely)|somewhat|slightly|weakly)?[ _-]*(?:(pos|positive|praise)|neg|negative|complaint)"
)
_NEGATION = re.compile(
    r"\b(?:not(?! only| just)|no|never|hardly|barely|less|without|nothing|far from|cannot|\w+n['’]t|"
    r"(?:could|should|would) (?:be|have been))(?: (?:very|so|that|too|really|at all|as|a|an|the|even|be|more|much|"
    r"particularly|exactly|always|especially|overly|quite))* $",
    re.IGNORECASE,
)
_NEGATION_REACH = 32
_CLAUSE_BREAK = re.compile(r"[.!?;\n]|\b(?:but|however|though|although|while)\b", re.IGNORECASE)
_FARTHEST_OPINION = 80


@cache
def tone(label: str | None) -> int:
    """From -2 for very negative to 2 for very positive; 0 for any other label."""
    match = _POLAR.fullmatch((label or "").strip().casefold())
    return 0 if match is None else (2 if match[1] else 1) * (1 if match[2] else -1)


@dataclass(frozen=True)
class LabelledSpans:
    """A task that labels spans, and the tasks that say which words go with each span."""

    task: TaskConfig  # Of tuples, or of another task's spans.
    links: TaskConfig | None = None
    neighbour: TaskConfig | None = None  # Without links, the nearest of its spans is taken.

    @classmethod
    def of(cls, task: TaskConfig, tasks: Sequence[TaskConfig]) -> "LabelledSpans":
        if task.shape is Shape.TUPLES:
            return cls(task)
        parent = task.of or task.name
        links = next((other for other in tasks if other.shape is Shape.LINKS and other.of == parent), None)
        described = {other.of for other in tasks}
        plain = (t for t in tasks if t.shape is Shape.SPANS and len(t.labels) < 2 and t.name not in described)
        return cls(task, links, next(plain, None) if task.of and not links else None)

    @property
    def reads(self) -> set[str]:
        return {name for task in (self.task, self.links, self.neighbour) if task for name in (task.name, *task.parents)}

    def __call__(self, example: Example) -> Iterator[Mark]:
        """Marks in the form of tuples."""
        marks = example.marks
        if self.task.shape is Shape.TUPLES:
            yield from marks.get(self.task.name, ())
            return
        labelled = {mark.span: mark for mark in marks.get(self.task.name, ())}
        links = sorted(marks.get(self.links.name, ()), key=lambda link: link.score) if self.links else ()
        linked = {link.span: link.target for link in links}
        others = sorted(m.span for m in marks.get(self.neighbour.name, ()) if m.span) if self.neighbour else []
        for parent in marks.get(self.task.of or self.task.name, ()):
            own = labelled.get(parent.span, Mark())
            target = linked.get(parent.span) or (parent.span and _nearest(example.text, parent.span, others))
            yield Mark(own.label, parent.span, target, score=parent.score, label_score=own.score)


def opinion_source(tasks: Sequence[TaskConfig]) -> LabelledSpans | None:
    """The task whose labels are praise and criticism. Tuples come before labelled aspects."""
    polar = [
        task
        for task in tasks
        if (task.shape is Shape.TUPLES and not task.labels)
        or (task.shape in (Shape.TUPLES, Shape.SPAN_LABEL) and any(map(tone, task.labels)))
    ]
    best = min(polar, key=lambda task: (task.shape is not Shape.TUPLES, task.name != "polarity"), default=None)
    return LabelledSpans.of(best, tasks) if best else None


def with_negation(text: str, opinion: Range) -> Range:
    """Annotators often mark only "good" in "not very good"."""
    negation = _NEGATION.search(text, max(0, opinion[0] - _NEGATION_REACH), opinion[0])
    return (negation.start(), opinion[1]) if negation else opinion


def _nearest(text: str, span: Range, others: list[Range]) -> Range | None:
    """In the same clause, and if possible with no comma between."""
    place, candidates = bisect_left(others, span), []
    for other in others[max(0, place - 1) : place + 2]:
        between = text[min(span[1], other[1]) : max(span[0], other[0])]
        if other != span and len(between) <= _FARTHEST_OPINION and not _CLAUSE_BREAK.search(between):
            candidates.append(("," in between, len(between), other))
    return min(candidates)[2] if candidates else None
