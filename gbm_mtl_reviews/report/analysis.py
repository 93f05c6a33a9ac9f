"""From reviews and their grouping to a report. It needs no model and no file."""

from collections.abc import Sequence

import numpy as np
from statsmodels.stats.weightstats import DescrStatsW

from modeling_gbm_mtl.model.task_config import TaskConfig

from ..intake.columns import Columns
from ..intake.ratings import RatingKind, Ratings
from ..problems.grouping import Grouping
from ..reviews import LeftOut, Note, Review
from .checks import Sample, checks_of
from .figures import Figures, Interval, Part, Report
from .findings import Tally
from .focus import compared_groups, read_focus
from .marks import mark_figures
from .other_tasks import task_figures
from .periods import periods_of
from .statement_table import StatementTable

_LEAST_FOR_NPS_INTERVAL = 30
_PROMOTES_FROM, _DETRACTS_BELOW = 9, 7


def build_report(
    reviews: Sequence[Review],
    grouping: Grouping | None,
    columns: Columns,
    *,
    title: str = "Report",
    focus: tuple[str, str] | None = None,
    left_out: Sequence[LeftOut] = (),
    notes: Sequence[Note] = (),
    other_tasks: Sequence[TaskConfig] = (),
    sample: Sample | None = None,
) -> Report:
    """`grouping` and `columns` are of these reviews. `focus` is a column and a value."""
    focused = read_focus(reviews, *focus) if focus else None
    is_counted = focused.is_inside if focused else np.ones(len(reviews), dtype=bool)
    ratings, dates = columns.ratings, columns.dates
    table = StatementTable(reviews, grouping) if grouping else None

    def parts(names: Sequence[str], code_of: np.ndarray) -> list[Part]:
        return [_part(name, code_of == code, ratings) for code, name in enumerate(names)]

    figures = Figures(
        title=title,
        overall=_part(title, is_counted, ratings),
        nps=_nps_interval(_promotion(ratings, is_counted)),
        periods=periods_of(dates) if dates else [],
        by_period=parts(dates.periods, np.where(is_counted, dates.period_of, -1)) if dates else [],
        by_group={by.column: parts(by.names, compared_groups(by, focused)) for by in columns.groups},
        findings=Tally(table, columns, focused).findings() if table else None,
        tasks=task_figures(reviews, np.flatnonzero(is_counted).tolist(), other_tasks),
        checks=checks_of(table, sample, is_counted) if table and sample else None,
        marks=() if table else mark_figures(reviews, columns, focused, other_tasks),
    )
    return Report(figures, reviews, table, columns, focused, left_out, [*notes, *columns.notes])


def _part(name: str, is_chosen: np.ndarray, ratings: Ratings | None) -> Part:
    means = (
        float(each.mean()) if len(each) else None
        for each in (_rated(ratings, is_chosen), _promotion(ratings, is_chosen))
    )
    return Part(name, int(is_chosen.sum()), *means)


def _rated(ratings: Ratings | None, is_chosen: np.ndarray) -> np.ndarray:
    return ratings.values[is_chosen & ~np.isnan(ratings.values)] if ratings else np.empty(0)


def _promotion(ratings: Ratings | None, is_chosen: np.ndarray) -> np.ndarray:
    """100 for a promoter, -100 for a detractor and 0 for the others, so that the mean is the Net Promoter Score."""
    values = _rated(ratings if ratings and ratings.kind is RatingKind.NPS else None, is_chosen)
    return 100.0 * (values >= _PROMOTES_FROM) - 100.0 * (values < _DETRACTS_BELOW)


def _nps_interval(promotion: np.ndarray) -> Interval | None:
    if len(promotion) < _LEAST_FOR_NPS_INTERVAL or not promotion.std():
        return None
    low, high = np.clip(DescrStatsW(promotion).tconfint_mean(), -100, 100).tolist()
    return Interval(float(promotion.mean()), low, high)
