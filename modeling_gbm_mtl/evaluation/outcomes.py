"""Gold set beside predictions, one decision at a time. Every metric and table is made from these."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from ..model.agreement import statements_at
from ..model.annotations import Example, Mark, Range
from ..model.prediction import Analysis
from ..model.task_config import TaskConfig, labelling_task
from .confidence import Verdict

Key = tuple[Range | None, Range | None] | tuple[Range | None, Range | None, str | None]


@dataclass(frozen=True, slots=True)
class Outcome:
    """`gold` is None for something found that is not there, and `predicted` for something missed."""

    gold: Any  # A label, or a number.
    predicted: Any
    span: Range | None = None
    target: Range | None = None
    category: str | None = None
    count: int = 1  # How many like decisions it stands for, in a resample.


Tasks = Mapping[str, TaskConfig]
Compare = Callable[[TaskConfig, Tasks, Example, Analysis], Iterable[Outcome]]
Verdicts = Callable[[TaskConfig, Example, Sequence[Outcome], Analysis], Iterable[Verdict]]


def paired(gold: Iterable[tuple[Key, str]], predicted: Iterable[tuple[Key, str]]) -> Iterator[Outcome]:
    """Match by exact place. At one place, equal labels pair up first."""
    places: dict[Key, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for side, items in enumerate((gold, predicted)):
        for key, label in items:
            places[key][side].add(label)
    for key, (gold_labels, predicted_labels) in places.items():
        yield from (Outcome(label, label, *key) for label in sorted(gold_labels & predicted_labels))
        rest = zip_longest(sorted(gold_labels - predicted_labels), sorted(predicted_labels - gold_labels))
        yield from (Outcome(*labels, *key) for labels in rest)


def _keyed(marks: Iterable[Mark], default_label: str) -> list[tuple[Key, str]]:
    return [((mark.span, mark.target), mark.label or default_label) for mark in marks]


def _is_annotated(span: Range | None, example: Example, tasks: Iterable[str]) -> bool:
    limits = (example.annotated[task] for task in tasks if task in example.annotated)
    return span is None or all(any(span[0] < end and start < span[1] for start, end in ranges) for ranges in limits)


def compare_spans(task: TaskConfig, tasks: Tasks, example: Example, analysis: Analysis) -> Iterator[Outcome]:
    if task.name in example.marks:
        outcomes = paired(_keyed(example.marks[task.name], task.name), _keyed(analysis.marks[task.name], task.name))
        yield from (outcome for outcome in outcomes if _is_annotated(outcome.span, example, [task.name]))


def compare_sentences(task: TaskConfig, tasks: Tasks, example: Example, analysis: Analysis) -> Iterator[Outcome]:
    """Which labels each sentence holds, wherever in it the statements start and end."""
    if task.name not in example.marks:
        return
    sides = [sorted(marks[task.name], key=lambda mark: mark.span or ()) for marks in (example.marks, analysis.marks)]
    sentences = analysis.sentences or [mark.span for mark in sides[0] if mark.span]  # An unread text misses them all.
    for sentence in (each for each in sentences if _is_annotated(each, example, [task.name])):
        gold, predicted = ({mark.label or task.name for mark in statements_at(sentence, side)} for side in sides)
        for label in sorted(gold | predicted):
            yield Outcome(label if label in gold else None, label if label in predicted else None, sentence)


def compare_tags(task: TaskConfig, tasks: Tasks, example: Example, analysis: Analysis) -> Iterator[Outcome]:
    if task.name not in example.marks:
        return
    words = analysis.words
    gold, predicted = (
        {word: mark.label or task.name for mark in marks for word in words.touched_by(mark.span)}
        for marks in (example.marks[task.name], analysis.marks[task.name])
    )
    for word in words.inside(example.annotated.get(task.name)):
        label = gold.get(word, task.background)
        if label is not None and label not in task.ignore:
            yield Outcome(label, predicted.get(word, task.background), words.ranges[word])


def _describes_spans(task: TaskConfig, example: Example) -> bool:
    # Where there is no span there is nothing to hang a label on, yet every span found there is a mistake.
    return task.name in example.marks or example.marks.get(task.parents[0]) == []


def compare_span_labels(task: TaskConfig, tasks: Tasks, example: Example, analysis: Analysis) -> Iterator[Outcome]:
    if not _describes_spans(task, example):
        return
    marks, of = example.marks.get(task.name, []), task.parents[0]
    gold = [mark for mark in marks if mark.label not in task.ignore]
    # Spans with an ignored label, or with none, count neither for nor against.
    unscored = {mark.span for mark in (*example.marks.get(of, ()), *marks)} - {mark.span for mark in gold}
    for outcome in paired(_keyed(gold, task.name), _keyed(analysis.marks[task.name], task.name)):
        is_known = outcome.gold is not None or (of in example.marks and outcome.span not in unscored)
        if is_known and _is_annotated(outcome.span, example, [task.name, of]):
            yield outcome


def compare_links(task: TaskConfig, tasks: Tasks, example: Example, analysis: Analysis) -> Iterator[Outcome]:
    """A link's label is that of the span that it starts from, unless the gold link has its own."""
    if not _describes_spans(task, example):
        return
    labelling = labelling_task(task, tasks.values())

    def links(marks: Mapping[str, Sequence[Mark]]) -> list[tuple[Key, str]]:
        labels = {mark.span: mark.label for mark in marks.get(labelling.name, ())} if labelling else {}
        return [
            ((link.span, link.target), (labelling and (link.label or labels.get(link.span))) or task.name)
            for link in marks.get(task.name, ())
        ]

    outcomes = paired(links(example.marks), links(analysis.marks))
    yield from (outcome for outcome in outcomes if _is_annotated(outcome.span, example, [task.name, task.parents[0]]))


