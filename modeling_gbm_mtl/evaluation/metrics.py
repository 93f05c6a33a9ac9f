"""Scores from outcomes. docs/own-data.md defines each one. A score with nothing to count is 0."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.stats import rankdata

from ..model.task_config import STATEMENTS_KIND, Shape, TaskConfig, labelling_task
from . import outcomes as compare
from .outcomes import Compare, Outcome, Tasks, Verdicts, verdicts

Scores = dict[str, float]


@dataclass(frozen=True)
class Tally:
    right: int
    gold: int
    predicted: int

    @property
    def precision(self) -> float:
        return self.right / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.right / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return _harmonic_mean(self.precision, self.recall)

    def scores(self, prefix: str = "") -> Scores:
        return {f"{prefix}f1": self.f1, f"{prefix}precision": self.precision, f"{prefix}recall": self.recall}


def _harmonic_mean(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a + b else 0.0


def by_label(outcomes: Sequence[Outcome]) -> dict[str, Tally]:
    gold, predicted, right = Counter[str](), Counter[str](), Counter[str]()
    for outcome in outcomes:
        if outcome.gold is not None:
            gold[outcome.gold] += outcome.count
        if outcome.predicted is not None:
            predicted[outcome.predicted] += outcome.count
            right[outcome.predicted] += outcome.count * (outcome.gold == outcome.predicted)
    return {label: Tally(right[label], gold[label], predicted[label]) for label in sorted(gold | predicted)}


def micro(outcomes: Sequence[Outcome], background: str | None = None) -> Tally:
    tallies = [tally for label, tally in by_label(outcomes).items() if label != background]
    return Tally(sum(t.right for t in tallies), sum(t.gold for t in tallies), sum(t.predicted for t in tallies))


def _mean(values: Sequence[float]) -> float:
    return fmean(values) if values else 0.0


def _size(outcomes: Sequence[Outcome]) -> int:
    return sum(outcome.count for outcome in outcomes)


def accuracy(outcomes: Sequence[Outcome]) -> float:
    return _size([outcome for outcome in outcomes if outcome.gold == outcome.predicted]) / (_size(outcomes) or 1)


def macro_f1(outcomes: Sequence[Outcome]) -> float:
    return _mean([tally.f1 for tally in by_label(outcomes).values()])


def f1_of_macro_averages(outcomes: Sequence[Outcome]) -> float:
    """The published SC-F1: the harmonic mean of macro precision and macro recall."""
    tallies = by_label(outcomes).values()
    return _harmonic_mean(_mean([tally.precision for tally in tallies]), _mean([tally.recall for tally in tallies]))


def matched(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Those whose span was found, whatever its label."""
    return [outcome for outcome in outcomes if outcome.gold is not None and outcome.predicted is not None]


def _score_spans(task: TaskConfig, tasks: Tasks, outcomes: Sequence[Outcome]) -> Scores:
    return micro(outcomes).scores(f"{task.name}_")


def _score_statements(task: TaskConfig, tasks: Tasks, outcomes: Sequence[Outcome]) -> Scores:
    tallies = by_label(outcomes)
    apart = {f"{task.name}_{label}_f1": tallies[label].f1 if label in tallies else 0.0 for label in task.labels}
    return micro(outcomes).scores(f"{task.name}_") | apart


def _score_classes(task: TaskConfig, tasks: Tasks, outcomes: Sequence[Outcome]) -> Scores:
    scores = micro(outcomes, task.background).scores(f"{task.name}_") if task.background else {}
    return scores | {f"{task.name}_accuracy": accuracy(outcomes), f"{task.name}_macro_f1": macro_f1(outcomes)}


def _score_span_labels(task: TaskConfig, tasks: Tasks, outcomes: Sequence[Outcome]) -> Scores:
    found = matched(outcomes)
    return micro(outcomes).scores(f"{task.of}_{task.name}_") | {
        f"{task.name}_f1": f1_of_macro_averages(found),
        f"{task.name}_macro_f1": macro_f1(found),
        f"{task.name}_accuracy": accuracy(found),
    }


def _score_links(task: TaskConfig, tasks: Tasks, outcomes: Sequence[Outcome]) -> Scores:
    labelling = labelling_task(task, tasks.values())
    labelled = micro(outcomes)
    pairs = Tally(_size(matched(outcomes)), labelled.gold, labelled.predicted).scores(f"{task.name}_")
    if labelling is None:
        return pairs
    triplets = [outcome for outcome in outcomes if outcome.gold not in (task.name, *labelling.ignore)]
    return micro(triplets).scores(f"{task.name}_triplet_") | pairs


def _score_tuples(task: TaskConfig, tasks: Tasks, outcomes: Sequence[Outcome]) -> Scores:
    groups = {
        "stated": [each for each in outcomes if each.span and each.target],
        "unstated_aspect": [each for each in outcomes if not each.span],
        "unstated_opinion": [each for each in outcomes if not each.target],
    }
    apart = {f"{task.name}_{name}_f1": micro(group).f1 for name, group in groups.items()}
    return micro(outcomes).scores(f"{task.name}_") | apart


def _score_sets(task: TaskConfig, tasks: Tasks, outcomes: Sequence[Outcome]) -> Scores:
    return micro(outcomes).scores(f"{task.name}_") | {f"{task.name}_macro_f1": macro_f1(outcomes)}


def _score_values(task: TaskConfig, tasks: Tasks, outcomes: Sequence[Outcome]) -> Scores:
    rows = np.array([(each.gold, each.predicted) for each in outcomes], dtype=float).reshape(-1, 2)
    gold, predicted = rows.repeat([outcome.count for outcome in outcomes], axis=0).T
    pearson = spearman = 0.0
    if outcomes and np.ptp(gold) and np.ptp(predicted):
        pearson, spearman = (
            np.corrcoef(each)[0, 1].item() for each in ([gold, predicted], rankdata([gold, predicted], axis=1))
        )
    errors = (predicted - gold).tolist()
    scores = {"pearson": pearson, "spearman": spearman, "mae": _mean([*map(abs, errors)]), "bias": _mean(errors)}
    return {f"{task.name}_{name}": value for name, value in scores.items()}


@dataclass(frozen=True)
class Scorer:
    compare: Compare
    score: Callable[[TaskConfig, Tasks, Sequence[Outcome]], Scores]  # Its first key is the task's main score.
    has_labels: bool = True
    verdicts: Verdicts = verdicts


SCORERS = {
    Shape.SPANS: Scorer(compare.compare_spans, _score_spans),
    Shape.TAGS: Scorer(compare.compare_tags, _score_classes),
    Shape.SPAN_LABEL: Scorer(compare.compare_span_labels, _score_span_labels),
    Shape.LINKS: Scorer(compare.compare_links, _score_links, verdicts=compare.link_verdicts),
    Shape.TUPLES: Scorer(compare.compare_tuples, _score_tuples, verdicts=compare.tuple_verdicts),
    Shape.LABEL: Scorer(compare.compare_one, _score_classes),
    Shape.LABELS: Scorer(compare.compare_sets, _score_sets),
    Shape.NUMBER: Scorer(compare.compare_numbers, _score_values, has_labels=False),
}


_STATEMENTS_SCORER = Scorer(compare.compare_sentences, _score_statements, verdicts=compare.statement_verdicts)


def scorer_of(task: TaskConfig) -> Scorer:
    return _STATEMENTS_SCORER if task.kind == STATEMENTS_KIND else SCORERS[task.shape]


def score_keys(task: TaskConfig, tasks: Tasks) -> list[str]:
    """The names of a task's scores, the main one first."""
    return list(scorer_of(task).score(task, tasks, []))
