"""The figures of each topic. Every count is of reviews."""

from typing import Any

import numpy as np

from ..intake.dates import Dates
from .findings import COMPLAINT, NEUTRAL, PRAISE, Findings
from .quotations import Quoter
from .reviews import Reviews
from .statistics import FEW, counts_by, differences, rating_costs, trends

Figures = dict[str, Any]

_MOST_QUOTED_DIFFERENCES = 100


def topic_figures(reviews: Reviews, findings: Findings) -> Figures:
    section, (ratings, dates, groups) = findings.section, reviews.columns
    has = np.zeros((3, len(reviews), len(section.bars)), dtype=bool)
    has[section.mentions["label"], section.mentions["review"], section.bar_of] = True
    quoter = Quoter(reviews, section)
    entries = [_entry(name, has[:, :, bar], quoter, bar) for bar, name in enumerate(section.bars)]
    *topics, general, no_topic = entries
    for topic in topics:
        topic["examples"] = findings.topics[topic["name"]]
    if ratings:
        _add_costs(topics, ratings.values, has)
    if dates:
        _add_trends(topics, dates, has[COMPLAINT, :, :-2], quoter)
    for by in groups:
        for entry, counts in zip(entries, counts_by(by.group_of, len(by.names), has[COMPLAINT]).T, strict=True):
            entry.setdefault("complaints_by_group", {})[by.column] = counts.tolist()
    return {
        "reviews_with": {"complaint": int(has[COMPLAINT].any(1).sum()), "praise": int(has[PRAISE].any(1).sum())},
        "topics_origin": findings.origin,
        "topics": sorted(topics, key=lambda t: (-max(t["points_lost"] or 0, 0), -t["complaints"], -t["praise"])),
        "general_verdicts": general,
        "no_topic": no_topic,
        "differences": _differences(reviews, section.bars, has[COMPLAINT, :, :-2], quoter),
    }


def _entry(name: str, has: np.ndarray, quoter: Quoter, bar: int) -> Figures:
    counts = has.sum(1).tolist()
    entry = {"name": name, "complaints": counts[COMPLAINT], "praise": counts[PRAISE], "neutral": counts[NEUTRAL]}
    entry |= {"few": counts[COMPLAINT] < FEW, "rating_cost": None, "points_lost": None, "trend": None}
    for side, polarity in (("complaint", COMPLAINT), ("praise", PRAISE)):
        entry[f"{side}_aspects"] = quoter.commonest(bar, polarity, "term")
        entry[f"{side}_words"] = quoter.commonest(bar, polarity, "word")
        entry[f"{side}_quotation"] = quoter.quotation(bar, polarity)
    return entry


def _add_costs(topics: list[Figures], ratings: np.ndarray, has: np.ndarray) -> None:
    # A general verdict is the rating in other words. Held fixed, it would hide what the complaints cost.
    held = np.delete(has, -2, axis=2)
    for topic, cost in zip(topics, rating_costs(ratings, held[COMPLAINT], held[PRAISE]), strict=False):
        if cost:
            topic["rating_cost"] = {name: round(value, 4) for name, value in cost._asdict().items()}
            topic["points_lost"] = round(cost.estimate * topic["complaints"] / len(ratings), 5)


def _add_trends(topics: list[Figures], dates: Dates, complains: np.ndarray, quoter: Quoter) -> None:
    by_period = counts_by(dates.period_of, len(dates.periods), complains)
    is_recent = dates.period_of >= np.median(dates.period_of) if topics else None
    for bar, (topic, trend) in enumerate(zip(topics, trends(dates.days, complains), strict=True)):
        quotation = quoter.quotation(bar, COMPLAINT, is_recent if trend.direction == "rising" else None)
        topic["trend"], topic["complaints_by_period"] = trend.direction, by_period[:, bar].tolist()
        topic["change"] = {"earlier": trend.earlier, "later": trend.later, "p_value": trend.p_value}
        topic["change"]["quotation"] = quotation


def _differences(reviews: Reviews, names: list[str], complains: np.ndarray, quoter: Quoter) -> list[Figures]:
    groups = reviews.columns.groups
    found: list[Figures] = []
    for each in differences([(by.group_of, by.named) for by in groups], complains):
        by = groups[each.column]
        named = {"column": by.column, "group": by.names[each.group], "topic": names[each.topic]}
        polarity = COMPLAINT if each.share > each.share_elsewhere else PRAISE
        is_quoted = len(found) < _MOST_QUOTED_DIFFERENCES
        quotation = quoter.quotation(each.topic, polarity, by.group_of == each.group) if is_quoted else None
        found.append(each._asdict() | named | {"quotation": quotation})
    return found
