"""Shares of reviews, and whether two of them differ.

`flags` is a sparse matrix of (reviews, subjects), with 1 where a review speaks of a subject, such as a problem.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

from .figures import FEW, Comparison, Interval

FALSE_DISCOVERY_RATE = 0.05


class Unlike(NamedTuple):
    column: int
    group: int
    subject: int
    shares: Comparison


def flags_of(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csc_array:
    """1 at each pair, however often it is given. A pair with a negative column is left out."""
    is_kept = columns >= 0
    pairs = (rows[is_kept], columns[is_kept])
    return sparse.csc_array((np.ones(is_kept.sum(), dtype=bool), pairs), shape=shape).astype(np.int64)


def counts_by(code_of: np.ndarray, codes: int, flags: sparse.csc_array) -> np.ndarray:
    """(codes, subjects): the reviews of each code that have each flag. A code of -1 is left out."""
    return (flags_of(np.arange(len(code_of)), code_of, (len(code_of), codes)).T @ flags).toarray()


def compare(count: int, reviews: int, other_count: int, other_reviews: int, p_value: float | None = None) -> Comparison:
    """With Newcombe's interval, if the difference was tested or the data would do for a test."""
    counts = (int(count), int(reviews), int(other_count), int(other_reviews))
    if p_value is None and min(reviews, other_reviews, count + other_count) < FEW:
        return Comparison(*counts, None)
    return Comparison(*counts, _difference(*counts), p_value)


@lru_cache(maxsize=2**14)  # This and the next: an edit in the app changes few of a report's many tables.
def _difference(count: int, reviews: int, other_count: int, other_reviews: int) -> Interval:
    low, high = confint_proportions_2indep(count, reviews, other_count, other_reviews, method="newcomb")
    return Interval(count / reviews - other_count / other_reviews, float(low), float(high))


@lru_cache(maxsize=2**16)
def _fishers_p(count: int, drawn: int, flagged: int, reviews: int) -> float:
    chances = chances_of_counts(reviews, flagged, drawn)
    return min(1.0, 2 * float(min(chances[: count + 1].sum(), chances[count:].sum())))


def chances_of_counts(reviews: int, flagged: int, drawn: int) -> np.ndarray:
    """Of 0, 1, 2... flagged reviews among those drawn at random. A table is far faster than SciPy's hypergeom."""
    logs, fewest = _log_factorials(int(reviews)), max(flagged + drawn - reviews, 0)
    counts = np.arange(fewest, min(flagged, drawn) + 1)
    margins = logs[[flagged, reviews - flagged, drawn, reviews - drawn]].sum() - logs[reviews]
    cells = logs[counts] + logs[flagged - counts] + logs[drawn - counts] + logs[reviews - flagged - drawn + counts]
    return np.concatenate([np.zeros(fewest), np.exp(margins - cells)])


@lru_cache(maxsize=8)
def _log_factorials(most: int) -> np.ndarray:
    return special.gammaln(np.arange(most + 1) + 1)


def corrected(p_values: Sequence[float], method: str) -> list[float]:
    return multipletests(p_values, method=method)[1].tolist() if len(p_values) else []


def unlike_groups(columns: Sequence[tuple[np.ndarray, int]], flags: sparse.csc_array) -> list[Unlike]:
    """Fisher's test of each group against the other reviews; those that pass, clearest first.

    A column is each review's group, or -1 if it takes no part, and the number of groups to test.
    """
    tested, p_values = [], []
    for column, (group_of, named) in enumerate(columns):
        sizes = np.bincount(group_of[group_of >= 0], minlength=named)
        counts = counts_by(group_of, len(sizes), flags)
        total, overall = int(sizes.sum()), counts.sum(0)
        is_testable = np.outer((sizes >= FEW) & (total - sizes >= FEW), overall >= FEW)[:named]
        for group, subject in np.argwhere(is_testable).tolist():
            count, size, flagged = int(counts[group, subject]), int(sizes[group]), int(overall[subject])
            p_values.append(_fishers_p(count, size, flagged, total))
            tested.append((column, group, subject, (count, size, flagged - count, total - size)))
    found = [
        Unlike(column, group, subject, compare(*table, p_value))
        for (column, group, subject, table), p_value in zip(tested, corrected(p_values, "fdr_bh"), strict=True)
        if p_value < FALSE_DISCOVERY_RATE
    ]
    return sorted(found, key=lambda each: each.shares.p_value or 0)
