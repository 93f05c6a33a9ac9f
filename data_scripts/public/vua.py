"""The VU Amsterdam Metaphor Corpus, as a word-labelling task."""

import ast
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from ..problems import DataError
from .builder import SPAN_FEATURES, STRING, WORDS, PinnedBuilder, sentence_row
from .pinned import PinnedFile
from .terms import Terms

_ORIGIN = "RuiMao1988/Sequential-Metaphor-Identification/eb924b57415f9d92d3b97df8f14881d5b200ff78/data/VUAsequence"
_TAGS = [SPAN_FEATURES | {"label": STRING}]


class Vua(PinnedBuilder):
    terms = Terms(
        "VU Amsterdam Metaphor Corpus",
        "Steen et al. 2010, in the split of Gao et al. 2018",
        "non-commercial use, under the BNC licence",
    )
    columns: ClassVar[dict[str, Any]] = {"words": WORDS, "metaphor": _TAGS, "pos": _TAGS, "genre": STRING}

    def files(self, split: str) -> list[PinnedFile]:
        name = f"VUA_seq_formatted_{split.replace('validation', 'val')}.csv"
        return [PinnedFile(f"vua/{name}", f"{_ORIGIN}/{name}")]

    def rows(self, paths: Sequence[Path]) -> Iterator[dict[str, Any]]:
        with paths[0].open(encoding="latin-1", newline="") as file:
            records = csv.DictReader(file)
            for record in records:
                try:
                    yield _row(record)
                except (AttributeError, KeyError, SyntaxError, TypeError, ValueError) as error:
                    raise DataError(
                        f"{paths[0]}, line {records.line_num}: expected a sentence, with a 0 or 1 for each word in "
                        f"label_seq and a tag for each in pos_seq ({error!r}). Restore the published file."
                    ) from error


def _row(record: dict[str, str]) -> dict[str, Any]:
    # Only at spaces: read as Latin-1, garbled punctuation holds other characters that Python takes for white space.
    row = sentence_row([word for word in record["sentence"].split(" ") if word])

    def tags(labels: Sequence[str]) -> list[dict[str, Any]]:
        return [{"start": s, "end": e, "label": label} for (s, e), label in zip(row["words"], labels, strict=True)]

    metaphor = tags([{0: "literal", 1: "metaphor"}[label] for label in ast.literal_eval(record["label_seq"])])
    return row | {
        "metaphor": [tag for tag in metaphor if tag["label"] == "metaphor"],
        "pos": tags(ast.literal_eval(record["pos_seq"])) if record.get("pos_seq") else None,
        "genre": record.get("genre"),
    }
