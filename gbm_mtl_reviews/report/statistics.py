"""What a complaint costs, whether it is changing, and where it differs.

`complains` and `praises` are boolean matrices of (reviews, topics).
"""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import Table
from statsmodels.stats.multitest import multipletests

ALPHA = 0.05
FEW = 10  # Reviews. A count below it is marked as small, and is not tested.
_LEAST_DEGREES = 3


class Cost(NamedTuple):
    estimate: float
    low: float
    high: float


class Trend(NamedTuple):
    direction: str = "steady"
    p_value: float | None = None  # Corrected for the number of topics.
    earlier: float | None = None  # The share of complaints in the earlier half of the reviews.
    later: float | None = None


class Difference(NamedTuple):
    column: int
    group: int
    topic: int
    complaints: int
    share: float
    share_elsewhere: float
    p_value: float


def rating_costs(ratings: np.ndarray, complains: np.ndarray, praises: np.ndarray) -> list[Cost | None]:
    """Least squares of the rating on every topic's complaint and praise. None where the data cannot tell."""
    rated = ~np.isnan(ratings)
    design = np.hstack([complains[rated], praises[rated], np.ones((rated.sum(), 1), dtype=bool)]).astype(float)
    gram = design.T @ design
    costs: list[Cost | None] = [None] * complains.shape[1]
    if len(design) < np.linalg.matrix_rank(gram, hermitian=True) + _LEAST_DEGREES:
        return costs
    # Two complaints that always come together cannot be told apart, and nor can one that every review has.
    is_identified = np.isclose(np.diag(np.linalg.pinv(gram, hermitian=True) @ gram), 1)
    with warnings.catch_warnings(action="ignore"):  # About just those cases.
        fit = OLS(ratings[rated], design).fit()
        # Robust errors allow for the ends of the scale, but are too small for a rare complaint. Take the larger.
        margins = np.maximum(fit.bse, fit.HC1_se) * stats.t.ppf(1 - ALPHA / 2, fit.df_resid)
    for topic in np.flatnonzero(is_identified[: len(costs)]):
        estimate, margin = -float(fit.params[topic]), float(margins[topic])
        costs[topic] = Cost(estimate, estimate - margin, estimate + margin)
    return costs


def trends(days: np.ndarray, complains: np.ndarray) -> list[Trend]:
    """The Cochran-Armitage test of each topic's share of reviews, on the ranks of the days, with Holm's correction."""
    dated = ~np.isnat(days)
    _, day_of, sizes = np.unique(days[dated], return_inverse=True, return_counts=True)
    found = [Trend()] * complains.shape[1]
    if len(sizes) < 2:
        return found
    ranks = sizes.cumsum() - sizes / 2
    is_later = ranks > sizes.sum() / 2
    is_later[[0, -1]] = False, True
    tests = {}
    for topic, counts in enumerate(counts_by(day_of, len(sizes), complains[dated]).T):
        earlier, later = (float(counts[half].sum() / sizes[half].sum()) for half in (~is_later, is_later))
        found[topic] = Trend(earlier=earlier, later=later)
        if FEW <= counts.sum() < sizes.sum():
            table = Table(np.stack([sizes - counts, counts]), shift_zeros=False)
            tests[topic] = table.test_ordinal_association(col_scores=ranks)
    p_values = _corrected([test.pvalue for test in tests.values()], "holm")
    for (topic, test), p_value in zip(tests.items(), p_values, strict=True):
        direction = "steady" if p_value >= ALPHA else "rising" if test.zscore > 0 else "falling"
        found[topic] = found[topic]._replace(direction=direction, p_value=p_value)
    return found


def differences(columns: Sequence[tuple[np.ndarray, int]], complains: np.ndarray) -> list[Difference]:
    """Fisher's test of each group against all other reviews, at a false discovery rate of ALPHA, clearest first.

    A column is each review's group, and the number of groups to test.
    """
    total, overall, tested = len(complains), complains.sum(0), []
    for column, (group_of, named) in enumerate(columns):
        sizes = np.bincount(group_of, minlength=named)
        counts = counts_by(group_of, len(sizes), complains)
        is_testable = np.outer((sizes >= FEW) & (total - sizes >= FEW), overall >= FEW)[:named]
        for group, topic in np.argwhere(is_testable).tolist():
            count, size = int(counts[group, topic]), int(sizes[group])
            chances = _hypergeometric(total, int(overall[topic]), size)
            p_value = min(1.0, 2 * float(min(chances[: count + 1].sum(), chances[count:].sum())))
            elsewhere = int(overall[topic] - count) / (total - size)
            tested.append(Difference(column, group, topic, count, count / size, elsewhere, p_value))
    corrected = zip(tested, _corrected([each.p_value for each in tested], "fdr_bh"), strict=True)
    return sorted((each._replace(p_value=p) for each, p in corrected if p < ALPHA), key=lambda each: each.p_value)


def counts_by(code_of: np.ndarray, codes: int, flags: np.ndarray) -> np.ndarray:
    """(codes, topics): the reviews of each code that have each flag. A code of -1 is left out."""
    reviews, topics = np.nonzero(flags & (code_of >= 0)[:, None])
    cells = np.bincount(code_of[reviews] * flags.shape[1] + topics, minlength=codes * flags.shape[1])
    return cells.reshape(codes, flags.shape[1])


def _hypergeometric(total: int, marked: int, drawn: int) -> np.ndarray:
    return np.exp(stats.hypergeom.logpmf(np.arange(min(marked, drawn) + 1), total, marked, drawn))


def _corrected(p_values: list[float], method: str) -> list[float]:
    return multipletests(p_values, method=method)[1].tolist() if p_values else []
