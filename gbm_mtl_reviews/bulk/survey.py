"""A first pass over the input, which refuses a bad row before any work and learns the columns."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from data_scripts.lines import extension
from modeling_gbm_mtl.model.errors import UsageError

from ..reviews import Review

ColumnTypes = dict[str, set[str]]

_TYPED_FILES = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson")
_DIGITS = re.compile(r"[+-]?\d+(\.\d+)?")
_PLAIN_NUMBER = re.compile(r"(?=.{1,15}\Z)-?(0|[1-9][0-9]*)(\.0|\.[0-9]*[1-9])?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?")


@dataclass
class Survey:
    rows: int = 0
    types: ColumnTypes = field(default_factory=dict)  # Of the columns beside the text.
    has_headings: bool = False
    has_topics: bool = False  # This and the categories are those of saved results.
    categories: set[str] = field(default_factory=set)
    _codes: set[str] = field(default_factory=set)  # Columns whose digits are text, such as 007 and 1.10.
    _content: Any = field(default_factory=hashlib.sha256)

    @classmethod
    def of(cls, reviews: Iterable[Review]) -> "Survey":
        survey = cls()
        for review in reviews:
            survey._add(review)
        return survey

    def same_again(self, reviews: Iterable[Review], name: str) -> Iterator[Review]:
        """A second pass, which fails at its end if it did not meet the rows of the first."""
        content = hashlib.sha256()
        for review in reviews:
            if not review.cells.keys() <= self.types.keys():
                raise changed(name)
            content.update(_content(review))
            yield review
        if content.digest() != self._content.digest():
            raise changed(name)

    def typed(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """For a spreadsheet: with the dates, and a CSV's numbers, that are read as strings."""
        return {column: self._typed(column, cell) if isinstance(cell, str) else cell for column, cell in cells.items()}

    def _typed(self, column: str, cell: str) -> Any:
        if column not in self._codes and _PLAIN_NUMBER.fullmatch(cell):
            return float(cell)
        with suppress(ValueError):
            return datetime.fromisoformat(cell) if _ISO_DATE.fullmatch(cell) else cell
        return cell

    def _add(self, review: Review) -> None:
        self.rows += 1
        self._content.update(_content(review))
        self.has_headings |= any(each.name.casefold() != "text" for each in review.fields)
        for mark in (mark for marks in review.marks.values() for mark in marks):
            self.has_topics |= mark.topic is not None
            self.categories.update([mark.category.label] if mark.category and mark.category.label else ())
        is_typed = extension(Path(review.source)) in _TYPED_FILES
        for column, cell in review.cells.items():
            is_huge = isinstance(cell, int) and abs(cell) >= 2**63
            self.types.setdefault(column, set()).update(
                () if cell is None else ["str" if is_huge else type(cell).__name__]
            )
            if isinstance(cell, str) and _DIGITS.fullmatch(cell) and (is_typed or not _PLAIN_NUMBER.fullmatch(cell)):
                self._codes.add(column)


def stamp(path: Path | None) -> tuple[int, ...] | None:
    """What changes when a file is written to or replaced."""
    if path is None or not path.is_file():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def changed(name: str) -> UsageError:
    return UsageError(f"{name} changed while it was being read. Wait until it is complete, and repeat the command.")


def _content(review: Review) -> bytes:
    return ascii((review.row, review.text, review.text_pair, review.cells)).encode()
