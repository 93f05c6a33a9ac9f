"""A file's statements with their meanings, in an order that does not depend on the order of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from modeling_gbm_mtl.runtime.topics import TopicSource, read_topics
from modeling_gbm_mtl.runtime.topics.assignment import are_foreign
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder, needs_multilingual
from modeling_gbm_mtl.runtime.topics.gist import unit
from modeling_gbm_mtl.runtime.topics.sorts import LEAST_VERDICT, VERDICT, Sorter

from ..reviews import Label, Review
from ..store.embeddings import SavedEmbeddings
from .phrasing import Phrasing, shuffled

_CHUNK = 8192
_CONTEXT_WEIGHT = 0.7


@dataclass(frozen=True)
class Wordings:
    """The distinct wordings, each with its context, among the statements of one label."""

    label: Label
    texts: list[str]  # As a customer wrote each.
    statement_of: np.ndarray  # One statement that has it.
    weights: np.ndarray  # How many reviews have it.
    statements: np.ndarray  # All the statements of this label...
    wording_of: np.ndarray  # ...and the wording of each.


class Statements(Phrasing):
    """The slow part of grouping. Keep it, to group the same statements again after a change to the topics."""

    def __init__(
        self, reviews: Sequence[Review], topics: TopicSource | None = None, saved: SavedEmbeddings | None = None
    ) -> None:
        given = {} if topics is None else read_topics(topics)
        super().__init__(reviews, given)
        self.encode = PhraseEncoder(multilingual=needs_multilingual(self.languages) or are_foreign(given))
        self._vectors_for = partial((saved or SavedEmbeddings()).completed, self.encode)
        self.sort = Sorter(self.encode)
        self._embedded: dict[str, np.ndarray] = {}
        self._statement_of: dict[str, int] = {}
        self.vectors = np.zeros((len(self.review_of), self.encode.width), dtype=np.float16)
        self.verdict_scores = np.zeros(len(self.review_of), dtype=np.float32)
        self.wordings = self._read()

    @cached_property
    def is_verdict(self) -> np.ndarray:
        return self.verdict_scores >= LEAST_VERDICT

    def vectors_of(self, statements: np.ndarray) -> np.ndarray:
        return self.vectors[statements].astype(np.float32)

    def embed(self, phrases: Sequence[str]) -> np.ndarray:
        """Any phrases, read as the statements were. None is given to the encoder twice."""
        keys = list(map(self.plain, phrases))
        new = sorted({key for key in keys if key not in self._statement_of and key not in self._embedded})
        self._embedded.update(zip(new, self._vectors_for(new).astype(np.float16), strict=True))
        known = [
            self._embedded[key] if key in self._embedded else self.vectors[self._statement_of[key]] for key in keys
        ]
        return np.array(known, dtype=np.float32).reshape(-1, self.encode.width)

    def _read(self) -> list[Wordings]:
        texts, said = list(map(self.text, range(len(self.review_of)))), self.phrases()
        keys = sorted(set(said), key=lambda key: shuffled("".join(key)))
        row_of = {key: row for row, key in enumerate(keys)}
        rows = np.array([row_of[key] for key in said], dtype=int)
        by_row = np.argsort(rows, kind="stable")
        starts = np.searchsorted(rows[by_row], np.arange(len(keys) + _CHUNK))
        for start in range(0, len(keys), _CHUNK):
            alone, contexts = map(self._vectors_for, zip(*keys[start : start + _CHUNK], strict=True))
            vectors = np.where(contexts.any(1, keepdims=True), unit(alone + _CONTEXT_WEIGHT * contexts), alone)
            own = by_row[starts[start] : starts[start + _CHUNK]]
            for part in np.split(own, range(_CHUNK, len(own), _CHUNK)):  # Very many may share these wordings.
                self.vectors[part] = vectors[rows[part] - start]
            self.verdict_scores[own] = self.sort(alone)[rows[own] - start, VERDICT]
        firsts = by_row[starts[: len(keys)]].tolist()
        self._statement_of = {key: first for (key, context), first in zip(keys, firsts, strict=True) if not context}
        labels = [statement.label for review in self.reviews for statement in review.statements]
        return [
            self._wordings(label, np.flatnonzero([each == label for each in labels]), rows, texts) for label in Label
        ]

    def _wordings(self, label: Label, statements: np.ndarray, rows: np.ndarray, texts: list[str]) -> Wordings:
        statements = np.array(sorted(statements.tolist(), key=lambda each: (len(texts[each]), texts[each])), dtype=int)
        _, first, wording_of = np.unique(rows[statements], return_index=True, return_inverse=True)
        once_a_review = np.unique(wording_of * len(self.reviews) + self.review_of[statements]) // len(self.reviews)
        weights = np.bincount(once_a_review, minlength=len(first)) / self.copies
        shortest = statements[first]
        return Wordings(label, [texts[each] for each in shortest], shortest, weights, statements, wording_of)
