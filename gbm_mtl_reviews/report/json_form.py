"""A report as the JSON that docs/report.md describes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ..reviews import Label, Reason
from .figures import (
    FEW,
    Alert,
    Burden,
    Comparison,
    Difference,
    Findings,
    GroupFigures,
    Interval,
    Part,
    Quotation,
    Report,
    TopicFigures,
)
from .mark_forms import marks_as_json
from .summary import notes_of, period_in_words, summary_of
from .topic_words import topic_words

Json = dict[str, Any]


def as_json(report: Report) -> Json:
    """The figures, with what takes long to gather or is long to list: rows, quotations, and each topic's words."""
    form, findings = figures_as_json(report), report.figures.findings
    form["left_out_rows"] = [
        {"source": each.review.source, "row": each.review.row, "reason": each.reason.value}
        | {"repeats": each.repeats and {"source": each.repeats[0], "row": each.repeats[1]}}
        for each in report.left_out
    ]
    form["marks"] = [marks_as_json(report, each) for each in report.figures.marks]
    if findings is None:
        return form
    has_several_sources = len(report.sources) > 1
    for kind in ("problems", "requests", "strengths"):
        for entry, group in zip(form[kind], getattr(findings, kind), strict=True):
            members = [report.reviews[place] for place in group.members]
            entry["quotations"] = list(map(_quotation, group.quotations()))
            entry["rows"] = [review.row for review in members]
            if has_several_sources:
                entry["sources"] = [review.source for review in members]
    words = topic_words(report)
    entries = [*form["topics"], form["general_verdicts"], form["no_topic"]]
    for entry, topic in zip(entries, [*findings.topics, findings.verdicts, findings.no_topic], strict=True):
        its = words[topic.place]
        entry["neutral"] = its.neutral
        for label in (Label.COMPLAINT, Label.PRAISE):
            for key, counts in (("aspects", its.aspects[label]), ("words", its.words[label])):
                entry[f"{label}_{key}"] = [{"text": text, "reviews": count} for text, count in counts]
        name = None if topic is findings.no_topic else topic.name
        for kind in ("problems", "strengths"):
            entry[kind] = [each for each in form[kind] if each["topic"] == name and topic is not findings.verdicts]
    return form


def figures_as_json(report: Report) -> Json:
    figures, focus, notes = report.figures, report.focus, notes_of(report)
    reasons = Counter(Reason.EMPTY if each.reason is Reason.NO_ANSWER else each.reason for each in report.left_out)
    rest = len(report.reviews) - figures.overall.reviews
    return {
        "made_with": "gbm-mtl report",
        "title": figures.title,
        "reviews": figures.overall.reviews,
        "rows": len(report.reviews) + len(report.left_out),
        "left_out": {reason.value: reasons[reason] for reason in Reason if reason is not Reason.NO_ANSWER},
        "omissions": [note.text for note in notes if note.is_omission],
        "focus": focus and {"column": focus.column, "value": focus.value, "rest": rest},
        "summary": [vars(each) | {"quotation": _quotation(each.quotation)} for each in summary_of(report)],
        "notes": [note.text for note in notes],
        "rating": _rating(report),
        "date": _date(report),
        "by": [{"column": column, "groups": _parts(parts)} for column, parts in figures.by_group.items()],
        **_findings(figures.findings, figures.overall.reviews),
        "checks": figures.checks and asdict(figures.checks),
        "tasks": [
            vars(task) | {"bars": [{"name": bar.name, "count": bar.count, "labels": bar.labels} for bar in task.bars]}
            for task in figures.tasks
        ],
    }


def _rating(report: Report) -> Json | None:
    ratings, overall = report.columns.ratings, report.figures.overall
    if ratings is None:
        return None
    return {
        "column": ratings.column,
        "kind": ratings.kind.value,
        "scale": ratings.scale and list(ratings.scale),
        "reviews": int((~np.isnan(ratings.values) & report.is_counted).sum()),
        "mean": _rounded(overall.mean_rating),
        "nps": _interval(report.figures.nps)
        or (None if overall.nps is None else {"estimate": _rounded(overall.nps), "low": None, "high": None}),
        "off_scale": _unusable(ratings.off_scale),
        "unreadable": _unusable(ratings.unreadable),
    }


def _date(report: Report) -> Json | None:
    dates, figures = report.columns.dates, report.figures
    if dates is None:
        return None
    days = dates.days[(dates.period_of >= 0) & report.is_counted]
    bounds = ({"first": str(period.first), "last": str(period.last)} for period in figures.periods)
    return {
        "column": dates.column,
        "reviews": len(days),
        "first": str(days.min()) if len(days) else None,
        "last": str(days.max()) if len(days) else None,
        "unreadable": _unusable(dates.unreadable),
        "unit": dates.unit,
        "periods": [part | each for part, each in zip(_parts(figures.by_period), bounds, strict=True)],
    }


