"""The plain section on tasks that find neither statements nor opinions, such as a text's class."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.ticker import MaxNLocator

from modeling_gbm_mtl.model.annotations import Mark
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

from ..reviews import Review
from .figures import Bar, TaskFigures
from .marks import count_words

_MOST_BARS = 200
_MOST_BINS = 12

_Found = list[tuple[int, Mark]]  # Each mark, with its review's place.


def task_figures(reviews: Sequence[Review], counted: Sequence[int], tasks: Sequence[TaskConfig]) -> list[TaskFigures]:
    """Tags on every word mostly serve another task, and so come last."""
    shown = sorted(tasks, key=lambda task: task.shape is Shape.TAGS and task.background is None)
    shown = [task for task in shown if task.shape is not Shape.LINKS]
    return [replace(_task(reviews, counted, task), is_marking=task.marks_some_words) for task in shown]


def _task(reviews: Sequence[Review], counted: Sequence[int], task: TaskConfig) -> TaskFigures:
    read = [place for place in counted if task.name in reviews[place].marks]
    found = [(place, mark) for place in read for mark in reviews[place].marks[task.name]]
    found = [(place, mark) for place, mark in found if task.background is None or mark.label != task.background]
    name = task.name.replace("_", " ")
    if task.shape is Shape.NUMBER:
        values = _values(reviews, found, task)
        mean = float(np.mean(values)) if values else None
        return TaskFigures(f"Texts by {name}", len(values), "text", len(read), mean, _bins(values))
    if task.shape in (Shape.LABEL, Shape.LABELS):
        return TaskFigures(f"Texts by {name}", len(found), "text", len(read), None, _bars(reviews, found, task, False))
    if task.shape is not Shape.TAGS:
        title = f"Most mentioned: {task.of}, by {name}" if task.of else f"Most mentioned: {name}"
        return TaskFigures(title, len(found), "text", len(read), None, _bars(reviews, found, task, True))
    if task.background is None:
        return TaskFigures(f"Words by {name}", len(found), "word", len(found), None, _bars(reviews, found, task, False))
    words = sum(count_words(reviews[place].text) for place in read)
    return TaskFigures(f"Words marked as {name}", len(found), "word", words, None, _bars(reviews, found, task, True))


def _bars(reviews: Sequence[Review], found: _Found, task: TaskConfig, by_phrase: bool) -> list[Bar]:
    """One for each label, or for each phrase whatever its case and spacing."""
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    examples: dict[str, int] = {}
    for place, mark in found:
        label, span = mark.label or task.name, mark.span or mark.target
        name = " ".join(reviews[place].quote(span).split()) if by_phrase and span else label
        key = name.casefold()
        labels[key][label] += 1
        spellings[key][name] += 1
        examples.setdefault(key, place)
    commonest = sorted(labels, key=lambda key: -labels[key].total())[:_MOST_BARS]
    return [
        Bar(spellings[key].most_common(1)[0][0], labels[key].total(), labels[key], examples[key]) for key in commonest
    ]


def _values(reviews: Sequence[Review], found: _Found, task: TaskConfig) -> list[float]:
    values = []
    for place, mark in found:
        if mark.value is None or not math.isfinite(mark.value):
            where = f"{reviews[place].source}, row {reviews[place].row}"
            raise UsageError(f"{where}, {task.name}: expected a finite number, found {mark.value}.")
        values.append(mark.value)
    return values


def _bins(values: list[float]) -> list[Bar]:
    """Of a round width. Each holds its lower edge, and the last its upper one too."""
    if len(set(values)) < 2:
        return [Bar(f"{value:,.6g}", len(values), {}, None) for value in set(values)]
    ticks = MaxNLocator(_MOST_BINS, steps=[1, 2, 5, 10]).tick_values(min(values), max(values))
    edges = np.array([float(f"{tick:.12g}") for tick in ticks])  # Unrounded, 3 * 0.1 lies above 0.3.
    bins = zip(edges, edges[1:], np.histogram(np.clip(values, edges[0], edges[-1]), edges)[0].tolist(), strict=False)
    return [Bar(f"{low:,.10g} to {high:,.10g}", count, {}, None) for low, high, count in bins]
