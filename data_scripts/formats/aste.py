"""Triplets by word number, `text####[([aspect words], [opinion words], 'POS'), ...]`: ASTE, and DMASTE's reviews."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from data_scripts.formats.derivation import DERIVED_SHAPES
from data_scripts.formats.literals import literal
from data_scripts.formats.offsets import spaced_words
from data_scripts.formats.reading import TUPLES_TASK, Reading, Request, read_by_line, spell_polarity
from data_scripts.formats.rejoining import rejoin
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example, Mark, Range

SEPARATOR = "####"
UNSTATED = [-1]


def read(path: Path, request: Request) -> Reading:
    return read_by_line(path, request, _sentence).bind(request, str(path), inferred=list(DERIVED_SHAPES))


def read_reviews(path: Path, request: Request) -> Reading:
    return read_by_line(path, request, _review).bind(request, str(path))


def read_unlabelled_reviews(path: Path, request: Request) -> Reading:
    return read_by_line(path, request, _unlabelled_review)


def _sentence(line: str) -> Example:
    text, _, written = line.rpartition(SEPARATOR)
    words = spaced_words(text)
    return Example(text, {TUPLES_TASK: _triplets(written, words)}, words=words)


def _review(line: str) -> Example:
    """It has no `words`, so that it is cut into sentences as a user's review is."""
    labelled, _, domain = (line, "", "") if line.rstrip().endswith("]") else line.rpartition(SEPARATOR)
    tokens, _, written = labelled.rpartition(SEPARATOR)
    text, words = rejoin(tokens.split())
    return Example(text, {TUPLES_TASK: _triplets(written, words)}, meta={"domain": domain.strip()} if domain else {})


def _unlabelled_review(line: str) -> Example | None:
    stars, separator, tokens = line.partition(SEPARATOR)
    if not separator or stars.strip() not in list("12345"):
        raise DataError("expected 1 to 5 stars, ####, and a review.")
    text, _ = rejoin(tokens.split(), split_hyphens=True)
    return Example(text, meta={"stars": int(stars)}) if text else None


def _triplets(written: str, words: Sequence[Range]) -> list[Mark]:
    triplets = literal(written)
    if not words or not isinstance(triplets, list) or not all(map(_is_triplet, triplets)):
        raise DataError("expected a sentence, ####, and a list such as [([1], [3, 4], 'POS')].")
    return [
        Mark(spell_polarity(polarity), _span(aspect, words), _span(opinion, words))
        for aspect, opinion, polarity in triplets
    ]


def _is_triplet(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 3 and isinstance(item[2], str)


def _span(indices: Any, words: Sequence[Range]) -> Range | None:
    """From the first word to the last: some releases list every word, and some only those two."""
    if indices == UNSTATED:
        return None
    is_list = isinstance(indices, list) and len(indices) > 0
    if not is_list or not all(isinstance(index, int) and 0 <= index < len(words) for index in indices):
        raise DataError(f"{indices} does not name words of this sentence, which are numbered 0 to {len(words) - 1}.")
    return words[min(indices)][0], words[max(indices)][1]
