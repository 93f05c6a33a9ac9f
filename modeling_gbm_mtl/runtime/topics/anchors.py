"""Known phrases, and how close other phrases are to them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from .encoder import PhraseEncoder

_WORD = re.compile(r"[\w']+")
_LONGEST_RUN = 4
_CONTAINED = 0.55  # The share of the way to a perfect match that a phrase gains by containing an anchor.


class Anchors:
    def __init__(self, phrases: Sequence[str], encode: PhraseEncoder) -> None:
        self.vectors = encode(phrases)
        self._places: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, phrase in enumerate(phrases):
            self._places[stems(phrase)].append(place)

    def __contains__(self, phrase: str) -> bool:
        return stems(phrase) in self._places

    def within(self, phrase: str) -> Iterator[int]:
        """The anchors that stand in `phrase` word for word."""
        words = stems(phrase)
        for start in range(len(words)):
            for end in range(start + 1, min(start + _LONGEST_RUN, len(words)) + 1):
                yield from self._places.get(words[start:end], ())

    def similarity(self, phrases: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """(phrases, anchors). An encoder alone finds "no staff to be seen anywhere" far from "staff"."""
        cosines = vectors @ self.vectors.T
        for row, phrase in zip(cosines, phrases, strict=True):
            if contained := list(self.within(phrase)):
                row[contained] += _CONTAINED * (1 - row[contained])
        return cosines


def stems(phrase: str) -> tuple[str, ...]:
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in _WORD.findall(phrase))
