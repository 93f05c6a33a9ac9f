"""A file's statements with their meanings, in an order that does not depend on the order of its rows."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
import regex

from modeling_gbm_mtl.model.typed_text import as_displayed
from modeling_gbm_mtl.runtime.languages import evidence, likeliest
from modeling_gbm_mtl.runtime.topics import Topics, TopicSource, read_topics
from modeling_gbm_mtl.runtime.topics.assignment import are_foreign
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder, needs_multilingual
from modeling_gbm_mtl.runtime.topics.gist import unit
from modeling_gbm_mtl.runtime.topics.lists import GENERAL, ignored_words
from modeling_gbm_mtl.runtime.topics.sorts import LEAST_VERDICT, VERDICT, Sorter
from modeling_gbm_mtl.runtime.topics.wording import any_of, plain, tidy, words_of

from ..reviews import Label, Review
from .subjects import proper_names, reviewed_things

_SAMPLE = 3000  # Reviews that tell the file's languages and its names.
_LONGEST_CELL = 60
_CHUNK = 8192
_SHORT_REVIEW = 400  # Characters. The plain facts of a longer one are about too many things.
_CONTEXT_WEIGHT = 0.7


def shuffled(text: str) -> tuple[int, str]:
    """A key that orders texts as if by chance, but always alike."""
    return zlib.crc32(text.encode(errors="replace")), text


@dataclass(frozen=True)
class Wordings:
    """The distinct wordings, each with its context, among the statements of one label."""

    label: Label
    texts: list[str]  # As a customer wrote each.
    statement_of: np.ndarray  # One statement that has it.
    weights: np.ndarray  # How many reviews have it.
    statements: np.ndarray  # All the statements of this label...
    wording_of: np.ndarray  # ...and the wording of each.


class Statements:
    """The slow part of grouping. Keep it, to group the same statements again after a change to the topics."""

    def __init__(self, reviews: Sequence[Review], topics: TopicSource | None = None) -> None:
        self.reviews = reviews
        counts = np.array([len(review.statements) for review in reviews], dtype=int)
        self.review_of = np.repeat(np.arange(len(reviews)), counts)
        self.place_of = np.arange(counts.sum()) - (counts.cumsum() - counts)[self.review_of]
        # Copies of a review count, but a file that is there twice weighs as it does once.
        copies = Counter(review.text for review in reviews if review.statements)
        self.copies = min(copies.values(), default=1)
        given = {} if topics is None else read_topics(topics)
        language_of = {text: likeliest(evidence(text), ["en"]) for text in sorted(copies, key=shuffled)[:_SAMPLE]}
        self.languages = Counter(language_of.values())
        self.ignored = ignored_words(given) | self._subjects(language_of, given)
        self.ignoring: regex.Pattern[str] = any_of(self.ignored)
        self.plain = lru_cache(maxsize=2**16)(partial(plain, ignored=self.ignoring))
        self.encode = PhraseEncoder(multilingual=needs_multilingual(self.languages) or are_foreign(given))
        self.sort = Sorter(self.encode)
        self._embedded: dict[str, np.ndarray] = {}
        self._statement_of: dict[str, int] = {}
        self.vectors = np.zeros((len(self.review_of), self.encode.width), dtype=np.float16)
        self.verdict_scores = np.zeros(len(self.review_of), dtype=np.float32)
        self.wordings = self._read()

    @cached_property
    def is_verdict(self) -> np.ndarray:
        return self.verdict_scores >= LEAST_VERDICT

    def text(self, statement: int) -> str:
        review = self.reviews[self.review_of[statement]]
        return tidy(as_displayed(review.quote(review.statements[self.place_of[statement]].span)))

    def vectors_of(self, statements: np.ndarray) -> np.ndarray:
        return self.vectors[statements].astype(np.float32)

    def embed(self, phrases: Sequence[str]) -> np.ndarray:
        """Any phrases, read as the statements were. None is given to the encoder twice."""
        keys = list(map(self.plain, phrases))
        new = sorted({key for key in keys if key not in self._statement_of and key not in self._embedded})
        self._embedded.update(zip(new, self.encode(new).astype(np.float16), strict=True))
        known = [
            self._embedded[key] if key in self._embedded else self.vectors[self._statement_of[key]] for key in keys
        ]
        return np.array(known, dtype=np.float32).reshape(-1, self.encode.width)

    def _subjects(self, language_of: dict[str, str], given: Topics) -> set[str]:
        """None that the user has made a topic of, nor another firm's product that people mostly ask for."""
        cells = {
            cell
            for review in self.reviews
            if review.text in language_of
            for cell in review.cells.values()
            if isinstance(cell, str) and len(cell) <= _LONGEST_CELL
        }
        not_german = [text for text, language in language_of.items() if language != "de"]  # It capitalises all nouns.
        own = [(name, *topic.phrases) for name, topic in given.items() if name.casefold() != GENERAL]
        asked_for = " | ".join(phrase for phrases in own for phrase in phrases).lower()
        found = proper_names(not_german, cells) | reviewed_things(language_of)
        pattern, mentions, in_requests = any_of(found), Counter[str](), Counter[str]()
        for review in self.reviews:
            for statement in review.statements if review.text in language_of else ():
                names = pattern.findall(review.quote(statement.span).lower())
                mentions.update(names)
                in_requests.update(names if statement.label is Label.REQUEST else ())
        rare = 0.1 * len(language_of) * self.copies
        wished_for = {name for name in in_requests if mentions[name] < min(2 * in_requests[name], rare)}
        return found - set(pattern.findall(asked_for)) - wished_for

    def _context(self, statement: int) -> str:
        """A short review without its other statements, since its plain facts say what "It never came" is about."""
        review, place = self.reviews[self.review_of[statement]], self.place_of[statement]
        if len(review.text) > _SHORT_REVIEW:
            return ""
        characters = list(review.text)
        for start, end in (*review.skipped, *(each.span for p, each in enumerate(review.statements) if p != place)):
            characters[start:end] = " " * (end - start)
        context = self.plain(as_displayed("".join(characters)))
        return context if len(words_of(context)) > len(words_of(self.plain(self.text(statement)))) else ""

    def _read(self) -> list[Wordings]:
        texts = list(map(self.text, range(len(self.review_of))))
        said = [(self.plain(text), self._context(statement)) for statement, text in enumerate(texts)]
        keys = sorted(set(said), key=lambda key: shuffled("".join(key)))
        row_of = {key: row for row, key in enumerate(keys)}
        rows = np.array([row_of[key] for key in said], dtype=int)
        by_row = np.argsort(rows, kind="stable")
        starts = np.searchsorted(rows[by_row], np.arange(len(keys) + _CHUNK))
        for start in range(0, len(keys), _CHUNK):
            alone, contexts = (self.encode(part) for part in zip(*keys[start : start + _CHUNK], strict=True))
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
