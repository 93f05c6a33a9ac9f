"""What a complaint costs in rating points, and so what to fix first."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse, stats
from scipy.linalg import lapack
from statsmodels.stats.meta_analysis import combine_effects

from .figures import FEW, Interval
from .shares import Z_95

_LEAST_WEIGHT = 0.25  # Of the typical cost: a common complaint matters even where the ratings do not show it.
_NO_SPREAD = 1e-6


def rating_costs(ratings: np.ndarray, complaints: sparse.csc_array, others: sparse.csc_array) -> list[Interval | None]:
    """Least squares of the rating on each complaint, with `others` held fixed too. None where the data cannot tell.

    It is solved from the sparse design's Gram matrix, since a dense design of a large file would take gigabytes.
    """
    is_rated = ~np.isnan(ratings)
    design = sparse.hstack([complaints, others, np.ones((len(ratings), 1))], format="csr", dtype=float)[is_rated]
    ratings, costs = ratings[is_rated], dict[int, Interval]()
    if len(ratings) <= FEW:
        return [None] * complaints.shape[1]
    counts = design.sum(0)
    kept, inverse, is_identified = _inverted((design.T @ design).toarray())
    design, degrees = design[:, kept], len(ratings) - len(kept)
    effects = inverse @ (design.T @ ratings)
    squares = (ratings - design @ effects) ** 2
    if degrees >= FEW and squares.mean() >= _NO_SPREAD:
        is_told = is_identified & (np.minimum(counts, len(ratings) - counts)[kept] >= FEW)
        own = inverse[:, is_told]
        classical = np.diag(inverse)[is_told] * squares.sum() / degrees
        robust = np.einsum("ij,ij->j", own, (design.T @ design.multiply(squares[:, None])) @ own)
        # Robust (HC1) errors allow for the ends of the scale, but are too small for a rare complaint. Take the larger.
        margins = stats.t.ppf(0.975, degrees) * np.sqrt(np.maximum(classical, robust * len(ratings) / degrees))
        for place, cost, margin in zip(kept[is_told], (-effects[is_told]).tolist(), margins.tolist(), strict=True):
            costs[place] = Interval(cost, cost - margin, cost + margin)
    return [costs.get(place) for place in range(complaints.shape[1])]


def _inverted(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Columns that span the others, the inverse of their Gram matrix, and which of them no others can stand in for.

    Two complaints that always come together cannot be told apart. Cholesky's method with pivots finds them many times
    faster than a pseudo-inverse.
    """
    factor, order, rank, _ = lapack.dpstrf(gram, tol=1e-10 * gram.max())
    kept, dropped = np.split(order - 1, [rank])
    upper = lapack.dpotri(factor[:rank, :rank], overwrite_c=True)[0]
    inverse = np.where(np.tri(rank, dtype=bool), upper.T, upper)
    return kept, inverse, np.isclose(inverse @ gram[np.ix_(kept, dropped)], 0, atol=1e-6).all(1)


def ranked(counts: Sequence[int], costs: Sequence[Interval | None]) -> list[int]:
    """Places, by count times cost. A cost is drawn to the typical one as far as it is uncertain, or luck would rank."""
    weights = np.ones(len(counts))
    known = {place: cost for place, cost in enumerate(costs) if cost}
    if len(known) > 1:
        estimates = np.array([cost.estimate for cost in known.values()])
        variances = np.array([(cost.high - cost.estimate) / Z_95 for cost in known.values()]) ** 2
        with warnings.catch_warnings(action="ignore"):  # About costs that differ by less than chance.
            between = max(float(combine_effects(estimates, variances, method_re="dl").tau2), 0)
        typical = np.average(estimates, weights=1 / (variances + between))
        if typical > 0:
            drawn = typical + (estimates - typical) * between / (variances + between)
            weights[list(known)] = np.maximum(drawn / typical, _LEAST_WEIGHT)
    return np.argsort(-weights * np.array(counts), kind="stable").tolist()
