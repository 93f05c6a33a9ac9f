"""SST, Quora and STS in the splits of Stanford's CS224N. No test labels are public, so its validation files serve."""

import csv
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import datasets

from ..problems import DataError
from .builder import STRING, PinnedBuilder
from .pinned import JoinedFile, PinnedFile
from .terms import Terms

_ORIGIN = "gpoesia/minbert-default-final-project/7ac8260577fc12a86c7aaf38918056c30054ef39/data"
_QUORA_PART_ORIGIN = "water-00/NKU-NLP-project/41595a7fca71fd9cf2377ad6dada4bade0e6ddb6/data"
_SENTIMENTS = {"0": "very negative", "1": "negative", "2": "neutral", "3": "positive", "4": "very positive"}
_TREEBANK_SPELLINGS = {"-LRB- ": "(", " -RRB-": ")", "`` ": '"', " ''": '"', "\\/": "/", "\\*": "*"}
_SPACE_BEFORE_CLITIC_OR_STOP = re.compile(r" (?=(?:n't|'(?:s|re|ve|ll|d|m)|[.,;:!?%])(?!\w))")


class _Table(PinnedBuilder):
    split_names = ("train", "test")
    stem: ClassVar[str]

    def files(self, split: str) -> list[PinnedFile]:
        path = f"{self.stem}-{split.replace('test', 'dev')}.csv"
        return [PinnedFile(path, f"{_ORIGIN}/{Path(path).name}")]

    @abstractmethod
    def row(self, record: dict[str, str]) -> dict[str, Any] | None:
        """None for a record without a label."""

    def rows(self, paths: Sequence[Path]) -> Iterator[dict[str, Any]]:
        with paths[0].open(encoding="utf-8", newline="") as file:
            records = csv.DictReader(file, delimiter="\t")
            try:
                yield from filter(None, map(self.row, records))
            except (AttributeError, KeyError, TypeError, ValueError, csv.Error) as error:
                raise DataError(
                    f"{paths[0]}, line {records.line_num}: expected text and a label, in tab-separated columns "
                    f"({error!r}). Restore the published file."
                ) from error


class Sst(_Table):
    terms = Terms("Stanford Sentiment Treebank", "Socher et al. 2013", "none stated by the publisher")
    stem = "sst/ids-sst"
    columns: ClassVar[dict[str, Any]] = {"sentiment": STRING}

    def row(self, record: dict[str, str]) -> dict[str, Any]:
        return {"text": _as_typed(record["sentence"]), "sentiment": _SENTIMENTS[record["sentiment"].strip()]}


class Sts(_Table):
    terms = Terms("STS benchmark", "the SemEval STS tasks", "scores under CC BY-SA 4.0; the texts keep their own terms")
    stem = "sts/sts"
    columns: ClassVar[dict[str, Any]] = {"text_pair": STRING, "similarity": datasets.Value("float64")}

    def row(self, record: dict[str, str]) -> dict[str, Any]:
        return _pair(record) | {"similarity": float(record["similarity"])}


class Quora(_Table):
    """Trains on 13,507 of the 141,506 pairs."""

    terms = Terms("Quora Question Pairs", "Quora", "non-commercial use")
    stem = "quora/quora"
    columns: ClassVar[dict[str, Any]] = {"text_pair": STRING, "paraphrase": STRING}

    def files(self, split: str) -> list[PinnedFile]:
        if split != "train":
            return _Table.files(self, split)
        first, second = (f"{_QUORA_PART_ORIGIN}/quora-train-{part}.csv" for part in ("small", "pre-left"))
        return [JoinedFile("quora/quora-train-part.csv", first, second)]

    def row(self, record: dict[str, str]) -> dict[str, Any] | None:
        if not record["is_duplicate"]:
            return None
        return _pair(record) | {"paraphrase": {0: "different", 1: "paraphrase"}[int(float(record["is_duplicate"]))]}


def _pair(record: dict[str, str]) -> dict[str, Any]:
    return {"text": record["sentence1"].strip(), "text_pair": record["sentence2"].strip()}


def _as_typed(sentence: str) -> str:
    """Undo the treebank's tokenisation, so that the model learns from text like its users'."""
    for written, typed in _TREEBANK_SPELLINGS.items():
        sentence = sentence.replace(written, typed)
    return _SPACE_BEFORE_CLITIC_OR_STOP.sub("", sentence).strip()
