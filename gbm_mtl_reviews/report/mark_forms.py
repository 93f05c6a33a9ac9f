"""The figures on marked words as JSON, as the page's data, and as sheets of the workbook."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..reviews import Review
from ..workbooks import Book, Column
from .figures import MarkedText, MarkFigures, Rate, Report, Use
from .marks import line_of

_PARAGRAPH_END = re.compile(r"\n\s*\n")
_LONGEST_PARAGRAPH = 3_000  # A row of a spreadsheet shows no more.
_COUNTS = [Column("Words", format="count"), Column("Marked", format="count"), Column("Per 1,000 words", 13, "points")]


def marks_as_json(report: Report, figures: MarkFigures) -> dict[str, Any]:
    def line(use: Use) -> dict[str, Any]:
        review = report.reviews[use.text]
        context = dict(zip(("before", "text", "after"), line_of(review.text, use.span), strict=True))
        return {"source": review.source, "row": review.row} | mark(use) | context

    def mark(use: Use) -> dict[str, Any]:
        return {"start": use.span[0], "end": use.span[1], "label": use.label, "score": use.score}

    return _rates(figures) | {
        "concordance": [
            {"word": entry.word, "marked": len(entry.marked), "unmarked": len(entry.unmarked)}
            | {"lines": list(map(line, entry.marked))}
            for entry in figures.concordance
        ],
        "texts": [
            {"source": review.source, "row": review.row, "words": text.words, "text": review.text}
            | {"marks": list(map(mark, text.marks))}
            for text in figures.texts
            for review in [report.reviews[text.place]]
        ],
    }


def marks_for_page(figures: MarkFigures) -> dict[str, Any]:
    """A use is four numbers in a row: its text, start and end, and its label's place, which is -1 if it is unmarked."""
    labels = sorted({use.label or "" for text in figures.texts for use in text.marks})
    codes = {None: -1} | {label: place for place, label in enumerate(labels)}
    return _rates(figures) | {
        "labels": labels,
        "groupOf": [by.group_of.tolist() for by in figures.by],
        "texts": [[text.place, text.words, len(text.marks)] for text in figures.texts],
        "words": [entry.word for entry in figures.concordance],
        "uses": [
            [number for use in (*entry.marked, *entry.unmarked) for number in (use.text, *use.span, codes[use.label])]
            for entry in figures.concordance
        ],
    }


def text_names(reviews: Sequence[Review]) -> list[str]:
    """A document goes by its file, and any other text by its row too."""
    sources = {review.source for review in reviews}
    if len(sources) == len(reviews):
        return [review.source for review in reviews]
    return [f"{review.source}, row {review.row}" if len(sources) > 1 else f"Row {review.row}" for review in reviews]


def write_mark_sheets(book: Book, report: Report) -> None:
    every, reviews, names = report.figures.marks, report.reviews, text_names(report.reviews)
    task, named = Column("Task"), Column("Text", 28)

    columns = [task, Column("Column", 16), Column("Group", 24), Column("Texts", format="count"), *_COUNTS]
    rates = (
        [each.task, column, it.name, it.texts, it.words, it.marked, it.per_thousand, *(it.interval or ())]
        for each in every
        for column, its in [("", [each.overall]), *((by.column, by.rates) for by in each.by)]
        for it in its
    )
    book.table("Rates", [*columns, *(Column(f"95% interval, {end}", 13, "points") for end in ("low", "high"))], rates)

    counts = [Column(name, format="count") for name in ("Marked", "Not marked", "Texts that mark it")]
    words = (
        [each.task, entry.word, len(entry.marked), len(entry.unmarked), len({use.text for use in entry.marked})]
        for each in every
        for entry in each.concordance
    )
    book.table("Words", [task, Column("Word", 24), *counts], words)

    groups = report.columns.groups
    columns = [task, Column("Before", 56, "right"), Column("Word", 16), Column("After", 56), Column("Label"), named]
    lines = (
        [
            each.task,
            *line_of(reviews[use.text].text, use.span),
            use.label or "(not marked)",
            names[use.text],
            use.score,
            *(by.values[use.text] for by in groups),
        ]
        for each in every
        for entry in each.concordance
        for use in (*entry.marked, *entry.unmarked)
    )
    columns += [Column("Score", format="points"), *(Column(by.column, 16) for by in groups)]
    book.table("Concordance", columns, lines)

    cells = list(dict.fromkeys(name for review in reviews for name in review.cells))
    texts = (
        [each.task, names[it.place], it.words, len(it.marks), 1000 * len(it.marks) / it.words if it.words else None]
        + [reviews[it.place].cells.get(name) for name in cells]
        for each in every
        for it in each.texts
    )
    book.table("Texts", [task, named, *_COUNTS, *(Column(name, 16) for name in cells)], texts)

    paragraphs = (
        [each.task, names[text.place], paragraph]
        for each in every
        for text in each.texts
        for paragraph in _paragraphs(_with_marks(reviews[text.place].text, text))
    )
    book.table("Marked texts", [task, named, Column("Paragraph, with ⟦marks⟧", 120, "wrapped")], paragraphs)


def _rates(figures: MarkFigures) -> dict[str, Any]:
    by = [{"column": each.column, "groups": list(map(_rate, each.rates))} for each in figures.by]
    return {"task": figures.task, "overall": _rate(figures.overall), "by": by}


def _rate(rate: Rate) -> dict[str, Any]:
    numbers = zip(("per_thousand", "low", "high"), (rate.per_thousand, *(rate.interval or (None, None))), strict=True)
    counts = {"name": rate.name, "texts": rate.texts, "words": rate.words, "marked": rate.marked}
    return counts | {name: number and round(number, 4) for name, number in numbers}


def _with_marks(text: str, marked: MarkedText) -> str:
    parts, done = [], 0
    for start, end in (use.span for use in marked.marks):
        if start >= done:
            parts += [text[done:start], "⟦", text[start:end], "⟧"]
            done = end
    return "".join(parts) + text[done:]


def _paragraphs(text: str) -> Iterator[str]:
    for paragraph in _PARAGRAPH_END.split(text):
        parts = re.findall(rf"(?s).{{1,{_LONGEST_PARAGRAPH}}}(?:\s|\Z)|.{{{_LONGEST_PARAGRAPH}}}", paragraph)
        yield from filter(None, map(str.strip, parts))
