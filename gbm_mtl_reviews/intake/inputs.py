"""The rows of a file as queries for a model, or as the results that an earlier run saved."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from data_scripts.headers import cell_text, find_column
from data_scripts.lines import source_name
from data_scripts.tables import Row, read_rows
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import UsageError, require_known, suggest
from modeling_gbm_mtl.model.queries import read_query
from modeling_gbm_mtl.model.results import from_result
from modeling_gbm_mtl.model.saved_config import SavedConfig
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig
from modeling_gbm_mtl.runtime.finding_tables import is_finding_table

from ..bulk.binary_files import ColumnTypes, column_types

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    number: int  # Counts the input's rows from 1, without its header.
    row: int  # As a spreadsheet shows it; in a text or JSON file, the line or the item.
    query: Example

    @property
    def meta(self) -> dict[str, Any]:
        return self.query.meta


@dataclass(frozen=True)
class Survey:
    rows: int
    types: ColumnTypes  # Of the columns beside the text.
    has_topics: bool = False  # Among saved results.

    @property
    def columns(self) -> list[str]:
        return list(self.types)


@dataclass(frozen=True)
class Input:
    path: Path | None  # None for standard input.
    format: str | None = None
    encoding: str = "utf-8"
    text_column: str | None = None
    pair_column: str | None = None
    given: Mapping[str, str] = field(default_factory=dict)  # The column that holds each task's given spans.
    sheet: str | None = None
    skip_rows: int = 0
    results: str | None = None  # "keep" or "replace" the results that the input holds.
    say: Callable[[str], None] = logger.warning  # Is told what was read and what was left out.
    _said: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    def items(self, config: SavedConfig) -> Iterator[Item]:
        if self.results == "keep":
            yield from self._stored_items(config)
            return
        tasks = config.task_configs
        for name in self.given:
            require_known(name, [task.name for task in tasks if task.shape is Shape.SPANS], "--given takes spans")
        needs_pair = self.pair_column is not None or all(task.pair for task in tasks)
        reads_pair = needs_pair or any(task.pair for task in tasks)
        for number, row in enumerate(self._rows(), start=1):
            self._refuse_findings(row)
            fields, meta = {"text": row.text}, dict(row.cells)
            if self.results == "replace" and isinstance(meta.get("meta"), dict):
                meta = {name: cell for name, cell in meta.items() if name not in {task.name for task in tasks}}
            elif self.results is None and not self.given:
                self._refuse_results(row, tasks)
            for name, column in self.given.items():
                fields[name] = _given_spans(row.get(_column(row, column, "--given TASK=COLUMN")), row.text)
            if needs_pair or (reads_pair and find_column(meta, "text_pair")):
                pair_column = _column(row, self.pair_column or "text_pair", "--pair_column")
                fields["text_pair"] = cell_text(meta.pop(pair_column, None))
            query = read_query(fields, span_tasks=self.given, place=f"{row.place} (text {number})")
            yield Item(number, row.number, replace(query, meta=_flattened(meta)))

    def survey(self, config: SavedConfig) -> Survey | None:
        """Read a file through, so that a bad row is refused before any work. A pipe can be read only once."""
        if self._is_pipe:
            return None
        rows, has_topics = 0, False

        def metas() -> Iterator[dict[str, Any]]:
            nonlocal rows, has_topics
            for item in self.items(config):
                rows = item.number
                has_topics |= any(mark.topic for marks in item.query.marks.values() for mark in marks)
                yield item.meta

        types = column_types(metas())
        return Survey(rows, types, has_topics)

    def _stored_items(self, config: SavedConfig) -> Iterator[Item]:
        """The rows with their saved marks."""
        tasks = config.task_configs
        names = [task.name for task in tasks if not task.parents]
        for number, row in enumerate(self._rows(), start=1):
            self._refuse_findings(row)
            if missing := [name for name in names if name not in row.columns]:
                raise UsageError(
                    f"{source_name(self.path)} holds no results of this model's task '{missing[0]}'. "
                    "Name the model that made them before the input, or leave out --results keep."
                )
            said = {name: row.cells[name] for name in (*names, "text_pair") if name in row.cells}
            meta = _flattened({name: cell for name, cell in row.cells.items() if name not in said})
            yield Item(number, row.number, from_result({**said, "text": row.text, "meta": meta}, tasks, row.place))
        self._say(f"{source_name(self.path)} holds results, which are taken as they are.")

    def _refuse_results(self, row: Row, tasks: Sequence[TaskConfig]) -> None:
        """Labelled data has no scores, and is predicted like any other input."""
        names = [name for name in row.cells if "meta" in row.cells or any(name == task.name for task in tasks)]
        numbers = [row.cells.get(task.name) for task in tasks if task.shape is Shape.NUMBER and "meta" in row.cells]
        has_number = any(isinstance(cell, dict) for cell in numbers)  # A predicted number has no score.
        if has_number or any(_is_predicted(row.cells[name]) for name in names if name != "meta"):
            raise UsageError(
                f"{row.place}: this holds results already, and predicting again would lose any corrections. To use or "
                "convert them untouched, give --results keep and the model that made them; or give --results replace."
            )

    def _refuse_findings(self, row: Row) -> None:
        if is_finding_table(row.columns):
            raise UsageError(
                f"{source_name(self.path)} holds results with a row for each finding, as predict writes them, so a "
                "text would count several times. Give the original file, or predict's JSON Lines or Parquet."
            )

    @property
    def _is_pipe(self) -> bool:
        return self.path is None or (self.path.exists() and not self.path.is_file())

    def _rows(self) -> Iterator[Row]:
        return read_rows(
            self.path,
            format=self.format,
            encoding=self.encoding,
            text_column=self.text_column,
            sheet=self.sheet,
            skip_rows=self.skip_rows,
            say=self._say,
        )

    def _say(self, message: str) -> None:
        """Once, though a file is read more often."""
        if message not in self._said:
            self._said.add(message)
            self.say(message)


def _is_predicted(cell: Any) -> bool:
    found = cell if isinstance(cell, list) else [cell]
    return any(
        isinstance(each, dict) and "score" in each and not each.keys().isdisjoint(("label", "polarity"))
        for each in found
    )


def _flattened(cells: dict[str, Any]) -> dict[str, Any]:
    inner = cells.get("meta")
    if isinstance(inner, dict) and inner.keys().isdisjoint(cells):
        return {name: cell for name, cell in cells.items() if name != "meta"} | inner
    return cells


def _column(row: Row, name: str, flag: str) -> str:
    column = find_column([*row.cells, *row.columns], name)
    if column is None:
        raise UsageError(f"{row.place}: there is no column '{name}'; name it with {flag}. {suggest(name, row.columns)}")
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
