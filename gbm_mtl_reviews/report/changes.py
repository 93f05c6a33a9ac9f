"""What changed: jumps in the latest period, and slow trends. `flags` is as in shares.py."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from .figures import FEW, Change, Comparison, Period, Trend
from .shares import chances_of_counts, compare, corrected, counts_by

# Together, the most that a file in which nothing changes may be said to have a change.
JUMP_LEVEL, TREND_LEVEL = 0.03, 0.02

_LEAST_IN_A_JUMP = 4
_LEAST_RATIO = 1.5  # Of a jump's share to the usual one.
_LARGE_CHANGE = 0.5  # Of a complaint's share. "Steady" rules it out.
_MOST_STRAYS = 0.1  # Of a new complaint's count, the earlier reviews that may have been grouped with it.


@dataclass(frozen=True)
class Jump:
    subject: int
    period: Period
    shares: Comparison

    @property
    def is_new(self) -> bool:
        return self.shares.other_count <= _MOST_STRAYS * self.shares.count and self.shares.other_share < 0.01


def jumps(days: np.ndarray, periods: list[Period], flags: sparse.csc_array) -> list[Jump]:
    """Fisher's one-sided test of each subject in each period against all earlier reviews, clearest first.

    Bonferroni's correction charges each test only the chance that it really has of so small a p-value. A rare
    complaint has hardly any, so a long tail of them does not hide a jump in a common one.
    """
    tests, tails = [], []
    for period in periods:
        first, last = np.datetime64(period.first), np.datetime64(period.last)
        side_of = np.select([days < first, days <= last], [0, 1], -1)
        earlier, size = np.bincount(side_of[side_of >= 0], minlength=2).tolist()
        if earlier < FEW or size < _LEAST_IN_A_JUMP:
            continue
        usual, counts = counts_by(side_of, 2, flags)
        for flagged in np.unique(usual + counts).tolist():  # Subjects of one size have the same chances.
            tail = chances_of_counts(earlier + size, flagged, size)[::-1].cumsum()[::-1]
            possible, subjects = np.arange(len(tail)), np.flatnonzero(usual + counts == flagged)
            is_jump = (possible >= _LEAST_IN_A_JUMP) & (
                possible * earlier >= _LEAST_RATIO * (flagged - possible) * size
            )
            tails.append((tail[is_jump], len(subjects)))
            for subject, count in zip(subjects.tolist(), counts[subjects].tolist(), strict=True):
                if is_jump[count] and tail[count] < JUMP_LEVEL:
                    tests.append((float(tail[count]), subject, period, (count, size, flagged - count, earlier)))
    found: dict[int, Jump] = {}
    for own, subject, period, table in sorted(tests, key=lambda test: test[:2]):
        p_value = sum(times * float(tail[tail <= own * (1 + 1e-9)].max(initial=0)) for tail, times in tails)
        if p_value >= JUMP_LEVEL:
            break
        found.setdefault(subject, Jump(subject, period, compare(*table, p_value)))
    return list(found.values())


def trends(days: np.ndarray, flags: sparse.csc_array) -> list[Change]:
    """The Cochran-Armitage test of each subject's share, on the ranks of the days, with Holm's correction."""
    is_dated, day_of = ~np.isnat(days), np.full(len(days), -1)
    _, day_of[is_dated], sizes = np.unique(days[is_dated], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return [Change()] * flags.shape[1]
    ranks = sizes.cumsum() - sizes / 2
    is_later = ranks > sizes.sum() / 2
    is_later[[0, -1]] = False, True
    later, earlier = int(sizes[is_later].sum()), int(sizes[~is_later].sum())
    by_day, dated = counts_by(day_of, len(sizes), flags), later + earlier
    counts, in_later, centred = by_day.sum(0), by_day[is_later].sum(0), ranks - sizes @ ranks / dated
    tested = np.flatnonzero((np.minimum(counts, min(later, earlier)) >= FEW) & (counts < dated))
    slopes, variances = centred @ by_day, sizes @ centred**2 * counts * (dated - counts) / (dated * (dated - 1))
    uncorrected = 2 * special.ndtr(-np.abs(slopes[tested]) / np.sqrt(variances[tested]))
    p_values = dict(zip(tested.tolist(), corrected(uncorrected.tolist(), "holm"), strict=True))
    halves = (
        compare(count, later, total - count, earlier, p_values.get(subject))
        for subject, (count, total) in enumerate(zip(in_later.tolist(), counts.tolist(), strict=True))
    )
    return [Change(_trend(each, slope), each) for each, slope in zip(halves, slopes.tolist(), strict=True)]


def _trend(halves: Comparison, slope: float) -> Trend:
    difference = halves.difference
    if difference is None or halves.p_value is None:
        return Trend.UNCLEAR
    if halves.p_value < TREND_LEVEL:
        if slope * difference.estimate <= 0:  # It rose and fell.
            return Trend.UNCLEAR
        return Trend.RISING if slope > 0 else Trend.FALLING
    large = _LARGE_CHANGE * (halves.count + halves.other_count) / (halves.reviews + halves.other_reviews)
    return Trend.STEADY if -large < difference.low <= 0 <= difference.high < large else Trend.UNCLEAR
