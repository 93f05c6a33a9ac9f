"""A report as an Excel workbook, with filters and charts."""

import html
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..problems.grouping import NONE
from ..reviews import Label, Review, Statement
from ..workbooks import Book, Column, new_workbook
from .figures import FEW, Burden, Checks, Comparison, Findings, GroupFigures, Interval, Report, Trend
from .mark_forms import write_mark_sheets
from .summary import HEADINGS, REASONS, notes_of, period_in_words, summary_of
from .topic_words import topic_words

_ORANGE, _BLUE = {"fill": {"color": "#C8541A"}, "gap": 50}, {"fill": {"color": "#2B7BBA"}}
_CHARTED_BARS, _CHARTED_LINES = 15, 5
_REACH = 500  # Characters of a long review that stand on each side of a statement. The sheet of reviews has it whole.
_TRENDS = {trend: trend.value for trend in Trend} | {Trend.UNCLEAR: "cannot tell"}
_GAP = [Column(f"Difference, {end}", format="share") for end in ("low", "high")]


def write_workbook(report: Report, path: Path) -> None:
    with new_workbook(path) as book:
        _summary(book, report)
        if findings := report.figures.findings:
            _said(book, report, "Problems", findings.problems)
            _said(book, report, "Requests", findings.requests)
            _said(book, report, "Strengths", findings.strengths)
            _topics(book, report, findings)
            if report.figures.checks:
                _checked(book, report.figures.checks)
            if report.columns.dates:
                _changes(book, findings)
                _trend(book, report, findings)
            if report.columns.groups:
                _groups(book, report, findings)
            _statements(book, report)
        if report.figures.marks:
            write_mark_sheets(book, report)
        if tasks := [task for task in report.figures.tasks if not (task.is_marking and report.figures.marks)]:
            columns = [Column("Section", 36), Column("Item", 28), Column("Label", 18), Column("Count", format="count")]
            bars = ((task.title, bar.name, bar.labels or {"": bar.count}) for task in tasks for bar in task.bars)
            book.table("Tasks", columns, ([*names, *each] for *names, labels in bars for each in labels.items()))
        if not report.figures.marks:
            _reviews(book, report)
        if report.left_out:
            _left_out(book, report)


def _summary(book: Book, report: Report) -> None:
    figures, findings = report.figures, report.figures.findings
    noun = "texts" if figures.marks else "reviews"
    rows: list[list[Any]] = [
        ["Report", figures.title],
        [f"{noun.capitalize()} analysed", f"{figures.overall.reviews:,}"],
    ]
    if focus := report.focus:
        rest = len(report.reviews) - figures.overall.reviews
        rows.append(["Focus", f"{focus.column}: {focus.value}. The other {rest:,} {noun} are the benchmark."])
    notes = notes_of(report)
    rows += [["Not complete", note.text] for note in notes if note.is_omission]
    if figures.overall.nps is not None:
        rows.append(["Net Promoter Score", f"{figures.overall.nps:+.0f}"])
    for said in summary_of(report):
        rows.append(
            [HEADINGS[said.kind], said.text, *([said.quotation.text, said.quotation.row] if said.quotation else [])]
        )
    if findings:
        went = findings.coverage
        text = (
            f"{went.in_a_problem:,} are in a problem, {went.in_no_problem:,} fit no problem, and {went.bare_verdicts:,}"
        )
        rows.append(["Complaints", f"{text} are bare verdicts."])
    rows += [["Note", note.text] for note in notes if not note.is_omission]
    rows.append(["Note", "The findings are a model's predictions, and some are wrong."])
    if report.columns.ratings and findings:
        rows.append(
            ["Note", "A cost is an association, with the other complaints held fixed, and not proof of a cause."]
        )
    columns = [Column("Heading", 20, "wrapped"), Column("Finding", 80, "wrapped"), Column("Quotation", 70, "wrapped")]
    book.table("Summary", columns[:2] if figures.marks else [*columns, Column("Row", 8, "wrapped")], rows)


def _said(book: Book, report: Report, name: str, groups: Sequence[GroupFigures]) -> None:
    are_problems = name == "Problems"
    columns = [Column(name.removesuffix("s"), 48), Column("Topic", 20), Column("Reviews", format="count")]
    columns += [Column("Share", format="share"), *_measure_columns(report, are_problems), Column("Small count")]
    columns += [Column(f"Quotation {number}", 50) for number in (1, 2, 3)]

    def row(group: GroupFigures) -> list[Any]:
        counted = [group.name, group.topic, group.reviews, group.reviews / report.figures.overall.reviews]
        measures = _measures(report, group.rest, group.burden if are_problems else None)
        return [*counted, *measures, "yes" * (group.reviews < FEW), *(each.text for each in group.quotations())]

    (sheet, *_) = book.table(name, columns, map(row, groups))
    if are_problems and groups:
        book.chart(
            sheet, "bar", "What to fix first", {2: _ORANGE}, min(len(groups), _CHARTED_BARS), (1, len(columns) + 1)
        )


