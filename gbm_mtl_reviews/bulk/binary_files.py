"""Lines of JSON to an Excel workbook or to Parquet, a few rows at a time."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice, starmap
from pathlib import Path
from typing import Any

import pyarrow

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.results import Result, arrow_schema
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig
from modeling_gbm_mtl.runtime.finding_tables import MOST_CELL_CHARACTERS, apart_from

logger = logging.getLogger(__name__)

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_EXACT_IN_EXCEL = 10**15
_COLUMN_WIDTHS = {"text": 60, "sentence": 60, "text_pair": 60, "span": 20, "aspect": 20, "opinion": 24}
# XML holds none of these, and drops a carriage return. A space for each keeps the offsets true.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9a-fA-F]{4}_)")
_ROW_GROUP_BYTES = 4_000_000
_ARROW_TYPES = {
    frozenset(["bool"]): pyarrow.bool_(),
    frozenset(["int"]): pyarrow.int64(),
    frozenset(["float"]): pyarrow.float64(),
    frozenset(["int", "float"]): pyarrow.float64(),
}

ColumnTypes = dict[str, set[str]]


def require_sheet_width(columns: int) -> None:
    if columns > _SHEET_COLUMNS:
        raise UsageError(f"Excel holds {_SHEET_COLUMNS:,} columns, not {columns:,}. Write .jsonl or .parquet instead.")


def write_workbook(lines: Path, output: Path) -> None:
    """The first line is the header. Rows that a sheet has no room for go on in the next."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    shortened = 0

    def cell(sheet: Any, value: Any) -> Any:
        nonlocal shortened
        if not isinstance(value, str) and not (isinstance(value, int) and abs(value) >= _EXACT_IN_EXCEL):
            return value
        text = _LIKE_AN_ESCAPE.sub("_x005F_", _NOT_IN_XML.sub(" ", str(value)))
        if len(units := text.encode("utf-16-le", "replace")) > 2 * MOST_CELL_CHARACTERS:
            text, shortened = units[: 2 * MOST_CELL_CHARACTERS - 2].decode("utf-16-le", "ignore") + "…", shortened + 1
        written = WriteOnlyCell(sheet, text)
        written.data_type = "s"  # Or openpyxl takes "=1+1" for a formula.
        return written

    workbook, rows = Workbook(write_only=True), chain.from_iterable(_batches(lines))
    header, first = next(rows), list(islice(rows, 1))
    for number in count(1):
        sheet = workbook.create_sheet("Findings" if number == 1 else f"Findings {number}")
        sheet.freeze_panes = "A2"
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}1"
        headings = [cell(sheet, name) for name in header]
        for column, (name, heading) in enumerate(zip(header, headings, strict=True), 1):
            sheet.column_dimensions[get_column_letter(column)].width = _COLUMN_WIDTHS.get(name, 15)
            heading.font = Font(bold=True)
        sheet.append(headings)
        for row in islice(chain(first, rows), _SHEET_ROWS - 1):
            sheet.append([None if value == "" else cell(sheet, value) for value in row])
        if not (first := list(islice(rows, 1))):
            break
        logger.warning("A sheet holds %s rows. The findings go on in the next one.", f"{_SHEET_ROWS:,}")
    workbook.save(output)
    if shortened:
        logger.warning("Cells cut to Excel's %s characters: %s.", f"{MOST_CELL_CHARACTERS:,}", f"{shortened:,}")


def column_types(metas: Iterable[Mapping[str, Any]]) -> ColumnTypes:
    """The names of the types of each column's cells. For several files, take each column's union."""
    types: ColumnTypes = {}
    for meta in metas:
        for column, cell in meta.items():
            is_huge = isinstance(cell, int) and abs(cell) >= 2**63
            types.setdefault(column, set()).update(() if cell is None else ["str" if is_huge else type(cell).__name__])
    return types


class ParquetLayout:
    """A column for each task, and one for each key of `meta`, which holds strings unless its cells share a type."""

    def __init__(
        self,
        tasks: Sequence[TaskConfig],
        types: ColumnTypes,
        *,
        topics: bool = False,
        first: Sequence[pyarrow.Field] = (),
    ) -> None:
        """`first` are further keys of each result, whose columns lead the table."""
        schema = pyarrow.schema([*first, *arrow_schema(tasks)])
        for task in (task for task in tasks if task.shape is Shape.TUPLES):
            # Read back, a null topic would say that no topic fits.
            unused = ["category"] * (not task.categories) + ["topic"] * (not topics)
            parts = pyarrow.struct(part for part in schema.field(task.name).type.value_type if part.name not in unused)
            schema = schema.set(schema.get_field_index(task.name), pyarrow.field(task.name, pyarrow.list_(parts)))
        self._fields = {
            column: pyarrow.field(name, _ARROW_TYPES.get(frozenset(types[column]), pyarrow.string()))
            for column, name in zip(types, apart_from(schema.names, types), strict=True)
        }
        self.schema = pyarrow.schema([*schema, *self._fields.values()])

    def table(self, results: Iterable[Result]) -> pyarrow.Table:
        rows = [result | dict(starmap(self._cell, result["meta"].items())) for result in results]
        return pyarrow.Table.from_pylist(rows, self.schema)

    def _cell(self, column: str, cell: Any) -> tuple[str, Any]:
        field = self._fields[column]
        if cell is not None and field.type == pyarrow.float64():
            cell = float(cell)
        elif not isinstance(cell, str | None) and field.type == pyarrow.string():
            cell = json.dumps(cell, ensure_ascii=False)
        return field.name, cell


def write_parquet(lines: Path, output: Path, tasks: Sequence[TaskConfig], *, topics: bool) -> None:
    """Each line is a result."""
    from pyarrow.parquet import ParquetWriter

    types = column_types(result["meta"] for batch in _batches(lines) for result in batch)
    layout = ParquetLayout(tasks, types, topics=topics)
    with ParquetWriter(output, layout.schema) as writer:
        for batch in _batches(lines):
            writer.write_table(layout.table(batch))


def _batches(lines: Path) -> Iterator[list[Any]]:
    with lines.open("rb") as file:
        while batch := file.readlines(_ROW_GROUP_BYTES):
            yield list(map(json.loads, batch))
