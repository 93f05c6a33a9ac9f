"""How often a report names a change where there is none, and how often it finds a planted jump. It needs no model.

A file has a year of reviews, and problems whose shares fall from 12% in a long tail, five to a topic. Its dates are
shuffled. Then the commonest problem is planted in each of the last month's 25 reviews with a chance of 50%.
"""

import argparse

import numpy as np
from scipy.sparse import csc_array

from gbm_mtl_reviews.report.changes import jumps, trends
from gbm_mtl_reviews.report.figures import Trend
from gbm_mtl_reviews.report.periods import latest_periods

MONTHS = np.arange("2025-01", "2026-01", dtype="datetime64[M]").astype("datetime64[D]")
MONTHLY = 25  # Reviews.


def with_topics(problems: np.ndarray) -> csc_array:
    topics = problems.reshape(len(problems), 5, -1).any(1)
    return csc_array(np.hstack([problems, topics]).astype(int))


def simulate(problems: int, rng: np.random.Generator) -> tuple[bool, bool, bool]:
    """Whether the shuffled file has an alert, whether it has any change, and whether the planted jump is found."""
    days = np.repeat(MONTHS, MONTHLY)
    days = rng.permutation(days + rng.integers(0, 28, len(days)))
    # Some reviewers complain of many things, so problems go together.
    said = (
        rng.random((len(days), problems)) < rng.uniform(0, 2, (len(days), 1)) * 0.12 / np.arange(1, problems + 1) ** 0.5
    )
    periods = latest_periods(days, "month")
    has_alert = bool(jumps(days, periods, with_topics(said)))
    has_trend = any(change.trend in (Trend.RISING, Trend.FALLING) for change in trends(days, with_topics(said)))
    said[days >= MONTHS[-1], 0] = rng.random(MONTHLY) < 0.5
    return has_alert, has_alert or has_trend, any(jump.subject == 0 for jump in jumps(days, periods, with_topics(said)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    print("| Reviews | Problems | Shuffled: an alert | Shuffled: an alert or a trend | Planted jump found |")
    print("|---|---|---|---|---|")
    for problems in (10, 60):
        shares = np.mean([simulate(problems, rng) for _ in range(runs)], axis=0)
        print(f"| {12 * MONTHLY:,} | {problems} |", *(f"{share:.1%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main()
