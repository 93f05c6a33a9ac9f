"""What every section of a report counts: places in the reviews, kept in columns, since there can be millions."""

import re
from array import array
from dataclasses import dataclass, field

import numpy as np

from modeling_gbm_mtl.model.annotations import Range

_REACH = 200  # Characters of a long sentence that are quoted on each side of a mention.
_LONGEST_PHRASE = 120
_SENTENCE_END = re.compile(r"[.!?]+[\"'”’)]*\s+|[\n。！？]\s*")
_NOWHERE = (0, 0)

# `term` is what is named, and `word` what is said of it. Both index `Mentions.phrases`.
_FIELDS = ("review", "label", "term", "word", "weight", "first", "last", "start", "end", "word_start", "word_end")
_ROW = np.dtype([(name, np.intc) for name in _FIELDS])


class Mentions:
    def __init__(self) -> None:
        self.phrases = {"": 0}
        self._numbers = array("i")

    def add(
        self,
        review: int,
        text: str,
        label: int,
        *,
        span: Range | None = None,
        word: Range | None = None,
        passage: Range | None = None,
        weight: int = 1,
    ) -> None:
        """`passage` is what the page quotes and searches. It is the whole text if not given."""
        term_index = self._index(text[span[0] : span[1]]) if span else 0
        word_index = self._index(text[word[0] : word[1]].lower()) if word else 0
        places = (*(passage or (0, len(text))), *(span or _NOWHERE), *(word or _NOWHERE))
        self._numbers.extend((review, label, term_index, word_index, weight, *places))

    def table(self) -> np.ndarray:
        """A structured array, in the order of the reviews."""
        return np.frombuffer(self._numbers, dtype=_ROW)

    def _index(self, phrase: str) -> int:
        return self.phrases.setdefault(" ".join(phrase[:_LONGEST_PHRASE].split()), len(self.phrases))


@dataclass
class Section:
    """Mentions, each on one of the section's bars."""

    title: str
    view: str  # "topics", "phrases", "labels" or "histogram".
    bars: list[str]
    labels: list[str]
    mentions: np.ndarray
    bar_of: np.ndarray
    phrases: list[str]
    unit: str = "text"  # What rates are taken of.
    units: list[int] = field(default_factory=list)  # In each review. 0 where it lacks the task.
    values: list[float] = field(default_factory=list)  # A histogram's number for each mention.
    clarity: np.ndarray | None = None  # Which mentions to quote first.
    note: str = ""


def passage_around(text: str, spans: list[Range], sentence: Range | None = None) -> Range:
    """The sentence that holds `spans`, or a part of it if it is very long."""
    if not spans:
        first, last = sentence or (0, len(text))
        return first, min(last, first + 2 * _REACH)
    start, end = min(spans)[0], max(end for _, end in spans)
    first, last = max(0, start - _REACH), min(len(text), end + _REACH)
    if sentence:
        return min(start, max(first, sentence[0])), max(end, min(last, sentence[1]))
    first = max((found.end() for found in _SENTENCE_END.finditer(text, first, start)), default=first)
    after = _SENTENCE_END.search(text, end, last)
    return first, after.start() + len(after[0].rstrip()) if after else last
