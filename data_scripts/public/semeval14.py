"""SemEval-2014 laptops and restaurants, with opinion terms: four files that agree line by line."""

from collections.abc import Iterator, Sequence
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import Any, ClassVar

from ..problems import DataError
from .builder import SPAN_FEATURES, STRING, WORDS, PinnedBuilder, sentence_row
from .pinned import PinnedFile
from .terms import Terms

_ORIGIN = "NLPWM-WHU/RACL/08bbda1c1798e948a6a66fed069bc2f58bdf01d2/data"
_FILES = ("sentence.txt", "target.txt", "opinion.txt", "target_polarity.txt")
_POLARITIES = {"1": "positive", "2": "negative", "3": "neutral", "4": "conflict"}
_BEGIN, _INSIDE = "1", "2"


class SemEval14(PinnedBuilder):
    folder: ClassVar[str]
    terms = Terms(
        "SemEval-2014 task 4",
        "Pontiki et al. 2014, with the opinion terms and the split of Chen and Qian 2020",
        "research use, no redistribution",
    )
    columns: ClassVar[dict[str, Any]] = {
        "words": WORDS,
        "aspect": [SPAN_FEATURES | {"polarity": STRING}],
        "opinion": [SPAN_FEATURES],
    }

    def files(self, split: str) -> list[PinnedFile]:
        paths = (f"{self.folder}/{split.replace('validation', 'dev')}/{name}" for name in _FILES)
        return [PinnedFile(f"absa/{path}", f"{_ORIGIN}/{path}") for path in paths]

    def rows(self, paths: Sequence[Path]) -> Iterator[dict[str, Any]]:
        files = [path.read_bytes().splitlines() for path in paths]
        for number, lines in enumerate(zip_longest(*files, fillvalue=b""), start=1):
            try:
                columns = [[item.decode() for item in line.split()] for line in lines]
                if len(set(map(len, columns))) > 1:
                    raise ValueError(f"found {', '.join(str(len(column)) for column in columns)} items")
                if columns[0]:
                    yield _row(*columns)
            except (KeyError, ValueError) as error:
                raise DataError(
                    f"{paths[0].parent}, line {number}: {', '.join(_FILES)} must be UTF-8 and hold one item for each "
                    f"word, with a polarity from 1 to 4 on each aspect ({error}). Restore the published files."
                ) from error


class Laptops(SemEval14):
    folder = "lap14"


class Restaurants(SemEval14):
    folder = "res14"


def _row(words: list[str], aspects: list[str], opinions: list[str], polarities: list[str]) -> dict[str, Any]:
    row = sentence_row(words)

    def spans(tags: list[str]) -> Iterator[tuple[int, dict[str, int]]]:
        for first in (index for index, tag in enumerate(tags) if tag == _BEGIN):
            last = first + len(list(takewhile(_INSIDE.__eq__, tags[first + 1 :])))
            yield first, {"start": row["words"][first][0], "end": row["words"][last][1]}

    return row | {
        "aspect": [span | {"polarity": _POLARITIES[polarities[first]]} for first, span in spans(aspects)],
        "opinion": [span for _, span in spans(opinions)],
    }
