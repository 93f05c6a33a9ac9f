"""A column of dates, and the periods that it is shown in."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import dropwhile

import numpy as np
import pandas as pd

from modeling_gbm_mtl.model.errors import UsageError

from .date_spellings import Day, Speller, figures_of, read_figures

_ORDERS = {"dmy": "day-month-year", "mdy": "month-day-year", "ymd": "year-month-day", "ym": "year-month"}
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
    counted_from: date | None = None  # Where some were written as in "5 days ago", or without a year.


class AmbiguousDatesError(UsageError):
    """Only the user can tell the order of the day, the month and the year."""


def read_dates(column: str, cells: Sequence[str], order: str | None = None, today: date | None = None) -> Dates:
    counts, speller = Counter(filter(None, cells)), Speller(order)
    figures = {cell: found for cell in counts if (found := figures_of(cell))}
    order = order or _order(column, {parts: cell for cell, parts in figures.items()})
    read = {cell: day for cell, parts in figures.items() if (day := read_figures(parts, order))}
    read |= speller.absolute(cell for cell in counts if cell not in figures)
    rest = [cell for cell in counts if cell not in figures and cell not in read]
    is_mostly_dated = 2 * sum(counts[cell] for cell in read) > counts.total()
    latest = max(each.day for each in read.values()) if is_mostly_dated else None
    relative, counted_from = _relative(speller, rest, today, latest)
    read |= relative
    if cells and not read:
        raise UsageError(
            f"--date: expected dates such as 2024-03-31 in '{column}', found {next(iter(counts), '')!r:.80}."
        )
    ordinals = {cell: np.datetime64(each.day) for cell, each in read.items()}
    days = np.array([ordinals.get(cell) for cell in cells], dtype="datetime64[D]")
    unreadable = Counter({cell: count for cell, count in counts.items() if cell not in read})
    return Dates(column, days, *_periods(days, _finest(read, counts)), unreadable, counted_from if relative else None)


def _relative(
    speller: Speller, cells: Sequence[str], today: date | None, latest: date | None
) -> tuple[dict[str, Day], date]:
    """Sites write only the newest dates so. Among whole dates they count from just after those, not from now."""
    base, after = today or date.today(), None if today else latest
    read = speller.yearless(cells, min(base, after + timedelta(300)) if after else base)
    rest = [cell for cell in cells if cell not in read]
    if after:
        newest = max([after, *(each.day for each in read.values())])
        reach = max((newest - each.day for each in speller.relative(rest, newest).values()), default=timedelta(0))
        base = min(base, newest + reach)
    return read | speller.relative(rest, base), base


def _order(column: str, examples: Mapping[tuple[str, ...], str]) -> str:
    """Decided once for the column: the only order in which nearly all its dates exist."""
    open_ = [parts for parts in examples if len(parts[0]) != 4]
    readings = {order: [read_figures(parts, order) for parts in open_] for order in _ORDERS}
    failures = {order: days.count(None) for order, days in readings.items()}
    fewest = min(failures.values())
    # Cells that no order reads, and a stray one in twenty, decide nothing.
    hopeless = sum(not any(days) for days in zip(*readings.values(), strict=True))
    fitting = [order for order, count in failures.items() if count - hopeless <= 20 * (fewest - hopeless)]
    fitting = [order for order in fitting if failures[order] < len(open_)]
    if len(fitting) > 1 and "ymd" in fitting and not _may_lead_with_year(open_, examples):
        fitting.remove("ymd")
    for place, parts in enumerate(open_):
        if len({readings[order][place] for order in fitting}) > 1:
            cause = f"is ambiguous: {examples[parts]!r:.60} can be several dates"
            ways = ", ".join(f"{order} for {_ORDERS[order]}" for order in fitting)
            raise AmbiguousDatesError(
                f"The column of dates '{column}' {'mixes several orders' if fewest > hopeless else cause}. "
                f"Give --date_order: {ways}."
            )
    return next(iter(fitting), "dmy")


def _may_lead_with_year(dates: Sequence[tuple[str, ...]], examples: Mapping[tuple[str, ...], str]) -> bool:
    """Years vary less than days. With slashes or dots, a short year is seldom first."""
    firsts, lasts = ({parts[0][:2] for parts in dates}, {parts[-1][-2:] for parts in dates})
    is_usual = len(dates[0]) == 1 or "-".join(dates[0]) in examples[dates[0]]
    return len(firsts) <= 2 * len(lasts) if is_usual else 2 * len(firsts) < len(lasts)


def _finest(read: Mapping[str, Day], counts: Counter[str]) -> str:
    """Periods are no finer than the dates: "2 years ago" lies in no one month."""
    if len({each.day for each in read.values()}) > 1 and all(
        each.day.day == 1 and each.unit == "day" for each in read.values()
    ):
        return "month"  # As a spreadsheet stores months.
    dated, coarser = sum(counts[cell] for cell in read), 0
    for unit, *_ in reversed(_UNITS):
        coarser += sum(counts[cell] for cell, each in read.items() if each.unit == unit)
        if coarser > dated / 10:
            return unit
    return "day"


def _periods(days: np.ndarray, finest: str) -> tuple[str, list[str], np.ndarray]:
    """A few stray dates join the first or the last period, rather than stretch the axis."""
    is_dated, period_of = ~np.isnat(days), np.full(len(days), -1)
    if not is_dated.any():
        return "month", [], period_of
    dated = days[is_dated]
    early, late = np.sort(dated)[[len(dated) // 100, -1 - len(dated) // 100]]
    units = dropwhile(lambda each: each[0] != finest, _UNITS)
    unit, code, _, pattern = next(each for each in units if (late - early).astype(int) <= each[2])
    ordinals = pd.DatetimeIndex(np.append(dated, [early, late])).to_period(code).asi8
    first, last = max(ordinals.min(), ordinals[-2] - 2), min(ordinals.max(), ordinals[-1] + 2)
    period_of[is_dated] = ordinals[:-2].clip(first, last) - first
    periods = pd.PeriodIndex.from_ordinals(range(first, last + 1), freq=code)
    names = [(each.start_time if unit == "week" else each).strftime(pattern).lstrip("0") for each in periods]
    names[0] = "up to " * bool(ordinals.min() < first) + names[0]
    names[-1] = "from " * bool(ordinals.max() > last) + names[-1]
    return unit, names, period_of
