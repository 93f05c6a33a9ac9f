"""The first and last days of a report's periods."""

import numpy as np
import pandas as pd

from ..intake.dates import Dates
from .figures import FEW, Period

_FREQUENCIES = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


def periods_of(dates: Dates) -> list[Period]:
    """The first and the last are stretched to the stray dates that they hold."""
    if not dates.periods:
        return []
    dated = np.flatnonzero(dates.period_of >= 0)
    in_order = dated[np.argsort(dates.days[dated])]
    middle = in_order[len(in_order) // 2]
    start = pd.Period(dates.days[middle], _FREQUENCIES[dates.unit]) - int(dates.period_of[middle])
    firsts = [(start + place).start_time.date() for place in range(len(dates.periods))]
    lasts = [(start + place).end_time.date() for place in range(len(dates.periods))]
    firsts[0], lasts[-1] = (
        min(firsts[0], dates.days[in_order[0]].item()),
        max(lasts[-1], dates.days[in_order[-1]].item()),
    )
    return list(map(Period, dates.periods, firsts, lasts))


def latest_periods(days: np.ndarray, unit: str) -> list[Period]:
    """Where a jump is looked for: the last period and the last month, and before one that has hardly begun, another."""
    dated = pd.DatetimeIndex(np.sort(days[~np.isnat(days)]))
    if dated.empty:
        return []
    found: dict[tuple[int, int], pd.Period] = {}  # By the reviews that it holds: a year's may all have one month.
    for frequency in dict.fromkeys([_FREQUENCIES[unit], "M"]):
        periods = dated.to_period(frequency)
        sizes = periods[periods <= periods[-1 - len(periods) // 100] + 2].value_counts().sort_index()  # Without strays.
        has_begun = sizes.iloc[-1] >= max(FEW, sizes.median() / 2)
        for period in sizes.index[-1 if has_begun else -2 :]:
            found.setdefault(((periods < period).sum(), sizes[period]), period)
    return [Period(str(period), period.start_time.date(), period.end_time.date()) for period in found.values()]
