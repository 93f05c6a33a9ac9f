"""Shares that are corrected by a checked random sample, and how precise and complete the model is on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from statsmodels.stats.proportion import proportion_confint

from ..reviews import Label
from .figures import Accuracy, Checks, Corrected, Interval
from .shares import flags_of
from .statement_table import LABELS, StatementTable

FEWEST_CHECKED = 30


@dataclass(frozen=True)
class Sample:
    """The reviews that were drawn at random and checked, and the statements of all reviews before any correction."""

    reviews: np.ndarray  # Places in the report's reviews.
    review_of: np.ndarray
    label_of: np.ndarray  # A place in LABELS.
    group_of: np.ndarray
    topic_of: np.ndarray
    # By a group's or a topic's place: the reviews that were checked before it existed, and so say nothing of it.
    before_group: Mapping[int, Sequence[int]]
    before_topic: Mapping[int, Sequence[int]]


def corrected_shares(
    flagged: np.ndarray, total: int, found: np.ndarray, true: np.ndarray, is_usable: np.ndarray
) -> np.ndarray:
    """(subjects, 3): each one's share and its 95% interval, by prediction-powered inference.

    The model flags `flagged` of `total` reviews. The others are (checked reviews, subjects). For a yes or no, the
    best-tuned estimator weighs the true rate among the flagged, and that among the rest, by their sizes. Its usual
    interval has no width until a mistake is seen, so each rate takes its own, and their margins add in squares.
    """
    strata = np.stack([found, ~found]) & is_usable
    checked, hits = strata.sum(1), (strata & true).sum(1)
    unchecked = np.stack([flagged, total - flagged]) - checked
    rates = np.where(checked > 0, hits / np.maximum(checked, 1), [[1], [0]])
    # The rate among the unchecked varies too, which counts as a smaller sample.
    size = np.maximum(checked * unchecked / np.maximum(checked + unchecked, 1), 1e-9)
    # Wilson's interval alone is too sure that a thing which was seen once is not very rare.
    ends = np.array([proportion_confint(rates * size, size, method=name) for name in ("wilson", "jeffreys")])
    low, high = ends[:, 0].min(0), ends[:, 1].max(0)
    count = (hits + unchecked * rates).sum(0)
    margins = unchecked * np.abs([low - rates, high - rates])
    # Where none was checked, the margin is a bound and no matter of chance, so it adds in full.
    below, above = np.linalg.norm(margins * (checked > 0), axis=1) + (margins * (checked == 0)).sum(1)
    fewest = np.maximum(np.floor(count - below), hits.sum(0))  # Reviews come whole, and those seen are certain.
    return (np.stack([count, fewest, np.ceil(count + above)], axis=1) / total).clip(0, 1)


def checks_of(table: StatementTable, sample: Sample, is_counted: np.ndarray) -> Checks | None:
    rows, total = sample.reviews[is_counted[sample.reviews]], int(is_counted.sum())
    if len(rows) < FEWEST_CHECKED:
        return None
    groups, topics = table.grouping.groups, table.grouping.topics
    subjects = [
        *((label.value, label) for label in LABELS),
        *((group.name, group.label) for group in groups),
        *((name, Label.COMPLAINT) for name in topics),
    ]
    first_group, first_topic = len(LABELS), len(LABELS) + len(groups)

    def flags(of: Sample | StatementTable, topic_of: np.ndarray) -> sparse.csr_array:
        complained_of = np.where(of.label_of == LABELS.index(Label.COMPLAINT), topic_of, -1)
        parts = ((of.label_of, len(LABELS)), (of.group_of, len(groups)), (complained_of, len(topics)))
        return sparse.hstack([flags_of(of.review_of, code, (len(is_counted), size)) for code, size in parts], "csr")

    by_model, shown = flags(sample, sample.topic_of), flags(table, table.grouping.topic_of)
    found, true = by_model[rows].toarray() > 0, shown[rows].toarray() > 0
    is_usable = np.ones_like(found)
    for first, before in ((first_group, sample.before_group), (first_topic, sample.before_topic)):
        for place, reviews in before.items():
            is_usable[:, first + place] = ~np.isin(rows, reviews)
    shares = corrected_shares(is_counted @ by_model, total, found, true, is_usable).round(6).tolist()
    counted, checked = (is_counted @ shown / total).round(6).tolist(), is_usable.sum(0).tolist()

    def corrected(places: range) -> list[Corrected]:
        known = [
            place for place in places if checked[place] >= FEWEST_CHECKED and (counted[place] or place < first_group)
        ]
        known.sort(key=lambda place: -counted[place] * (place >= first_group))
        return [
            Corrected(*subjects[place], counted[place], Interval(*shares[place]), checked[place]) for place in known
        ]

    def accuracy(places: list[int]) -> Accuracy:
        said, so = ((each & is_usable)[:, places] for each in (found, true))
        return Accuracy(_rate((said & so).sum(), said.sum()), _rate((said & so).sum(), so.sum()))

    problems = [first_group + place for place, group in enumerate(groups) if group.label is Label.COMPLAINT]
    return Checks(
        len(rows),
        corrected(range(first_group)),
        corrected(range(first_group, first_topic)),
        corrected(range(first_topic, len(subjects))),
        {label.value: accuracy([place]) for place, label in enumerate(LABELS)} | {"problem": accuracy(problems)},
    )


def _rate(count: int, total: int) -> Interval | None:
    if not total:
        return None
    return Interval(*np.round([count / total, *proportion_confint(count, total, method="wilson")], 6).tolist())
