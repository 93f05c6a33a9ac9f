"""The rows of a file as queries for a model."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from data_scripts.headers import cell_text, find_column
from data_scripts.tables import TABLE_EXTENSIONS, Row, read_rows

from ..annotations import Example
from ..configuration_gbm_mtl import GbmMtlConfig
from ..errors import UsageError, require_known, suggest
from ..queries import read_query
from ..results import Result
from ..task_config import Shape

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    number: int  # Counts the input's rows from 1, without its header.
    query: Example
    meta: dict[str, Any]


@dataclass(frozen=True)
class Survey:
    rows: int
    columns: list[str]


@dataclass(frozen=True)
class Input:
    path: Path | None  # None for standard input.
    format: str | None = None
    encoding: str = "utf-8"
    text_column: str | None = None
    pair_column: str | None = None
    given: Mapping[str, str] = field(default_factory=dict)  # The column that holds each task's given spans.

    def items(self, config: GbmMtlConfig) -> Iterator[Item]:
        for task in self.given:
            require_known(task, [t.name for t in config.task_configs if t.shape is Shape.SPANS], "--given takes spans")
        tasks = config.task_configs
        needs_pair = self.pair_column is not None or all(task.pair for task in tasks)
        reads_pair = needs_pair or any(task.pair for task in tasks)
        for number, row in enumerate(self._rows(), start=1):
            fields = {"text": row.text}
            for task, column in self.given.items():
                fields[task] = _given_spans(row.cells[_column(row, column, "--given TASK=COLUMN")], row.text)
            meta = dict(row.cells)
            if needs_pair or (reads_pair and find_column(meta, "text_pair")):
                fields["text_pair"] = cell_text(
                    meta.pop(_column(row, self.pair_column or "text_pair", "--pair_column"))
                )
            if isinstance(meta.get("meta"), dict) and meta["meta"].keys().isdisjoint(meta):
                meta |= meta.pop("meta")
            yield Item(number, read_query(fields, span_tasks=self.given, place=f"{row.place} (text {number})"), meta)

    def survey(self, config: GbmMtlConfig) -> Survey | None:
        """Read a file through, so that a bad row is refused before any work. A pipe can be read only once."""
        if self._is_pipe:
            return None
        rows, columns = 0, {}
        for item in self.items(config):
            rows = item.number
            columns.update(dict.fromkeys(item.meta))
        return Survey(rows, list(columns))

    def stored_results(self, config: GbmMtlConfig) -> Iterator[Result] | None:
        """The rows as results, if the file is JSON Lines with every task of this model in it, as predict writes."""
        if (
            self._is_pipe
            or self.path is None
            or (self.format or TABLE_EXTENSIONS.get(self.path.suffix.lower())) != "jsonl"
        ):
            return None
        names = [task.name for task in config.task_configs if not task.parents]
        first = next(self._rows(), None)
        if first is None or not all(name in first.cells for name in names):
            return None
        if not any(isinstance(first.cells.get(name), list | dict) for name in (*names, "meta")):
            return None  # Columns that happen to be named like the tasks.
        logger.info("%s holds results, which are reported as they are.", self.path)
        return ({"text": row.text, **row.cells} for row in self._rows())

    @property
    def _is_pipe(self) -> bool:
        return self.path is None or (self.path.exists() and not self.path.is_file())

    def _rows(self) -> Iterator[Row]:
        return read_rows(self.path, format=self.format, encoding=self.encoding, text_column=self.text_column)


def _column(row: Row, name: str, flag: str) -> str:
    column = find_column(row.cells, name)
    if column is None:
        raise UsageError(f"{row.place}: there is no column '{name}'; name it with {flag}. {suggest(name, row.cells)}")
    return column


def _given_spans(cell: Any, text: str) -> Any:
    """A cell holds a list, as JSON or otherwise, or phrases with semicolons between them."""
    if isinstance(cell, list | dict):
        return cell
    written = cell_text(cell).strip()
    if written.casefold() in text.casefold():
        return [written] if written else []
    try:
        return json.loads(written) if written.startswith("[") else [part for part in written.split(";") if part.strip()]
    except ValueError:
        return [written]
