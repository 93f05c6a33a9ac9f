"""What the sentence encoder is shown of a file's statements."""

import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from modeling_gbm_mtl.model.typed_text import as_displayed
from modeling_gbm_mtl.runtime.languages import evidence, likeliest
from modeling_gbm_mtl.runtime.topics import Topics
from modeling_gbm_mtl.runtime.topics.lists import GENERAL, ignored_words
from modeling_gbm_mtl.runtime.topics.wording import any_of, plain, tidy, words_of

from ..reviews import Label, Review
from .subjects import proper_names, reviewed_things

_SAMPLE = 3000  # Reviews that tell the file's languages and its names.
_LONGEST_CELL = 60
_SHORT_REVIEW = 400  # Characters. The plain facts of a longer one are about too many things.


def shuffled(text: str) -> tuple[int, str]:
    """A key that orders texts as if by chance, but always alike."""
    return zlib.crc32(text.encode(errors="replace")), text


class Phrasing:
    """Statements are numbered from 0, in the order of their reviews and then within each."""

    def __init__(self, reviews: Sequence[Review], given: Topics) -> None:
        self.reviews = reviews
        counts = np.array([len(review.statements) for review in reviews], dtype=int)
        self.review_of = np.repeat(np.arange(len(reviews)), counts)
        self.place_of = np.arange(counts.sum()) - (counts.cumsum() - counts)[self.review_of]
        # Copies of a review count, but a file that is there twice weighs as it does once.
        copies = Counter(review.text for review in reviews if review.statements)
        self.copies = min(copies.values(), default=1)
        language_of = {text: likeliest(evidence(text), ["en"]) for text in sorted(copies, key=shuffled)[:_SAMPLE]}
        self.languages = Counter(language_of.values())
        self.ignored = ignored_words(given) | self._subjects(language_of, given)
        self.plain = lru_cache(maxsize=2**16)(partial(plain, ignored=any_of(self.ignored)))

    def text(self, statement: int) -> str:
        review = self.reviews[self.review_of[statement]]
        return tidy(as_displayed(review.quote(review.statements[self.place_of[statement]].span)))

    def phrases(self) -> list[tuple[str, str]]:
        """Each statement's own words, and its context, which may be empty."""
        return [(self.plain(self.text(each)), self._context(each)) for each in range(len(self.review_of))]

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
