"""Reviews and marks as the values of the project's columns, and back."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from sqlite3 import Row
from typing import Any

from pydantic_core import from_json

from data_scripts.headers import cell_text
from modeling_gbm_mtl.model.annotations import Choice, Field, Mark

from ..reviews import Review

Marks = Mapping[str, Sequence[Mark]]

# Named here, so that a change to `Mark` cannot change what is stored.
_MARK_PARTS = ("label", "span", "target", "score", "value", "topic", "label_score", "category", "sentence")
_BARE_MARK = Mark()
_SURROGATES = re.compile("[\ud800-\udfff]")
_TELLING_CHARACTERS = 40


def storable(text: str) -> str:
    """With U+FFFD for half a surrogate pair, which SQLite refuses. Offsets stay as they are."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def dumped(value: Any) -> str:
    return storable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def dumped_marks(marks: Marks) -> str:
    def parts(mark: Mark) -> dict[str, Any]:
        return {name: part for name in _MARK_PARTS if (part := getattr(mark, name)) != getattr(_BARE_MARK, name)}

    return dumped({task: list(map(parts, own)) for task, own in marks.items()})


def loaded_marks(stored: str | None) -> dict[str, list[Mark]]:
    return {task: list(map(_loaded_mark, own)) for task, own in from_json(stored or "{}").items()}


def _loaded_mark(parts: dict[str, Any]) -> Mark:
    for name, part in parts.items():
        if isinstance(part, list):
            parts[name] = Choice(*part) if name in ("topic", "category") else tuple(part)
    return Mark(**parts)


def loaded_review(row: Row, *, is_read: bool = False) -> Review:
    """As it was before any model, or if it `is_read` with its sentences and whether it was checked."""
    return Review(
        row["source"],
        row["row"],
        row["text"],
        [Field(*field) for field in from_json(row["fields"])],
        json.loads(row["cells"]),  # The faster parser has a lower limit on depth.
        list(map(tuple, from_json(row["skipped"]))),
        marks=loaded_marks(row["given"]),
        text_pair=row["text_pair"],
        sentences=list(map(tuple, from_json(row["sentences"] or "[]"))) if is_read else (),
        is_checked=is_read and bool(row["is_checked"]),
    )


def identity(review: Review) -> bytes:
    """Of its text and its cells. The file's name, its format and the order of its rows and columns do not count."""
    return hashlib.sha256(dumped([review.text.split(), review.text_pair, _filled(review)]).encode()).digest()[:16]


def is_telling(review: Review) -> bool:
    """Whether two people would hardly give the same row, as they do "Great" with five stars."""
    return len(review.text) + sum(len(cell) for _, cell in _filled(review)) >= _TELLING_CHARACTERS


def _filled(review: Review) -> list[tuple[str, str]]:
    cells = ((name, cell_text(cell).strip().removesuffix(".0")) for name, cell in review.cells.items())
    return sorted((name, cell) for name, cell in cells if cell and (name, cell) != ("file", review.source))