def _findings(findings: Findings | None, reviews: int) -> Json:
    if findings is None:
        kinds = ("problems", "requests", "strengths", "topics", "alerts", "differences", "problem_differences")
        return {kind: [] for kind in kinds}
    return {
        "reviews_with": {label.value: count for label, count in findings.reviews_with.items()},
        "coverage": asdict(findings.coverage),
        "problems": [_group(each, "complaints", reviews) | _burden(each.burden) for each in findings.problems],
        "requests": [_group(each, "reviews", reviews) for each in findings.requests],
        "strengths": [_group(each, "praise", reviews) for each in findings.strengths],
        "topics": list(map(_topic, findings.topics)),
        "general_verdicts": _topic(findings.verdicts),
        "no_topic": _topic(findings.no_topic),
        "alerts": list(map(_alert, findings.alerts)),
        "differences": [_difference(each) for each in findings.differences if each.problem is None],
        "problem_differences": [_difference(each) for each in findings.differences if each.problem is not None],
    }


def _group(group: GroupFigures, counted_as: str, reviews: int) -> Json:
    return {
        "name": group.name,
        "topic": group.topic,
        counted_as: group.reviews,
        "reviews": group.reviews,
        "share": _rounded(group.reviews / reviews),
        "few": group.reviews < FEW,
        "not_in_saved_topics": group.is_new,
        "rest": _rest(group.rest),
    }


def _topic(topic: TopicFigures) -> Json:
    return {
        "name": topic.name,
        "complaints": topic.counts[Label.COMPLAINT],
        "praise": topic.counts[Label.PRAISE],
        "requests": topic.counts[Label.REQUEST],
        "few": topic.counts[Label.COMPLAINT] < FEW,
        "complaint_quotation": _quotation(topic.quotations[Label.COMPLAINT]),
        "praise_quotation": _quotation(topic.quotations[Label.PRAISE]),
        "rest": _rest(topic.rest),
    } | _burden(topic.burden)


def _burden(burden: Burden) -> Json:
    form: Json = {"rating_cost": _interval(burden.cost), "points_lost": _rounded(burden.points_lost)}
    form["trend"] = burden.trend and burden.trend.value
    if burden.change:
        halves = burden.change.halves
        form["change"] = {
            "trend": burden.change.trend.value,
            "earlier": halves and _rounded(halves.other_share),
            "later": halves and _rounded(halves.share),
            "difference": halves and _interval(halves.difference),
            "p_value": halves and halves.p_value,
        }
    if burden.by_period is not None:
        form["complaints_by_period"] = burden.by_period
    if burden.by_group:
        form["complaints_by_group"] = burden.by_group
    return form


def _alert(alert: Alert) -> Json:
    shares, period = alert.shares, alert.period
    named = {"kind": alert.kind, "topic": alert.topic, "problem": alert.problem, "period": period.name}
    days = {"period_name": period_in_words(period), "first": str(period.first), "last": str(period.last)}
    return named | {"usual": _rounded(shares.other_share)} | _compared(shares, alert.quotation) | days


def _difference(difference: Difference) -> Json:
    named = {key: getattr(difference, key) for key in ("column", "group", "topic", "problem")}
    elsewhere = {"share_elsewhere": _rounded(difference.shares.other_share)}
    return named | elsewhere | _compared(difference.shares, difference.quotation)


def _compared(shares: Comparison, quotation: Quotation | None) -> Json:
    return {
        "share": _rounded(shares.share),
        "complaints": shares.count,
        "reviews": shares.reviews,
        "difference": _interval(shares.difference),
        "p_value": shares.p_value,
        "quotation": _quotation(quotation),
    }


def _rest(shares: Comparison | None) -> Json | None:
    if shares is None:
        return None
    share, difference = _rounded(shares.other_share), _interval(shares.difference)
    return {"reviews": shares.other_count, "share": share, "difference": difference}


def _parts(parts: Sequence[Part]) -> list[Json]:
    return [
        {"name": part.name, "reviews": part.reviews, "mean_rating": _rounded(part.mean_rating)}
        | ({} if part.nps is None else {"nps": _rounded(part.nps)})
        for part in parts
    ]


def _unusable(cells: Counter[str]) -> Json:
    return {"reviews": cells.total(), "examples": [cell[:40] for cell, _ in cells.most_common(5)]}


def _quotation(quotation: Quotation | None) -> Json | None:
    return {"text": quotation.text, "row": quotation.row, "source": quotation.source} if quotation else None


def _interval(interval: Interval | None) -> Json | None:
    return {name: _rounded(value) for name, value in vars(interval).items()} if interval else None


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 6)
