"""Statements in real reviews. We keep the labels by position, and the texts come from their publishers."""

import csv
import html
import logging
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets

from modeling_gbm_mtl.model.annotations import join_fields

from .mixing import mixed_reviews
from .pinned import PinnedFile

logger = logging.getLogger(__name__)

LABELS_FOLDER = Path(__file__).parents[1] / "statements"
_LABELS = {"c": "complaint", "p": "praise", "r": "request"}
_STATEMENT = re.compile(r"([cpr])(\d+)-(\d+)")
# Some training reviews get one of these, to teach that most headings say nothing of what stands under them.
_IDLE_HEADINGS = (
    "Customer Review", "Verbatim", "Q4", "Description", "Please tell us more", "data", "Your experience", "tweet",
    "Why did you give this score?", "answer", "Avis", "Comentario", "Bewertung", "评论内容", "notes", "Summary",
    "Is there anything else that you would like to tell us?", "response", "opinion", "post",
)  # fmt: skip


@dataclass(frozen=True)
class Reviews:
    """A published file of reviews: a CSV file with these `columns`, or else one in which `pattern` finds each text."""

    file: PinnedFile
    columns: Sequence[str] = ()
    encoding: str = "utf-8-sig"
    pattern: str = ""

    def texts(self, path: Path) -> list[dict[str, str]]:
        """Each row's texts, by heading."""
        with path.open(encoding=self.encoding, errors="replace", newline="" if self.columns else None) as lines:
            if not self.columns:
                return [
                    {"text": html.unescape(text) if path.suffix == ".xml" else text}
                    for text in re.findall(self.pattern, lines.read())
                ]
            return [{column: row[column] or "" for column in self.columns} for row in csv.DictReader(lines)]


def labelled_splits(name: str, texts: Sequence[Mapping[str, str]]) -> dict[str, datasets.Dataset]:
    """The labelled rows of one file, in the native format."""
    splits: dict[str, list[dict[str, Any]]] = {}
    for split, record in _records(name, _label_rows(name), texts):
        splits.setdefault(split, []).append(record)
    return _data_sets(splits)


def mixed_splits(name: str, texts: Sequence[Mapping[str, str]]) -> dict[str, datasets.Dataset]:
    training = [record for split, record in _records(name, _label_rows(name), texts) if split == "train"]
    return _data_sets({"train": list(mixed_reviews(training))})


def hard_sentences(name: str, texts: Sequence[Mapping[str, str]], *, rounds: int) -> dict[str, datasets.Dataset]:
    """Those of one file, each without its review."""
    rows = (
        labels
        for labels in _label_rows("hard-sentences")
        if labels["source"] == name and int(labels["round"]) <= rounds
    )
    return _data_sets({"train": [record for _, record in _records(name, rows, texts)]})


def _data_sets(splits: Mapping[str, list[dict[str, Any]]]) -> dict[str, datasets.Dataset]:
    return {split: datasets.Dataset.from_list(records) for split, records in splits.items() if records}


def _label_rows(name: str) -> Iterator[dict[str, str]]:
    with (LABELS_FOLDER / f"{name}.tsv").open(encoding="ascii", newline="") as lines:
        yield from csv.DictReader(lines, delimiter="\t")


def _records(
    name: str, rows: Iterable[Mapping[str, str]], texts: Sequence[Mapping[str, str]]
) -> Iterator[tuple[str, dict[str, Any]]]:
    changed = 0
    for labels in rows:
        row, split = int(labels["row"]), labels.get("split", "train")
        text, fields = join_fields(texts[row] if row < len(texts) else {})
        if "start" in labels:
            text, fields = join_fields({"text": text[int(labels["start"]) : int(labels["end"])]})
        if f"{zlib.crc32(text.encode()):08x}" != labels["crc32"]:
            changed += 1
            continue
        if len(fields) == 1:
            has_heading = split == "train" and row % 5 == 0
            fields = [fields[0]._replace(name=_IDLE_HEADINGS[row // 5 % len(_IDLE_HEADINGS)])] * has_heading
        statements = [
            {"start": int(start), "end": int(end), "label": _LABELS[label]}
            for label, start, end in _STATEMENT.findall(labels["statements"])
        ]
        record = {"text": text, "fields": [field._asdict() for field in fields], "statements": statements}
        yield split, record | {"meta": {"stars": int(labels["stars"] or 0)}}
    if changed:
        logger.warning("Left out %d review(s) of %s, whose texts are not those that were labelled.", changed, name)
