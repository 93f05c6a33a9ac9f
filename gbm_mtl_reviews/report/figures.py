"""Every figure of a report, as the JSON that the page and the workbook are made from. docs/report.md lists the keys."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..intake.screening import REASONS
from .findings import Findings
from .mentions import Section
from .reviews import Reviews
from .topic_figures import Figures, topic_figures

MADE_WITH = "gbm-mtl report"
_MOST_BARS = 200


def figures_of(reviews: Reviews, findings: Findings | None, sections: Sequence[Section]) -> Figures:
    figures = {
        "made_with": MADE_WITH,
        "title": reviews.request.title,
        "reviews": len(reviews),
        "rows": len(reviews) + reviews.left_out.total(),
        "left_out": {reason: reviews.left_out[reason] for reason in REASONS},
        **_columns(reviews),
    }
    topics = topic_figures(reviews, findings) if findings else {"topics": [], "differences": []}
    return figures | topics | {"tasks": list(map(_task, sections))}


def _columns(reviews: Reviews) -> Figures:
    ratings, dates, groups = reviews.columns

    def mean_rating(chosen: np.ndarray | slice) -> float | None:
        values = ratings.values[chosen] if ratings else np.array([])
        return None if np.isnan(values).all() else round(float(np.nanmean(values)), 4)

    def parts(names: list[str], code_of: np.ndarray) -> list[Figures]:
        members = ((name, code_of == code) for code, name in enumerate(names))
        return [{"name": name, "reviews": int(its.sum()), "mean_rating": mean_rating(its)} for name, its in members]

    def faults(cells: Counter[str]) -> Figures:
        return {"reviews": cells.total(), "examples": [cell[:40] for cell, _ in cells.most_common(5)]}

    figures: Figures = {"rating": None, "date": None}
    if ratings:
        figures["rating"] = {
            "column": ratings.column,
            "scale": list(ratings.scale),
            "reviews": int((~np.isnan(ratings.values)).sum()),
            "mean": mean_rating(slice(None)),
            "off_scale": faults(ratings.off_scale),
            "unreadable": faults(ratings.unreadable),
        }
    if dates:
        days = dates.days[dates.period_of >= 0]
        figures["date"] = {
            "column": dates.column,
            "reviews": len(days),
            "first": str(days.min()) if len(days) else None,
            "last": str(days.max()) if len(days) else None,
            "unreadable": faults(dates.unreadable),
            "unit": dates.unit,
            "periods": parts(dates.periods, dates.period_of),
        }
    return figures | {"by": [{"column": by.column, "groups": parts(by.names, by.group_of)} for by in groups]}


def _task(section: Section) -> Figures:
    counts: dict[int, Counter[str]] = {}
    columns = (section.bar_of, section.mentions["label"], section.mentions["weight"])
    for bar, label, weight in zip(*(column.tolist() for column in columns), strict=True):
        counts.setdefault(bar, Counter())[section.labels[label]] += weight
    order = sorted(counts, key=lambda bar: -counts[bar].total() if section.view == "phrases" else bar)
    bars = [{"name": section.bars[bar], "count": counts[bar].total(), "labels": dict(counts[bar])} for bar in order]
    return {
        "title": section.title,
        "count": int(section.mentions["weight"].sum()),
        "unit": section.unit,
        "units": sum(section.units),
        "mean": float(np.mean(section.values)) if section.values else None,
        "bars": bars[:_MOST_BARS],
    }