def _topics(book: Book, report: Report, findings: Findings) -> None:
    columns = [Column("Topic", 26), *(Column(name, format="count") for name in ("Complaints", "Praise", "Requests"))]
    columns += [Column("Share that complains", format="share"), *_measure_columns(report, True)]
    columns += [Column("Words of complaint", 44), Column("Words of praise", 44)]
    words, topics = topic_words(report), [*findings.topics, findings.verdicts, findings.no_topic]
    rows = (
        [
            topic.name,
            *(topic.counts[label] for label in Label),
            topic.counts[Label.COMPLAINT] / max(report.figures.overall.reviews, 1),
            *_measures(report, topic.rest, topic.burden),
            *(
                ", ".join(word for word, _ in words[topic.place].words[side])
                for side in (Label.COMPLAINT, Label.PRAISE)
            ),
        ]
        for topic in topics
    )
    (sheet, *_) = book.table("Topics", columns, rows)
    if findings.topics:
        title, charted = "Reviews that complain, and that praise", min(len(findings.topics), _CHARTED_BARS)
        book.chart(sheet, "bar", title, {1: _ORANGE, 2: _BLUE}, charted, (len(topics) + 3, 0))


def _checked(book: Book, checks: Checks) -> None:
    shares = [Column(name, format="share") for name in ("Share as counted", "Corrected share", "Low", "High")]
    kinds = {"All": checks.labels, "Group": checks.groups, "Topic": checks.topics}
    rows = (
        [each.name, kind, each.label.value, each.counted, each.share.estimate, *_ends(each.share), each.checked]
        for kind, listed in kinds.items()
        for each in listed
    )
    named = [Column("Name", 48), Column("Kind"), Column("Label")]
    book.table("Corrected shares", [*named, *shares, Column("Reviews checked", format="count")], rows)
    rates = [
        Column(f"{name}{end}", format="share") for name in ("Precision", "Recall") for end in ("", ", low", ", high")
    ]
    measured = (
        [name, *(cell for rate in (each.precision, each.recall) for cell in (rate and rate.estimate, *_ends(rate)))]
        for name, each in checks.accuracy.items()
    )
    book.table("Model accuracy", [Column("Finding", 16), *rates], measured)


def _measure_columns(report: Report, of_complaints: bool) -> list[Column]:
    columns = [Column("Share of the rest", format="share"), *_GAP] if report.focus else []
    if of_complaints and report.columns.ratings:
        columns += [Column(name, format="points") for name in ("Cost in points", "Cost, low", "Cost, high")]
        columns.append(Column("Points lost overall", format="small"))
    return [*columns, Column("Trend")] if of_complaints and report.columns.dates else columns


def _measures(report: Report, rest: Comparison | None, burden: Burden | None) -> list[Any]:
    cells: list[Any] = [rest.other_share, *_ends(rest.difference)] if rest else []
    if burden and report.columns.ratings:
        cells += [burden.cost and burden.cost.estimate, *_ends(burden.cost), burden.points_lost]
    return [*cells, burden.trend and _TRENDS[burden.trend]] if burden and report.columns.dates else cells


def _ends(interval: Interval | None) -> list[float | None]:
    return [interval.low, interval.high] if interval else [None, None]


def _burdens(findings: Findings) -> list[tuple[str | None, str | None, Burden]]:
    """Of each problem and each topic, after the names of both."""
    problems = [(each.topic, each.name, each.burden) for each in findings.problems]
    return [*problems, *((each.name, None, each.burden) for each in findings.topics)]


def _changes(book: Book, findings: Findings) -> None:
    found = [
        (each.kind, each.topic, each.problem, period_in_words(each.period), each.shares) for each in findings.alerts
    ]
    for topic, problem, burden in _burdens(findings):
        if burden.change and burden.change.halves:
            found.append((_TRENDS[burden.change.trend], topic, problem, "the later half", burden.change.halves))
    columns = [Column("Change"), Column("Topic", 20), Column("Problem", 48), Column("Period", 24)]
    columns += [Column("Complaints", format="count"), Column("Reviews", format="count")]
    columns += [Column("Share", format="share"), Column("Share before", format="share"), *_GAP]
    rows = ([*named, it.count, it.reviews, it.share, it.other_share, *_ends(it.difference)] for *named, it in found)
    book.table("Changes", columns, rows)


