"""The rows of an export as reviews."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from data_scripts.grids import Say, counted
from data_scripts.headers import cell_of, cell_text, find_column, leaves, path_to
from data_scripts.lines import Record
from data_scripts.problems import DataError
from data_scripts.tables import Table
from modeling_gbm_mtl.model.annotations import join_fields
from modeling_gbm_mtl.model.errors import UsageError, require_known, suggest
from modeling_gbm_mtl.model.queries import read_query
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig
from modeling_gbm_mtl.runtime.own_words import reads_feedback, with_skipped

from ..reviews import Review
from .options import ReadOptions
from .text_columns import choose_text_columns, heading_of, named_text_columns, text_of

_ADVICE = {
    "csv": "If each line is one text, commas and all, give --format text (with --skip_rows 1 below a heading).",
    "excel": "A formula is blank until a spreadsheet program has saved its value.",
}


class Export:
    """How one table is read, as its first rows show."""

    def __init__(self, table: Table, place: str, options: ReadOptions, tasks: Sequence[TaskConfig]) -> None:
        self.saved_tasks: Sequence[TaskConfig] = ()
        self._is_feedback, self._is_lines = not tasks or reads_feedback(tasks), table.format in ("text", "document")
        distinct = {repr(record.cells): _flattened(record.cells) for record in table.head}
        sample = _by_column(list(distinct.values()))
        for name in options.given if tasks else ():
            require_known(name, [task.name for task in tasks if task.shape is Shape.SPANS], "--given takes spans")
        self._given = {
            task: _column(table, column, "--given TASK=COLUMN", place) for task, column in options.given.items()
        }
        self._pair = None
        if options.pair_column or (tasks and all(task.pair for task in tasks)):
            self._pair = _column(table, options.pair_column or "text_pair", "--pair_column", place)
        elif any(task.pair for task in tasks):
            self._pair = find_column(sample, "text_pair")
        for column in (*self._given.values(), self._pair):
            sample.pop(column or "", None)
        try:
            if options.text_columns and not self._is_lines:
                self.text_columns = named_text_columns(options.text_columns, list(sample), place)
            else:
                is_one = bool(self._pair or self._given)
                self.text_columns = choose_text_columns(sample, table.questions, place, only_one=is_one)
        except DataError as error:
            raise type(error)(f"{error} {_ADVICE.get(table.format, '')}".strip()) from None
        headings = [heading_of(column, table.questions) for column in self.text_columns]
        self._headings = headings if len(set(headings)) == len(headings) else self.text_columns

    def reviews(self, table: Table, source: str, say: Say) -> Iterator[Review]:
        rows = empty = 0
        for rows, record in enumerate(table.records, 1):
            review = self._review(record, source, rows)
            empty += not review.text
            yield review
        columns = ", ".join(repr(column[:80]) for column in self.text_columns)
        what = counted(rows, "line") if self._is_lines else f"{counted(rows, 'row')}, with the text in {columns}"
        say(f"{source}: read {what}; {counted(empty, 'empty text')}.")

    def _review(self, record: Record, source: str, number: int) -> Review:
        cells, texts = dict(_flattened(record.cells)), {}
        for column, heading in zip(self.text_columns, self._headings, strict=True):
            cell = _take(cells, path_to(cells, column))
            if isinstance(cell, dict) or (isinstance(cell, list) and any(isinstance(each, dict) for each in cell)):
                raise DataError(f"{record.place}: '{column}' does not hold text. Name another with --text_column.")
            texts[heading] = text_of(cell)
        text, fields = join_fields(texts)
        said = {task: _given_spans(cell_of(cells, column), text) for task, column in self._given.items()}
        if self._pair:
            said["text_pair"] = cell_text(_take(cells, path_to(cells, self._pair)))
        query = read_query({**said, "text": text}, span_tasks=self._given, place=f"{record.place} (text {number})")
        skipped = with_skipped(replace(query, fields=fields)).skipped if self._is_feedback else ()
        return Review(source, record.row, text, fields, cells, skipped, marks=query.marks, text_pair=query.text_pair)


def _by_column(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Keys that differ only in case are one column. An object that is null in some rows is no column of its own."""
    columns: dict[str, list[Any]] = {}
    spellings: dict[str, str] = {}
    for number, cells in enumerate(rows):
        for name, cell in leaves(cells):
            known = spellings.setdefault(name.casefold(), name)
            column = columns.setdefault(name if known in cells and known != name else known, [])
            column += [*[None] * (number - len(column)), cell]
    objects = {name.rpartition(".")[0] for name in columns}
    return {name: cells for name, cells in columns.items() if name not in objects or any(cells)}


def _take(cells: dict[str, Any], path: Sequence[str]) -> Any:
    """Removes the cell at the end of `path`. Objects on the way are copied, and dropped if nothing is left."""
    if len(path) < 2:
        return cells.pop(path[0]) if path else None
    inner = cells[path[0]] = dict(cells[path[0]])
    cell = _take(inner, path[1:])
    if not inner:
        del cells[path[0]]
    return cell


def _flattened(cells: dict[str, Any]) -> dict[str, Any]:
    """Labelled data keeps its other columns under "meta"."""
    inner = cells.get("meta")
    if isinstance(inner, dict) and inner.keys().isdisjoint(cells):
        return {name: cell for name, cell in cells.items() if name != "meta"} | inner
    return cells


def _column(table: Table, name: str, flag: str, place: str) -> str:
    paths = (path_to(_flattened(record.cells), name) for record in table.head)
    if (path := next(filter(None, paths), None)) is None:
        raise UsageError(
            f"{place}: there is no column '{name}'; name it with {flag}. {suggest(name, table.head[0].cells)}"
        )
    return ".".join(path)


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
