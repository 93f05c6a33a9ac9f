"""A column of dates, and the periods that it is shown in."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
from dateutil import parser

from modeling_gbm_mtl.model.errors import UsageError

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ].*)?)?)?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?:[T, ].*)?")
_COUNTED = re.compile(r"(\d{5}|\d{9,10}|\d{12,13})(?:\.\d+)?")  # Excel's days; Unix seconds and milliseconds.
# The unit, pandas' name for it, the most days that it serves, and how a period is named.
_UNITS = (
    ("day", "D", 35, "%d %b %Y"),
    ("week", "W", 180, "%d %b %Y"),
    ("month", "M", 1100, "%b %Y"),
    ("quarter", "Q", 3300, "Q%q %Y"),
    ("year", "Y", np.inf, "%Y"),
)


@dataclass(frozen=True)
class Dates:
    column: str
    days: np.ndarray  # datetime64[D], NaT where a review has no usable date.
    unit: str
    periods: list[str]
    period_of: np.ndarray  # -1 without a date.
    unreadable: Counter[str]


def read_dates(column: str, cells: Sequence[str], order: str | None = None) -> Dates:
    counts = Counter(filter(None, cells))
    order = order or _order(column, counts)
    read = {cell: day for cell in counts if (day := _read(cell, order))}
    if cells and not read:
        raise UsageError(
            f"--date: expected dates such as 2024-03-31 in '{column}', found {next(iter(counts), '')!r:.80}."
        )
    days = np.array([read.get(cell) for cell in cells], dtype="datetime64[D]")
    unreadable = Counter({cell: count for cell, count in counts.items() if cell not in read})
    return Dates(column, days, *_periods(days), unreadable)


def _order(column: str, cells: Iterable[str]) -> str:
    """Whether the day or the month comes first, decided once for the column."""
    pairs = {cell: (int(m[1]), int(m[2])) for cell in cells if (m := _YEAR_LAST.fullmatch(cell))}
    day_first = sum(first > 12 >= second for first, second in pairs.values())
    month_first = sum(second > 12 >= first for first, second in pairs.values())
    doubtful = next((cell for cell, pair in pairs.items() if pair[0] != pair[1] and max(pair) <= 12), None)
    if pairs and (doubtful or day_first) and 20 * min(day_first, month_first) >= max(day_first, month_first):
        cause = "has both orders of day and month" if day_first else f"is ambiguous: {doubtful!r} can be two dates"
        raise UsageError(
            f"--date: the column '{column}' {cause}. Give --date_order dmy if the day comes first, or mdy if the "
            "month does."
        )
    return "dmy" if day_first > month_first else "mdy"


def _read(cell: str, order: str) -> date | None:
    try:
        if match := _YEAR_FIRST.fullmatch(cell):
            day = date(*[*map(int, filter(None, match.groups())), 1, 1][:3])
        elif match := _YEAR_LAST.fullmatch(cell):
            of_month, month = map(int, match.group(1, 2) if order == "dmy" else match.group(2, 1))
            day = date(datetime.strptime(match[3], "%Y" if len(match[3]) == 4 else "%y").year, month, of_month)
        elif match := _COUNTED.fullmatch(cell):
            digits = match[1]
            seconds = int(digits[:-3] if len(digits) > 10 else digits)
            is_excel = len(digits) == 5
            day = date(1899, 12, 30) + timedelta(int(digits)) if is_excel else date(1970, 1, 1) + timedelta(0, seconds)
        else:
            with warnings.catch_warnings(action="ignore"):  # About time zones, which a day can do without.
                day = parser.parse(cell, default=datetime(1, 1, 1)).date()
    except (ValueError, OverflowError):
        return None
    return day if 1970 < day.year < 2100 else None


def _periods(days: np.ndarray) -> tuple[str, list[str], np.ndarray]:
    """A few stray dates join the first or the last period, rather than stretch the axis."""
    is_dated, period_of = ~np.isnat(days), np.full(len(days), -1)
    if not is_dated.any():
        return "month", [], period_of
    dated = days[is_dated]
    early, late = np.sort(dated)[[len(dated) // 100, -1 - len(dated) // 100]]
    unit, code, _, pattern = next(each for each in _UNITS if (late - early).astype(int) <= each[2])
    ordinals = pd.DatetimeIndex(np.append(dated, [early, late])).to_period(code).asi8
    first, last = max(ordinals.min(), ordinals[-2] - 2), min(ordinals.max(), ordinals[-1] + 2)
    period_of[is_dated] = ordinals[:-2].clip(first, last) - first
    periods = pd.PeriodIndex.from_ordinals(range(first, last + 1), freq=code)
    names = [(each.start_time if unit == "week" else each).strftime(pattern).lstrip("0") for each in periods]
    names[0] = "up to " * bool(ordinals.min() < first) + names[0]
    names[-1] = "from " * bool(ordinals.max() > last) + names[-1]
    return unit, names, period_of