def _trend(book: Book, report: Report, findings: Findings) -> None:
    burdens, periods = _burdens(findings), report.figures.by_period
    columns = [Column("Period", 16), Column("Reviews", format="count"), Column("Mean rating", format="points")]
    columns += [Column(problem or f"Topic: {topic}", 18, "share") for topic, problem, _ in burdens]
    counts = np.array([burden.by_period for *_, burden in burdens]).reshape(len(burdens), len(periods)).T
    rows = (
        [part.name, part.reviews, part.mean_rating, *(its / part.reviews if part.reviews else [])]
        for part, its in zip(periods, counts, strict=True)
    )
    (sheet, *_) = book.table("Trend", columns, rows)
    if burdens and periods:
        series = {3 + place: {"line": {"width": 1.75}} for place in range(min(len(burdens), _CHARTED_LINES))}
        book.chart(sheet, "line", "Share of reviews that complain", series, len(periods), (len(periods) + 3, 0))


def _groups(book: Book, report: Report, findings: Findings) -> None:
    differing = {(each.column, each.group, each.topic, each.problem): each.shares for each in findings.differences}

    def rows(of_problems: bool) -> Iterator[list[Any]]:
        for topic, problem, burden in _burdens(findings):
            for column, counts in (burden.by_group or {}).items() if bool(problem) == of_problems else ():
                parts = report.figures.by_group[column]
                total, flagged = sum(part.reviews for part in parts), sum(counts)
                for part, count in zip(parts, counts, strict=True):
                    found = differing.get((column, part.name, topic, problem))
                    verdict = found and ("more" if found.share > found.other_share else "fewer")
                    shares = count / (part.reviews or np.nan), (flagged - count) / (total - part.reviews or np.nan)
                    yield [problem or topic, column, part.name, part.reviews, count, *shares, verdict, part.mean_rating]

    columns = [
        Column("Column", 18),
        Column("Group", 28),
        *(Column(n, format="count") for n in ("Reviews", "Complaints")),
    ]
    columns += [Column("Share", format="share"), Column("Share of the rest", format="share"), Column("Beyond chance")]
    for name in ("Problem", "Topic"):
        named = [Column(name, 40), *columns, Column("Mean rating", format="points")]
        book.table(f"{name} by group", named, rows(name == "Problem"))


def _statements(book: Book, report: Report) -> None:
    if (table := report.statements) is None:
        return
    groups, (carried, cells) = table.grouping.groups, _carried(report)
    columns = [Column("Row", 8), Column("Topic", 20), Column("Label"), Column("Problem, strength or request", 40)]
    columns += [Column("Statement", 70), *carried, Column("Review", 90)]

    def rows() -> Iterator[list[Any]]:
        for number, statement in enumerate(table.statements):
            place, group = table.review_of[number], table.group_of[number]
            named = [
                table.topics[table.topic_of[number]],
                statement.label.value,
                groups[group].name if group != NONE else "",
            ]
            review = report.reviews[place]
            yield [review.row, *named, table.text(number), *(each[place] for each in cells), _around(review, statement)]

    book.table("Findings", columns, rows())


def _carried(report: Report) -> tuple[list[Column], list[Sequence[Any]]]:
    """The columns that the figures rest on, and each one's cells as they were read."""
    ratings, dates, focus = report.columns.ratings, report.columns.dates, report.focus
    carried: list[tuple[str, Sequence[Any]]] = []
    if len(report.sources) > 1:
        carried.append(("Source", [review.source for review in report.reviews]))
    if focus:
        carried.append(("In the focus", focus.is_inside.tolist()))
    if ratings:
        carried.append((ratings.column, ratings.values.tolist()))
    if dates:
        carried.append((dates.column, dates.days.tolist()))
    carried += [(by.column, by.values) for by in report.columns.groups]
    return [Column(name, 16) for name, _ in carried], [cells for _, cells in carried]


def _around(review: Review, statement: Statement) -> str:
    """A long review is not repeated whole, or the sheet would grow with the square of its length."""
    text, start, end = review.text, statement.span[0] - _REACH, statement.span[1] + _REACH
    if len(text) > 2 * _REACH:
        before = "" if start <= 0 else "… "
        start = text.find(" ", start, statement.span[0]) + 1 or start if start > 0 else 0
        end = max(text.rfind(" ", statement.span[1], end), statement.span[1]) if end < len(text) else len(text)
        text = before + text[start:end] + " …" * (end < len(text))
    return html.unescape(text)


def _reviews(book: Book, report: Report) -> None:
    names = list(dict.fromkeys(name for review in report.reviews for name in review.cells))
    columns = [Column("Row", 8), Column("Source", 18), Column("Review", 90), *(Column(name, 16) for name in names)]
    rows = ([each.row, each.source, each.text, *map(each.cells.get, names)] for each in report.reviews)
    book.table("Reviews", columns, rows)


def _left_out(book: Book, report: Report) -> None:
    columns = [
        Column("Row", 8),
        Column("Source", 18),
        Column("Why", 24),
        Column("Repeats row"),
        Column("Of source", 18),
    ]
    rows = (
        [
            each.review.row,
            each.review.source,
            REASONS[each.reason],
            *(each.repeats or (None, None))[::-1],
            each.review.text,
        ]
        for each in report.left_out
    )
    book.table("Left out", [*columns, Column("Text", 100)], rows)