def _tuple_key(mark: Mark, example: Example, task: TaskConfig) -> Key:
    """The parts that the gold has. A gold tuple may lack a category where others of its source have one."""
    unknown = example.unknown.get(task.name, ())
    opinion = None if "opinion" in unknown else mark.target
    bare = ((gold.span, gold.target) for gold in example.marks[task.name] if gold.category is None)
    is_scored = task.categories and "category" not in unknown and (mark.span, opinion) not in bare
    return mark.span, opinion, mark.category.label if mark.category and is_scored else None


def compare_tuples(task: TaskConfig, tasks: Tasks, example: Example, analysis: Analysis) -> Iterator[Outcome]:
    if task.name in example.marks:
        gold, predicted = (
            [
                (_tuple_key(mark, example, task), mark.label or task.name)
                for mark in marks[task.name]
                if _is_annotated(mark.target or mark.span or mark.sentence, example, [task.name])
            ]
            for marks in (example.marks, analysis.marks)
        )
        yield from paired(gold, predicted)


def compare_one(task: TaskConfig, tasks: Tasks, example: Example, analysis: Analysis) -> Iterator[Outcome]:
    for gold, predicted in zip(example.marks.get(task.name, ()), analysis.marks[task.name], strict=False):
        if gold.label not in task.ignore:
            yield Outcome(gold.label, predicted.label)


def compare_numbers(task: TaskConfig, tasks: Tasks, example: Example, analysis: Analysis) -> Iterator[Outcome]:
    for gold, predicted in zip(example.marks.get(task.name, ()), analysis.marks[task.name], strict=False):
        yield Outcome(gold.value, predicted.value)


def compare_sets(task: TaskConfig, tasks: Tasks, example: Example, analysis: Analysis) -> Iterator[Outcome]:
    if task.name in example.marks:
        gold, predicted = ({mark.label for mark in marks[task.name]} for marks in (example.marks, analysis.marks))
        for label in sorted(map(str, (gold | predicted) - {*task.ignore, *example.unknown.get(task.name, ())})):
            yield Outcome(label if label in gold else None, label if label in predicted else None)


def verdicts(task: TaskConfig, example: Example, outcomes: Sequence[Outcome], analysis: Analysis) -> Iterator[Verdict]:
    """The score of each reported prediction, and whether it is right. A span's label counts if the span is right."""
    scores = {(mark.span, mark.label or task.name): mark.score for mark in analysis.marks[task.name]}
    for outcome in outcomes:
        score = scores.get((outcome.span, outcome.predicted))
        if score is not None and not (task.of and outcome.gold is None):
            yield score, outcome.gold == outcome.predicted


def statement_verdicts(
    task: TaskConfig, example: Example, _: Sequence[Outcome], analysis: Analysis
) -> Iterator[Verdict]:
    """A statement is right if it overlaps one of its label."""
    gold = sorted(example.marks.get(task.name, ()), key=lambda mark: mark.span or ())
    for mark in analysis.marks[task.name] if task.name in example.marks else ():
        if _is_annotated(mark.span, example, [task.name]):
            yield mark.score, any(mark.label == (each.label or task.name) for each in statements_at(mark.span, gold))


def link_verdicts(task: TaskConfig, _: Example, outcomes: Sequence[Outcome], analysis: Analysis) -> Iterator[Verdict]:
    """A link is right whatever the label of its span, which is another task's."""
    scores = {(mark.span, mark.target): mark.score for mark in analysis.marks[task.name]}
    return ((scores[each.span, each.target], each.gold is not None) for each in outcomes if each.predicted is not None)


def tuple_verdicts(
    task: TaskConfig, example: Example, outcomes: Sequence[Outcome], analysis: Analysis
) -> Iterator[Verdict]:
    if task.category_apart:  # The score says nothing of the category.
        task = replace(task, categories=())
        outcomes = list(compare_tuples(task, {}, example, analysis))
    marks = sorted(analysis.marks[task.name], key=lambda mark: mark.score) if outcomes else []
    scores = {(_tuple_key(mark, example, task), mark.label): mark.score for mark in marks}
    for each in (outcome for outcome in outcomes if outcome.predicted is not None):
        yield scores[(each.span, each.target, each.category), each.predicted], each.gold == each.predicted
