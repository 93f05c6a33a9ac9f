"""What a complaint costs in rating points, and so what to fix first."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse, stats
from statsmodels.stats.meta_analysis import combine_effects

from .figures import FEW, Interval

_LEAST_WEIGHT = 0.25  # Of the typical cost: a common complaint matters even where the ratings do not show it.
_NO_SPREAD = 1e-6


def rating_costs(ratings: np.ndarray, complaints: sparse.csc_array, others: sparse.csc_array) -> list[Interval | None]:
    """Least squares of the rating on each complaint, with `others` held fixed too. None where the data cannot tell.

    It is solved from the sparse design's Gram matrix, since a dense design of a large file would take gigabytes.
    """
    is_rated = ~np.isnan(ratings)
    design = sparse.hstack([complaints, others, np.ones((len(ratings), 1))], format="csr", dtype=float)[is_rated]
    ratings, gram = ratings[is_rated], (design.T @ design).toarray()
    inverse, rank = linalg.pinvh(gram, rtol=1e-10, return_rank=True)
    costs: list[Interval | None] = [None] * complaints.shape[1]
    degrees = len(ratings) - rank
    effects = inverse @ (design.T @ ratings)
    squares = (ratings - design @ effects) ** 2
    if degrees < FEW or squares.mean() < _NO_SPREAD:
        return costs
    classical = np.diag(inverse) * squares.sum() / degrees
    robust = np.diag(inverse @ (design.T @ design.multiply(squares[:, None])).toarray() @ inverse)
    # Robust (HC1) errors allow for the ends of the scale, but are too small for a rare complaint. Take the larger.
    variances = np.maximum(classical, robust * len(ratings) / degrees)
    # Two complaints that always come together cannot be told apart.
    is_identified = np.isclose(np.diag(inverse @ gram), 1)
    has_data = (np.diag(gram) >= FEW) & (len(ratings) - np.diag(gram) >= FEW)
    quantile = stats.t.ppf(0.975, degrees)
    for place in np.flatnonzero((is_identified & has_data)[: len(costs)]):
        cost, margin = -float(effects[place]), float(quantile * np.sqrt(variances[place]))
        costs[place] = Interval(cost, cost - margin, cost + margin)
    return costs


def ranked(counts: Sequence[int], costs: Sequence[Interval | None]) -> list[int]:
    """Places, by count times cost. A cost is drawn to the typical one as far as it is uncertain, or luck would rank."""
    weights = np.ones(len(counts))
    known = {place: cost for place, cost in enumerate(costs) if cost}
    if len(known) > 1:
        estimates = np.array([cost.estimate for cost in known.values()])
        variances = np.array([(cost.high - cost.estimate) / stats.norm.ppf(0.975) for cost in known.values()]) ** 2
        with warnings.catch_warnings(action="ignore"):  # About costs that differ by less than chance.
            between = max(float(combine_effects(estimates, variances, method_re="dl").tau2), 0)
        typical = np.average(estimates, weights=1 / (variances + between))
        if typical > 0:
            drawn = typical + (estimates - typical) * between / (variances + between)
            weights[list(known)] = np.maximum(drawn / typical, _LEAST_WEIGHT)
    return np.argsort(-weights * np.array(counts), kind="stable").tolist()
