"""Where a model goes wrong: scores by label and by column, confusion tables, and the mistakes themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from data_scripts.headers import cell_text, find_column

from ..model.annotations import Example, Range
from ..model.errors import UsageError, suggest
from ..model.task_config import Shape, TaskConfig
from .metrics import Scores, by_label, scorer_of
from .outcomes import Outcome
from .scoring import Judged

NOTHING = "(none)"


@dataclass(frozen=True)
class Mistake:
    task: str
    span: str | None
    start: int | None
    end: int | None
    linked_to: str | None
    gold: str | None
    predicted: str | None
    text: str
    text_pair: str | None
    place: str
    category: str | None = None


def label_scores(judged: Judged) -> dict[str, Scores]:
    tallies = by_label(judged.all_outcomes) if scorer_of(judged.task).has_labels else {}
    return {label: tally.scores() | {"support": tally.gold} for label, tally in tallies.items()}


def confusion(judged: Judged) -> dict[str, dict[str, int]]:
    """Counts by gold label, then by predicted label."""
    outcomes = judged.all_outcomes if scorer_of(judged.task).has_labels else []
    counts = Counter((outcome.gold or NOTHING, outcome.predicted or NOTHING) for outcome in outcomes)
    labels = sorted({label for pair in counts for label in pair}, key=lambda label: (label == NOTHING, label))
    return {gold: {predicted: counts[gold, predicted] for predicted in labels} for gold in labels}


def require_column(examples: Sequence[Example], column: str) -> None:
    names = dict.fromkeys(name for example in examples for name in (*example.meta, *example.marks))
    if find_column(names, column) is None:
        raise UsageError(f"--by {column}: the data has no such column or task. {suggest(column, names)}")


def scores_by(judged: Judged, column: str) -> dict[str, Scores]:
    """`column` is one of the data's other columns, or a task, whose gold label at each place then names the group."""
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for example, outcomes in zip(judged.examples, judged.outcomes, strict=True):
        task, key = find_column(example.marks, column), find_column(example.meta, column)
        for outcome in outcomes:
            value = _gold_label(example, task, outcome.span) if task else cell_text(example.meta.get(key or ""))
            groups[value or NOTHING].append(outcome)
    return {
        value: judged.score(outcomes) | {"support": _support(outcomes, judged.task)}
        for value, outcomes in sorted(groups.items())
    }


def _support(outcomes: Sequence[Outcome], task: TaskConfig) -> int:
    background = task.background if task.shape is Shape.TAGS else None  # A span that has that label still counts.
    return sum(outcome.gold not in (None, background) for outcome in outcomes)


def _gold_label(example: Example, task: str, span: Range | None) -> str | None:
    marks = (m for m in example.marks[task] if m.span is None or (span and m.span[0] <= span[0] < m.span[1]))
    return next((mark.label or task for mark in marks), None)


def mistakes(judged: Judged) -> Iterator[Mistake]:
    for example, outcomes in zip(judged.examples, judged.outcomes, strict=True):
        for outcome in (outcome for outcome in outcomes if outcome.gold != outcome.predicted):
            span, target = (example.text[slice(*each)] if each else None for each in (outcome.span, outcome.target))
            start, end = outcome.span or (None, None)
            where = example.text, example.text_pair, example.place
            yield Mistake(
                judged.task.name, span, start, end, target, outcome.gold, outcome.predicted, *where, outcome.category
            )


def analysis_of(judged: Judged, by: Sequence[str]) -> dict[str, Any]:
    return {
        "labels": label_scores(judged),
        "confusion": confusion(judged),
        "by": {column: scores_by(judged, column) for column in by},
    }
