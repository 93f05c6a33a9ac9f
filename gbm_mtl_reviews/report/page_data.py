"""What the page's script counts from: every mention, and the texts of all reviews or of a sample."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from modeling_gbm_mtl.runtime.topics.lists import topics_as_yaml

from .analysis import Report
from .findings import COMPLAINT
from .mentions import Section
from .opinions import tone
from .quotations import fitting_words
from .reviews import Reviews
from .statistics import FEW

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_PLACES = ["first", "last", "start", "end", "word_start", "word_end"]
_FIRST_OF_A_BAR = 15
_CHARACTERS_OF_A_MENTION = 20  # What quoting it adds to the page.


def page_data(report: Report, most_characters: int) -> dict[str, Any]:
    reviews, (ratings, dates, groups) = report.reviews, report.reviews.columns
    sections = [report.findings.section, *report.sections] if report.findings else report.sections
    held = _held(reviews, sections, most_characters)
    return {
        "figures": report.figures,
        "few": FEW,
        "language": reviews.request.language,
        "rowName": reviews.request.row_name,
        "rowSteps": _steps(np.array(reviews.rows, dtype=int)),
        "ratings": ratings and [None if np.isnan(each) else each for each in ratings.values.tolist()],
        "periods": dates and dates.period_of.tolist(),
        "groups": [by.group_of.tolist() for by in groups],
        "held": held.tolist(),
        "texts": [reviews.texts[review] for review in held],
        "days": dates and ["" if np.isnat(day) else str(day) for day in dates.days[held]],
        "topicsYaml": report.findings and topics_as_yaml(report.findings.topics),
        "sections": [_section(section, reviews, held) for section in sections],
    }


def _held(reviews: Reviews, sections: Sequence[Section], most_characters: int) -> np.ndarray:
    """The reviews to quote: a few for every bar, and then a seeded sample."""
    priority = np.random.default_rng(0).random(len(reviews))
    sizes = np.array(list(map(len, reviews.texts)), dtype=int)
    boost = np.zeros(len(reviews))
    for section in sections:
        review_of = section.mentions["review"]
        sizes += _CHARACTERS_OF_A_MENTION * np.bincount(review_of, minlength=len(reviews))
        cell = section.bar_of * len(section.labels) + section.mentions["label"]
        order = np.lexsort((priority[review_of], cell))
        is_first = np.arange(len(order)) - np.searchsorted(cell[order], cell[order]) < _FIRST_OF_A_BAR
        is_common = np.bincount(cell)[cell[order]] > len(cell) // 1000
        boost[review_of[order[is_first & (is_common | (section.view != "phrases"))]]] = 1
    order = np.argsort(priority - boost)
    return np.sort(order[sizes[order].cumsum() <= most_characters])


def _section(section: Section, reviews: Reviews, held: np.ndarray) -> dict[str, Any]:
    mentions = section.mentions
    quoted = np.flatnonzero(np.isin(mentions["review"], held))
    if section.clarity is not None:
        quoted = quoted[np.lexsort((-section.clarity[quoted], mentions["label"][quoted] != COMPLAINT))]
    places = np.stack([mentions[name][quoted] for name in _PLACES], axis=1)
    # JavaScript counts a character such as an emoji twice.
    astral = {review: [found.start() for found in _ASTRAL.finditer(reviews.texts[review])] for review in held.tolist()}
    for place, review in zip(places, mentions["review"][quoted].tolist(), strict=True):
        if astral[review]:
            place += np.searchsorted(astral[review], place)
    return {
        **{name: getattr(section, name) for name in ("title", "view", "bars", "labels", "phrases", "unit", "note")},
        "tones": [tone(label) for label in section.labels],
        "units": section.units,
        "values": section.values,
        "reviewSteps": _steps(mentions["review"]),
        "bar": section.bar_of.tolist(),
        **{name: mentions[name].tolist() for name in ("label", "term", "word")},
        "weight": mentions["weight"].tolist() if section.unit == "word" else None,
        "misfits": _steps(np.flatnonzero((mentions["word"] > 0) & ~fitting_words(section)))
        if section.view == "topics"
        else [],
        "quoted": quoted.tolist(),
        "places": places.ravel().tolist(),
    }


def _steps(rising: np.ndarray) -> list[int]:
    """Differences, which compress far better."""
    return np.diff(rising, prepend=0).tolist()
