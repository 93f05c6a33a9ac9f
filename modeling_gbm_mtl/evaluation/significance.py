"""How sure a score is: the bootstrap over examples, and tests over seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .outcomes import Outcome
from .scoring import Judged, key_prefixes

RESAMPLES = 2000
_MIDDLE_95 = (0.025, 0.975)

Interval = tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    """`difference` is the second model's score less the first one's, and `low` to `high` its 95% interval."""

    first: float
    second: float
    difference: float
    low: float
    high: float
    p: float


def _resampled(judged: Judged, resamples: int) -> np.ndarray:
    """The task's main score on each resample. Resamples depend only on the number of examples, so they pair up."""
    cells: dict[tuple[str | None, str | None], int] = {}
    rows = [row for row, outcomes in enumerate(judged.outcomes) for _ in outcomes]
    columns = [cells.setdefault((each.gold, each.predicted), len(cells)) for each in judged.all_outcomes]
    size = len(judged.examples)
    counts = sparse.csr_array((np.ones(len(rows), dtype=int), (columns, rows)), shape=(len(cells), size))
    rng = np.random.default_rng(0)
    scores = []
    for _ in range(resamples):
        totals = (counts @ np.bincount(rng.integers(size, size=size), minlength=size)).tolist()
        outcomes = [Outcome(*cell, count=total) for cell, total in zip(cells, totals, strict=True) if total]
        scores.append(next(iter(judged.score(outcomes).values())))
    return np.array(scores)


def main_scores(judged: Sequence[Judged]) -> Iterator[tuple[str, float, Judged]]:
    for each, prefix in zip(judged, key_prefixes(judged), strict=True):
        key, value = next(iter(each.score(each.all_outcomes).items()))
        yield prefix + key, value, each


def intervals(judged: Sequence[Judged], resamples: int = RESAMPLES) -> dict[str, Interval]:
    """The 95% percentile interval of each task's main score."""
    return {key: _interval(_resampled(each, resamples)) for key, _, each in main_scores(judged)}


def _interval(values: np.ndarray) -> Interval:
    low, high = np.quantile(values, _MIDDLE_95).tolist()
    return low, high


def paired_bootstrap(
    first: Sequence[Judged], second: Sequence[Judged], resamples: int = RESAMPLES
) -> dict[str, Comparison]:
    """A two-tailed test of each main score that two models have on the same examples."""
    others = {key: (value, each) for key, value, each in main_scores(second)}
    comparisons = {}
    for key, value, each in main_scores(first):
        if key in others:
            other_value, other = others[key]
            gains = _resampled(other, resamples) - _resampled(each, resamples)
            fewer = min(int((gains <= 0).sum()), int((gains >= 0).sum()))
            p = min(1.0, 2 * (fewer + 1) / (resamples + 1))
            comparisons[key] = Comparison(value, other_value, other_value - value, *_interval(gains), p)
    return comparisons


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Corrected for the number of comparisons, so that any p below 0.05 keeps the chance of a false finding there."""
    from statsmodels.stats.multitest import multipletests  # Slow to import, and only studies need it.

    tested = [p for p in p_values if p is not None]
    corrected = iter(multipletests(tested, method="holm")[1].tolist() if tested else ())
    return [None if p is None else next(corrected) for p in p_values]
