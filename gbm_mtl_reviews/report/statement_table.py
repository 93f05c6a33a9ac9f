"""The grouped statements as columns, from which reviews are counted and quoted."""

import html
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from data_scripts.checks import letters_of
from modeling_gbm_mtl.model.annotations import Range
from modeling_gbm_mtl.runtime.own_words import own_words

from ..problems.grouping import NONE, Grouping
from ..reviews import Label, Review, Statement
from .figures import Quotation
from .shares import flags_of

LABELS = list(Label)
VERDICTS, NO_TOPIC = "general verdicts", "no topic"

_MOST_TRIED = 1000  # Statements looked at for quotations that differ.


class StatementTable:
    def __init__(self, reviews: Sequence[Review], grouping: Grouping) -> None:
        self.reviews, self.grouping = reviews, grouping
        self.review_of, self.group_of = grouping.review_of, grouping.group_of
        places = zip(grouping.review_of.tolist(), grouping.place_of.tolist(), strict=True)
        self.statements: list[Statement] = [reviews[review].statements[place] for review, place in places]
        self.label_of = np.fromiter(map(LABELS.index, [each.label for each in self.statements]), int)
        self.spans = np.fromiter(chain.from_iterable([each.span for each in self.statements]), int).reshape(-1, 2)
        # Here every statement has a topic, since bare verdicts and the rest get one each.
        self.topics = [*grouping.topics, VERDICTS, NO_TOPIC]
        apart = np.where(grouping.is_verdict, len(self.topics) - 2, len(self.topics) - 1)
        self.topic_of = np.where(grouping.topic_of == NONE, apart, grouping.topic_of)
        self.merit = self._merit()

    def has(self, label: Label) -> np.ndarray:
        return self.label_of == LABELS.index(label)

    def group_flags(self) -> sparse.csc_array:
        return flags_of(self.review_of, self.group_of, (len(self.reviews), len(self.grouping.groups)))

    def topic_flags(self, is_chosen: np.ndarray) -> sparse.csc_array:
        return flags_of(self.review_of, np.where(is_chosen, self.topic_of, NONE), (len(self.reviews), len(self.topics)))

    def text(self, statement: int) -> str:
        return plain_text(self.reviews[self.review_of[statement]], self.statements[statement].span)

    def quotations(self, is_chosen: np.ndarray, among: np.ndarray, most: int = 1) -> list[Quotation]:
        """The best of the chosen statements, in different words and from different reviews of those `among` marks."""
        chosen = np.flatnonzero(is_chosen)
        chosen = chosen[among[self.review_of[chosen]]]
        found: dict[int, Quotation] = {}
        for statement in chosen[np.argsort(-self.merit[chosen], kind="stable")[:_MOST_TRIED]].tolist():
            place, text = int(self.review_of[statement]), self.text(statement)
            if place not in found and all(letters_of(text) != letters_of(each.text) for each in found.values()):
                found[place] = Quotation(text, self.reviews[place].source, self.reviews[place].row, statement)
                if len(found) == most:
                    break
        return list(found.values())

    def _merit(self) -> np.ndarray:
        """The grouping's own quotations, then typical statements of a length that reads well."""
        lengths = self.spans[:, 1] - self.spans[:, 0]
        merit = (self.grouping.fit + 0.1) * np.interp(lengths, [0, 30, 120, 400], [0.5, 1, 1, 0.4])
        quoted = {number: 10 - rank for group in self.grouping.groups for rank, number in enumerate(group.quotations)}
        merit[list(quoted)] = list(quoted.values())
        return merit


def plain_text(review: Review, span: Range) -> str:
    """As a person would quote it: on one line, without markup or HTML's entities."""
    return " ".join(html.unescape(own_words(review.text, review.skipped, span)).split())
