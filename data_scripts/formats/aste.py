"""ASTE triplets: `sentence####[([aspect words], [opinion words], 'POS'), ...]`, with words counted from 0."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_scripts.formats.cells import parsed
from data_scripts.formats.offsets import spaced_words
from data_scripts.formats.reading import Reading, Request, spell_polarity
from data_scripts.lines import placed_lines
from data_scripts.problems import DataError
from modeling_gbm_mtl.annotations import Example, Mark, Range

SEPARATOR = "####"


def read(path: Path, request: Request) -> Reading:
    reading = Reading()
    for place, line in placed_lines(path, request.encoding):
        if line.strip():
            with reading.record(place):
                reading.examples.append(_example(place, line))
    return reading.bind(request, str(path))


def _example(place: str, line: str) -> Example:
    text, _, written = line.rpartition(SEPARATOR)
    triplets = parsed(written)
    if not text.strip() or not isinstance(triplets, list) or any(len(triplet) != 3 for triplet in triplets):
        raise DataError("expected a sentence, ####, and a list such as [([1], [3, 4], 'POS')].")
    words = spaced_words(text)
    marks: dict[str, list[Mark]] = {"aspect": [], "opinion": [], "polarity": [], "linked_opinions": []}
    for aspect_words, opinion_words, polarity in triplets:
        aspect, opinion = _span(aspect_words, words), _span(opinion_words, words)
        marks["aspect"].append(Mark(None, aspect))
        marks["opinion"].append(Mark(None, opinion))
        marks["polarity"].append(Mark(spell_polarity(polarity), aspect))
        marks["linked_opinions"].append(Mark(spell_polarity(polarity), aspect, opinion))
    # A link keeps its own polarity only where its aspect has several, and so none that could stand for it.
    polarities = Counter(mark.span for mark in set(marks["polarity"]))
    marks["linked_opinions"] = [
        link if polarities[link.span] > 1 else replace(link, label=None) for link in marks["linked_opinions"]
    ]
    return Example(text, marks, words=words, place=place)


def _span(indices: Any, words: Sequence[Range]) -> Range:
    """From the first word to the last: some releases list every word, and some only those two."""
    if not indices or not all(isinstance(index, int) and 0 <= index < len(words) for index in indices):
        raise DataError(f"{indices} does not name words of this sentence, which are numbered 0 to {len(words) - 1}.")
    return words[min(indices)][0], words[max(indices)][1]
