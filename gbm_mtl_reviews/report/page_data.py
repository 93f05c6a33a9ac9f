"""What the page's script counts from: every review and every statement, as columns."""

import html
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from data_scripts.headers import cell_text, is_blank, leaves
from modeling_gbm_mtl.runtime.topics import topics_as_yaml

from ..reviews import Review
from .figures import FEW, Report
from .json_form import Json, figures_as_json
from .mark_forms import marks_for_page, text_names
from .statement_table import LABELS, plain_text
from .summary import REASONS

_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{2,31});")
_EMAIL_ADDRESS = re.compile(r"[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_LEFT_OUT_CHARACTERS = 300


def page_data(report: Report) -> Json:
    return review_data(report) | finding_data(report)


def mark_page_data(report: Report) -> Json:
    """For the page of a model that marks words."""
    names = text_names([*report.reviews, *(each.review for each in report.left_out)])
    count = len(report.reviews)
    return {
        "figures": figures_as_json(report),
        "reviews": {"text": _shown_texts(report), "cells": []},
        "names": names[:count],
        "leftOut": [[name, REASONS[each.reason]] for name, each in zip(names[count:], report.left_out, strict=True)],
        "marks": list(map(marks_for_page, report.figures.marks)),
    }


def _shown_texts(report: Report) -> list[str]:
    return [review.text + (f"\n\n{review.text_pair}" if review.text_pair else "") for review in report.reviews]


def review_data(report: Report) -> Json:
    """The part that stays as it is when findings are corrected."""
    reviews, ratings, dates = report.reviews, report.columns.ratings, report.columns.dates
    sources = {name: place for place, name in enumerate(report.sources)}
    texts = _shown_texts(report)
    has_headings = len({field.name for review in reviews for field in review.fields}) > 1
    return {
        "few": FEW,
        "sources": list(sources),
        "entities": [
            [each, html.unescape(each)] for each in sorted({e for text in texts for e in _ENTITY.findall(text)})
        ],
        "reviews": {
            "text": texts,
            "source": [sources[review.source] for review in reviews],
            "row": [review.row for review in reviews],
            "fields": [review.fields if has_headings else () for review in reviews],
            "skipped": [review.skipped for review in reviews],
            "rating": ratings and [None if np.isnan(each) else each for each in ratings.values.tolist()],
            "day": dates and [day and str(day) for day in dates.days.tolist()],
            "period": dates and dates.period_of.tolist(),
            "groups": [by.group_of.tolist() for by in report.columns.groups],
            "inFocus": report.focus and report.focus.is_inside.astype(int).tolist(),
            **_cells(reviews),
        },
        "leftOut": [
            {
                "source": each.review.source,
                "row": each.review.row,
                "reason": REASONS[each.reason],
                "repeats": each.repeats,
                "text": _opening(each.review),
            }
            for each in report.left_out
        ],
    }


def finding_data(report: Report) -> Json:
    """Groups, topics and statements are in the grouping's order, so that a place here is a place there."""
    data = {
        "figures": figures_as_json(report),
        "examples": [[bar.example for bar in task.bars] for task in report.figures.tasks],
    }
    if (table := report.statements) is None:
        return data | {"statements": None, "groups": [], "topics": []}
    columns = {
        "review": table.review_of,
        "place": table.grouping.place_of,
        "start": table.spans[:, 0],
        "end": table.spans[:, 1],
        "label": table.label_of,
        "group": table.group_of,
        "topic": table.topic_of,
        "merit": (1000 * table.merit).astype(int),
    }
    return data | {
        "labels": LABELS,
        "statements": {name: column.tolist() for name, column in columns.items()},
        "groups": [{"name": each.name, "label": each.label, "topic": each.topic} for each in table.grouping.groups],
        "topics": table.topics,
        "topicsYaml": topics_as_yaml(table.grouping.saved) if table.grouping.saved else None,
    }


def _cells(reviews: Sequence[Review]) -> Json:
    """Each review's, as a column's number and its text in turn."""
    names: dict[str, int] = {}

    def pairs(review: Review) -> Iterator[int | str]:
        for name, cell in leaves(review.cells):
            if not is_blank(cell):
                yield from (names.setdefault(name, len(names)), _written(cell))

    return {"cells": [list(pairs(review)) for review in reviews], "columns": list(names)}


def _written(cell: Any) -> str:
    """A page is sent around, so it does not pass on a customer's email address."""
    text = json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | dict) else cell_text(cell)
    return _EMAIL_ADDRESS.sub("[email address]", text) if "@" in text else text


def _opening(review: Review) -> str:
    text = plain_text(review, (0, len(review.text))) or " ".join(review.text.split())
    return text if len(text) <= _LEFT_OUT_CHARACTERS else text[:_LEFT_OUT_CHARACTERS].rsplit(" ", 1)[0] + " …"
