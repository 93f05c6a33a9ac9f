"""Shares of reviews, and whether two of them differ.

`flags` is a sparse matrix of (reviews, subjects), with 1 where a review speaks of a subject, such as a problem.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from statsmodels.stats.multitest import multipletests

from .figures import FEW, Comparison, Interval

FALSE_DISCOVERY_RATE = 0.05
Z_95 = float(special.ndtri(0.975))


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


def _difference(count: int, reviews: int, other_count: int, other_reviews: int) -> Interval:
    """A report has thousands, and statsmodels takes a millisecond for each."""
    (below, above), (other_below, other_above) = _margins(count, reviews), _margins(other_count, other_reviews)
    gap = count / reviews - other_count / other_reviews
    return Interval(gap, gap - math.hypot(below, other_above), gap + math.hypot(above, other_below))


def _margins(count: int, reviews: int) -> tuple[float, float]:
    """How far Wilson's interval reaches below a share, and above it."""
    shift = (count + Z_95**2 / 2) / (reviews + Z_95**2) - count / reviews
    reach = Z_95 * math.sqrt(count * (reviews - count) / reviews + Z_95**2 / 4) / (reviews + Z_95**2)
    return reach - shift, reach + shift


@lru_cache(maxsize=2**16)  # An edit in the app changes few of a report's many tables.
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
    tested = np.zeros((0, 7), dtype=int)
    for column, (group_of, named) in enumerate(columns):
        sizes = np.bincount(group_of[group_of >= 0], minlength=named)
        counts = counts_by(group_of, len(sizes), flags)
        total, overall = sizes.sum(), counts.sum(0)
        group, subject = np.outer((sizes >= FEW) & (total - sizes >= FEW), overall >= FEW)[:named].nonzero()
        own = np.broadcast_arrays(column, group, subject, counts[group, subject], sizes[group], overall[subject], total)
        tested = np.vstack([tested, np.column_stack(own)])
    p_values = np.array(corrected(list(map(_fishers_p, *tested[:, 3:].T.tolist())), "fdr_bh"))
    passes = p_values < FALSE_DISCOVERY_RATE
    found = [
        Unlike(column, group, subject, compare(count, size, flagged - count, total - size, p_value))
        for (column, group, subject, count, size, flagged, total), p_value in zip(
            tested[passes].tolist(), p_values[passes].tolist(), strict=True
        )
    ]
    return sorted(found, key=lambda each: each.shares.p_value or 0)
