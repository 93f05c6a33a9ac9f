"""The figures in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from data_scripts.grids import counted

from ..intake.ratings import RatingKind
from ..reviews import Label, Note, Reason
from .figures import FEW, Comparison, Findings, GroupFigures, Period, Quotation, Report, Trend

HEADINGS = {
    "fix": "What to fix first",
    "request": "What people ask for",
    "trend": "What changed",
    "group": "Where it differs",
    "praise": "What people like",
}
REASONS = {
    Reason.EMPTY: "empty",
    Reason.NO_ANSWER: "with no answer",
    Reason.REPEATED: "repeated",
    Reason.OTHER_LANGUAGE: "in another language",
}
_MOST = {"fix": 5, "request": 3, "trend": 5, "group": 3, "praise": 3}


@dataclass(frozen=True)
class Sentence:
    kind: str  # A key of HEADINGS.
    text: str
    topic: str | None = None
    problem: str | None = None
    quotation: Quotation | None = None
    column: str | None = None
    group: str | None = None


def summary_of(report: Report) -> list[Sentence]:
    findings = report.figures.findings
    if findings is None:
        return []
    kinds = {
        "fix": (_said(report, "fix", group) for group in findings.problems),
        "request": (_said(report, "request", group) for group in findings.requests),
        "trend": _changes(findings) if report.columns.dates else (),
        "group": _differences(findings) if report.columns.groups else (),
        "praise": (_said(report, "praise", group) for group in findings.strengths),
    }
    return [sentence for kind, said in kinds.items() for sentence in islice(said, _MOST[kind])]


def notes_of(report: Report) -> list[Note]:
    """What is missing from the report, what is missing from its figures, and how the input was read."""
    said = []
    if left_out := left_out_in_words(Counter(each.reason for each in report.left_out)):
        said.append(f"Of {len(report.reviews) + len(report.left_out):,} rows, these were not analysed: {left_out}.")
    ratings, dates = report.columns.ratings, report.columns.dates
    if ratings and not report.figures.marks and (unrated := int((np.isnan(ratings.values) & report.is_counted).sum())):
        said.append(f"The mean rating and the costs leave out {_reviews(unrated)} with no usable rating.")
        if ratings.off_scale:
            said.append(f"Ratings off the scale: {_cases(ratings.off_scale)}. --rating_scale sets another scale.")
        if ratings.unreadable:
            said.append(f"Ratings that cannot be read: {_cases(ratings.unreadable)}.")
    if dates and (undated := int(((dates.period_of < 0) & report.is_counted).sum())):
        lost = (
            f"rates by period leave out {counted(undated, 'text')}"
            if report.figures.marks
            else f"trends leave out {_reviews(undated)}"
        )
        said.append(f"The {lost} with no usable date.")
        if dates.unreadable:
            said.append(f"Dates that cannot be read: {_cases(dates.unreadable)}.")
    return sorted(dict.fromkeys([*map(Note, said), *report.notes]), key=lambda note: not note.is_omission)


def left_out_in_words(reasons: Counter[Reason]) -> str:
    return _listed([f"{reasons[reason]:,} {words}" for reason, words in REASONS.items() if reasons[reason]])


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def period_in_words(period: Period) -> str:
    days = (period.last - period.first).days + 1
    if days <= 7:
        return f"{'the week from ' * (days > 1)}{period.first.day} {period.first:%B %Y}"
    if days <= 31:
        return f"{period.first:%B %Y}"
    return f"{period.first:%B} to {period.last:%B %Y}" if days <= 92 else str(period.first.year)


def _said(report: Report, kind: str, group: GroupFigures) -> Sentence:
    text = f"{group.name}: {_reviews(group.reviews)} ({percent(group.reviews / report.figures.overall.reviews)})"
    text += f", against {percent(group.rest.other_share)} of the rest." if group.rest else "."
    for each in report.figures.checks.groups if report.figures.checks else ():
        if (each.name, each.label) == (group.name, group.label):
            ends = f"{percent(each.share.low)} to {percent(each.share.high)}"
            text += f" Corrected for the model's mistakes, it is {percent(each.share.estimate)} ({ends})."
    cost, ratings = group.burden.cost, report.columns.ratings
    if cost and ratings and cost.low > 0:
        if ratings.kind is RatingKind.YES_NO:
            size = f"is {100 * cost.estimate:.0f} percentage points less likely to say yes"
            text += f" Such a review {size} ({100 * cost.low:.0f} to {100 * cost.high:.0f})"
        else:
            text += f" Such a review gives {cost.estimate:.2f} points less ({cost.low:.2f} to {cost.high:.2f})"
        text += " than one that is otherwise alike."
    elif cost:
        text += " No cost in the rating is clear."
    if group.label is Label.COMPLAINT and group.reviews < FEW:
        text += " That is too few to be sure of."
    problem = group.name if group.label is Label.COMPLAINT else None
    return Sentence(kind, text, group.topic, problem, next(iter(group.quotations()), None))


def _changes(findings: Findings) -> list[Sentence]:
    said = []
    for alert in findings.alerts:
        shares, verb = alert.shares, "is new" if alert.kind == "new" else "jumped"
        text = (
            f"{_subject(alert.topic, alert.problem)} {verb} in {period_in_words(alert.period)}: {shares.count:,} of "
            f"{_reviews(shares.reviews)} ({percent(shares.share)}), against {percent(shares.other_share)} before"
        )
        said.append(Sentence("trend", f"{text}{_gap(shares)}.", alert.topic, alert.problem, alert.quotation))
    told = {(alert.topic, alert.problem) for alert in findings.alerts}
    subjects = [(each.topic, each.name, each.burden.change) for each in findings.problems]
    for topic, problem, change in [*subjects, *((each.name, None, each.burden.change) for each in findings.topics)]:
        is_told = (topic, problem) in told or (not problem and topic in {each.topic for each in said})
        if change and change.halves and change.trend in (Trend.RISING, Trend.FALLING) and not is_told:
            earlier, later = percent(change.halves.other_share), percent(change.halves.share)
            text = f"{_subject(topic, problem)} is {change.trend}: {earlier} of the earlier half of the reviews"
            said.append(Sentence("trend", f"{text}, and {later} of the later{_gap(change.halves)}.", topic, problem))
    return said or [Sentence("trend", "No change stands out from chance. A small one could go unseen.")]


def _differences(findings: Findings) -> Iterator[Sentence]:
    # Where one group has more, that the others have fewer is no news.
    more = [each for each in findings.differences if each.shares.share > each.shares.other_share]
    for each in sorted(more, key=lambda each: each.problem is None) or findings.differences:
        shares = each.shares
        text = (
            f"{_subject(each.topic, each.problem)} is {'more' if more else 'less'} common in {each.group}: "
            f"{percent(shares.share)} of its reviews, against {percent(shares.other_share)} of the rest."
        )
        yield Sentence("group", text, each.topic, each.problem, each.quotation, each.column, each.group)
    if not findings.differences:
        yield Sentence("group", "No difference between the groups stands out from chance.")


def _subject(topic: str | None, problem: str | None) -> str:
    return f"“{problem}”" if problem else f"Criticism of {topic}"


def _gap(shares: Comparison) -> str:
    gap = shares.difference
    return f" (a change of {100 * gap.low:+.1f} to {100 * gap.high:+.1f} percentage points)" if gap else ""


def _reviews(count: int) -> str:
    return "1 review" if count == 1 else f"{count:,} reviews"


def _cases(cells: Counter[str]) -> str:
    return f"{cells.total():,}, such as {_listed([f'“{cell[:40]}”' for cell, _ in cells.most_common(3)])}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
