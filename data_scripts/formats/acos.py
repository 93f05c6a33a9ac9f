"""ACOS: a sentence, and a tab before each quadruple, as in `1,2 FOOD#QUALITY 2 3,4`. A range excludes its end."""

import re
from collections.abc import Sequence
from pathlib import Path

from data_scripts.formats.offsets import spaced_words
from data_scripts.formats.reading import TUPLES_TASK, Reading, Request, read_by_line
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Choice, Example, Mark, Range

QUADRUPLE = re.compile(r"(-1|\d{1,9}),(-1|\d{1,9}) (\S+) ([012]) (-1|\d{1,9}),(-1|\d{1,9})")
POLARITIES = {"0": "negative", "1": "neutral", "2": "positive"}


def read(path: Path, request: Request) -> Reading:
    return read_by_line(path, request, _sentence).bind(request, str(path))


def _sentence(line: str) -> Example:
    text, *quadruples = line.rstrip().split("\t")
    words, marks = spaced_words(text), []
    for written in quadruples:
        if not words or not (match := QUADRUPLE.fullmatch(written.strip())):
            raise DataError(f"expected a sentence, a tab and `1,2 FOOD#QUALITY 2 3,4`, but found {written!r:.80}.")
        aspect, opinion = _span(int(match[1]), int(match[2]), words), _span(int(match[5]), int(match[6]), words)
        marks.append(Mark(POLARITIES[match[4]], aspect, opinion, category=Choice(match[3])))
    return Example(text, {TUPLES_TASK: marks}, words=words)


def _span(first: int, end: int, words: Sequence[Range]) -> Range | None:
    if first == end == -1:
        return None
    if not 0 <= first <= end <= len(words) or first == len(words):
        raise DataError(f"{first},{end} does not name words of this sentence, which has {len(words)}.")
    # One published quadruple has an empty range where it means the word that starts there.
    return words[first][0], words[max(first, end - 1)][1]
