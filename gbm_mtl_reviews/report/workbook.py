"""A report as an Excel workbook, with filters and charts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from ..intake.screening import REASONS
from .analysis import Report
from .figures import MADE_WITH
from .mentions import Section
from .summary import HEADINGS
from .topic_figures import Figures

MOST_ROWS = 1_048_575  # Below a sheet's header.
_ORANGE, _GREY, _BLUE = "#D9661F", "#B4BCC6", "#2B7BBA"
_CHARTED_TOPICS = 5
_FORMATS = {"count": "#,##0", "share": "0.0%", "points": "0.00", "small": "0.000", "date": "yyyy-mm-dd"}
_RICH_TEXT = re.compile(r"<r>.*</r>", re.DOTALL)


class Column(NamedTuple):
    name: str
    width: int = 13
    format: str | None = None  # A key of _FORMATS, or "wrapped".


def write_workbook(report: Report, path: Path) -> None:
    book, figures = Book(path), report.figures
    _summary(book, figures)
    if report.findings:
        _topics(book, figures)
        if figures["by"]:
            _groups(book, figures)
        if figures["date"]:
            _trend(book, figures)
        _mentions(book, "Findings", report, report.findings.section)
    if figures["tasks"]:
        columns = [Column("Section", 36), Column("Item", 28), Column("Label", 18), Column("Count", format="count")]
        bars = ((task["title"], bar) for task in figures["tasks"] for bar in task["bars"])
        book.table("Tasks", columns, ([t, bar["name"], *count] for t, bar in bars for count in bar["labels"].items()))
    for number, section in enumerate(report.sections, 1):
        _mentions(book, f"Task {number}", report, section)
    if listed := report.reviews.listed:
        columns = [Column(report.reviews.request.row_name), Column("Why", 22), Column("Text", 100)]
        book.table("Left out", columns, ([row, REASONS[why], text] for why in listed for row, text in listed[why]))
    book.close()


class Book:
    """Writes each string as a string, so that no text becomes a formula, a link or a number."""

    def __init__(self, path: Path) -> None:
        self._book = Workbook(path, {"constant_memory": True, "use_zip64": True})
        self._book.set_properties({"comments": MADE_WITH})
        self._formats = {name: self._book.add_format({"num_format": code}) for name, code in _FORMATS.items()}
        self._formats["wrapped"] = self._book.add_format({"text_wrap": True, "valign": "top"})
        heading = {"bold": True, "bg_color": "#EEF1F5", "bottom": 1, "text_wrap": True, "valign": "top"}
        self._heading = self._book.add_format(heading)

    def table(self, name: str, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> Any:
        sheet, last = self._book.add_worksheet(name), 0
        for place, column in enumerate(columns):
            sheet.set_column(place, place, column.width, self._formats.get(column.format or ""))
            sheet.write_string(0, place, _as_text(column.name), self._heading)
        for last, row in enumerate(rows, 1):
            for place, cell in enumerate(row):
                if isinstance(cell, str):
                    if cell:
                        sheet.write_string(last, place, _as_text(cell))
                elif isinstance(cell, date):
                    sheet.write_datetime(last, place, cell, self._formats["date"])
                elif cell is not None and cell == cell:  # Not NaN.
                    sheet.write_number(last, place, cell)
        sheet.autofilter(0, 0, last, len(columns) - 1)
        sheet.freeze_panes(1, 0)
        return sheet

    def chart(self, sheet: Any, kind: str, title: str, series: dict[int, dict[str, Any]], rows: int, at: int) -> Any:
        """Of the columns in `series` against the first, placed below the table and `at` columns from the left."""
        chart = self._book.add_chart({"type": kind})
        for column, options in series.items():
            ranges = {"categories": [sheet.name, 1, 0, rows, 0], "values": [sheet.name, 1, column, rows, column]}
            chart.add_series({"name": [sheet.name, 0, column], **ranges, **options})
        chart.set_title({"name": title, "name_font": {"size": 13}})
        chart.set_legend({"position": "bottom", "none": len(series) == 1})
        chart.set_size({"width": 680, "height": 140 + 24 * rows if kind == "bar" else 380})
        if kind == "bar":
            chart.set_y_axis({"reverse": True, "label_position": "low"})
        sheet.insert_chart(rows + 5, at, chart)
        return chart

    def close(self) -> None:
        try:
            self._book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error


def _as_text(cell: str) -> str:
    return cell + " " if _RICH_TEXT.fullmatch(cell) else cell  # XlsxWriter would take it for its own XML.


def _summary(book: Book, figures: Figures) -> None:
    rows = [["Report", figures["title"]], ["Reviews analysed", f"{figures['reviews']:,}"]]
    for said in figures["summary"]:
        quotation = said["quotation"] or {}
        rows.append([HEADINGS[said["kind"]], said["text"], quotation.get("text"), quotation.get("row")])
    rows += [["Note", note] for note in figures["notes"]]
    rows.append(["Note", "The findings are a model's predictions, and some are wrong. Counts are of reviews."])
    if figures["rating"]:
        rows.append(["Note", "A cost is an association, with the other topics held fixed, and not proof of a cause."])
    columns = [Column("Heading", 20, "wrapped"), Column("Finding", 80, "wrapped"), Column("Quotation", 70, "wrapped")]
    book.table("Summary", [*columns, Column("Row", 8, "wrapped")], rows)


def _topics(book: Book, figures: Figures) -> None:
    columns = [Column("Topic", 26), *(Column(name, format="count") for name in ("Complaints", "Neutral", "Praise"))]
    columns += [Column("Share that complains", format="share")]
    columns += [Column(name, format="points") for name in ("Cost in points", "Cost, low", "Cost, high")]
    columns += [Column("Points lost overall", format="small"), Column("Trend"), Column("Small count")]
    columns += [Column("Words of complaint", 44), Column("Words of praise", 44)]

    def row(topic: Figures) -> list[Any]:
        cost = (topic["rating_cost"] or {}).values() or [None] * 3
        share = topic["complaints"] / max(figures["reviews"], 1)
        words = (", ".join(each["text"] for each in topic[f"{side}_words"][:5]) for side in ("complaint", "praise"))
        counts = (topic[key] for key in ("name", "complaints", "neutral", "praise"))
        return [*counts, share, *cost, topic["points_lost"], topic["trend"], "yes" * topic["few"], *words]

    topics = figures["topics"]
    sheet = book.table("Topics", columns, map(row, [*topics, figures["general_verdicts"], figures["no_topic"]]))
    if topics:
        sides: dict[int, dict[str, Any]] = {1: {"fill": {"color": _ORANGE}, "gap": 50}, 3: {"fill": {"color": _BLUE}}}
        book.chart(sheet, "bar", "Reviews that complain, and that praise", sides, len(topics), 0)
    if topics and figures["rating"]:
        costs = [topic["rating_cost"] for topic in topics]
        margins = [round(cost["high"] - cost["estimate"], 4) if cost else 0 for cost in costs]
        errors = {"type": "custom", "plus_values": margins, "minus_values": margins}
        series = {5: {"fill": {"color": _GREY}, "gap": 50, "x_error_bars": errors}}
        book.chart(sheet, "bar", "Points that a complaint costs, with 95% intervals", series, len(topics), 7)


def _groups(book: Book, figures: Figures) -> None:
    differing = {(each["column"], each["group"], each["topic"]): each for each in figures["differences"]}

    def rows() -> Iterator[list[Any]]:
        for topic in figures["topics"]:
            for by in figures["by"]:
                for group, count in zip(by["groups"], topic["complaints_by_group"][by["column"]], strict=True):
                    found = differing.get((by["column"], group["name"], topic["name"]))
                    verdict = found and ("more" if found["share"] > found["share_elsewhere"] else "fewer")
                    named = [topic["name"], by["column"], group["name"]]
                    yield [*named, group["reviews"], count, count / group["reviews"], verdict, group["mean_rating"]]

    columns = [Column("Topic", 26), Column("Column", 18), Column("Group", 28), Column("Reviews", format="count")]
    columns += [Column("Complaints", format="count"), Column("Share", format="share")]
    book.table("Topic by group", [*columns, Column("Beyond chance"), Column("Mean rating", format="points")], rows())


def _trend(book: Book, figures: Figures) -> None:
    topics, periods = figures["topics"], figures["date"]["periods"]
    columns = [Column(figures["date"]["unit"].capitalize(), 16), Column("Reviews", format="count")]
    columns += [Column("Mean rating", format="points"), *(Column(t["name"], format="share") for t in topics)]
    rows = (
        [*period.values(), *(t["complaints_by_period"][place] / (period["reviews"] or np.nan) for t in topics)]
        for place, period in enumerate(periods)
    )
    sheet = book.table("Trend", columns, rows)
    charted = sorted(range(len(topics)), key=lambda place: topics[place]["trend"] == "steady")[:_CHARTED_TOPICS]
    if charted and periods:
        series: dict[int, dict[str, Any]] = {3 + place: {"line": {"width": 1.75}} for place in charted}
        book.chart(sheet, "line", "Share of reviews that complain", series, len(periods), 0)


def _mentions(book: Book, name: str, report: Report, section: Section) -> None:
    reviews, (ratings, dates, groups) = report.reviews, report.reviews.columns
    own = (
        ("Topic", "Polarity", "Aspect", "Opinion")
        if section.view == "topics"
        else (section.title, "Label", "Span", "Words")
    )
    columns = [Column(reviews.request.row_name, 8), *(Column(each, 20) for each in own), Column("Sentence", 70)]
    carried: list[Sequence[Any]] = []
    if ratings:
        columns.append(Column(ratings.column))
        carried.append(ratings.values.tolist())
    if dates:
        columns.append(Column(dates.column))
        carried.append(dates.days.tolist())
    for by in groups:
        columns.append(Column(by.column, 20))
        carried.append([by.names[group] for group in by.group_of])

    def rows() -> Iterator[list[Any]]:
        for bar, mention in zip(section.bar_of, section.mentions, strict=True):
            review, label, term, word, _, first, last, *_ = mention.item()
            said = [section.bars[bar], section.labels[label], section.phrases[term], section.phrases[word]]
            text = reviews.texts[review]
            yield [reviews.rows[review], *said, text[first:last], *(cells[review] for cells in carried), text]

    remaining = rows()
    for number in range(1, max(len(section.mentions) - 1, 0) // MOST_ROWS + 2):
        book.table(name + f" ({number})" * (number > 1), [*columns, Column("Review", 90)], islice(remaining, MOST_ROWS))
