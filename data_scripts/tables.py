"""Tables, streamed row by row: plain text, CSV, TSV, JSON Lines, Excel and Parquet."""

import csv
import datetime
import io
import json
import logging
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, BinaryIO

from data_scripts.headers import (
    cell_text,
    column_names,
    find_column,
    find_header,
    find_text_column,
    fold,
    named_header,
    width,
)
from data_scripts.lines import Record, json_lines, open_bytes, placed_lines, read_lines, source_name
from data_scripts.problems import DataError
from modeling_gbm_mtl.errors import suggest

logger = logging.getLogger(__name__)

HEAD_ROWS = 30  # The header is looked for among these.
MAX_CELL_CHARACTERS = 20_000_000
TABLE_EXTENSIONS = {
    ".txt": "text",
    ".text": "text",
    ".md": "text",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".xls": "excel",
    ".parquet": "parquet",
}

NumberedRow = tuple[int, Sequence[Any]]


@dataclass(frozen=True)
class Row:
    """One text to analyse, and the other cells of its row."""

    place: str
    text: str
    cells: dict[str, Any]

    def get(self, name: str, default: Any = None) -> Any:
        """The cell of that column, whatever the case of its name and the spaces around it."""
        column = find_column(self.cells, name)
        return default if column is None else self.cells[column]


def read_rows(
    source: Path | None, *, format: str | None = None, encoding: str = "utf-8", text_column: str | None = None
) -> Iterator[Row]:
    """Every row of a file, or of standard input if `source` is None. Raises DataError at the first bad one."""
    format = format or (TABLE_EXTENSIONS.get(source.suffix.lower()) if source and source.suffix else "text")
    if format is None:
        raise DataError(f"{source}: the extension names no format. Give --format: {', '.join(TABLES)}.")
    if format not in TABLES:
        raise DataError(f"--format {format} is unknown. {suggest(format, TABLES)}")
    column = None
    for record in TABLES[format](source, encoding, text_column):
        if record.fault:
            raise DataError(f"{record.place}: {record.fault}")
        cells = json_value(record.cells)
        if column is None and cells:
            place = record.place if format == "jsonl" else source_name(source)
            column = find_text_column(list(cells), text_column, place, "--text_column")
            if len(cells) == 1 and format != "jsonl" and named_header([[column]], text_column) is None:
                logger.warning("%s: taking %r as the header. If it is a text, give --format text.", place, column[:60])
        if column and not text_column and fold(column) != "text" and find_column(cells, "text"):
            raise DataError(f"{record.place}: this has a text, but the first record has none. Give it an empty one.")
        found = None if column is None else find_column(cells, column)
        text = None if found is None else cells.pop(found)
        if isinstance(text, list | dict):
            raise DataError(f"{record.place}: '{column}' does not hold text. Name another column with --text_column.")
        yield Row(record.place, cell_text(text), cells)


def json_value(cell: Any) -> Any:
    """A cell of a typed table as JSON can hold it. NaN is how data frames write an empty cell."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    if cell is None or isinstance(cell, str | int | float):
        return cell
    if isinstance(cell, Mapping):
        return {str(key): json_value(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [json_value(value) for value in cell]
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return json_value(cell.tolist()) if hasattr(cell, "tolist") else str(cell)


def _records(rows: Iterator[NumberedRow], prefix: str, text_column: str | None, *, delimited: bool) -> Iterator[Record]:
    """The rows below the header. An empty row is skipped, unless it is an empty cell of the only column."""
    top = next((row for row in rows if width(row[1])), None)
    head = [top, *islice(rows, HEAD_ROWS)] if top else []
    index = find_header([cells for _, cells in head], text_column)
    if index is None:
        return
    header = head[index][1]
    names = column_names(header if delimited else header[: width(header)])
    empty: list[int] = []  # Held back, since those that end the file are not rows.
    for number, cells in chain(head[index + 1 :], rows):
        filled = width(cells)
        if not filled and (len(names) > 1 or not cells or cells[0] is None):
            empty += [number] if len(names) == 1 else []
            continue
        yield from (Record(f"{prefix} {skipped}", {names[0]: ""}) for skipped in empty)
        empty.clear()
        if filled > len(names) and delimited:
            fault = f"{filled} cells under a header of {len(names)}. Put quotes around a cell that holds the separator."
            yield Record(f"{prefix} {number}", {}, fault)
            continue
        keys = column_names([*names, *[None] * (filled - len(names))]) if filled > len(names) else names
        padded = chain(cells, repeat("" if delimited else None))
        yield Record(f"{prefix} {number}", dict(zip(keys, padded, strict=False)))


def _delimiter(head: Sequence[str], preferred: str, text_column: str | None) -> str:
    """The separator under which the first row names a text column, or else the one that gives most rows of a kind."""

    def fit(delimiter: str) -> tuple[bool, int, int]:
        rows = [row for row in csv.reader(head, delimiter=delimiter) if width(row)] or [[]]
        named = named_header(rows, text_column)
        cells = len(rows[find_header(rows, text_column) or 0])
        if named is None:
            return False, sum(len(row) == cells > 1 for row in rows), 0
        return named == 0, sum(len(row) == cells for row in rows[named:]) if named else 0, cells

    return max((preferred, ",", "\t", ";", "|"), key=fit)


def _split(lines: Iterable[str], name: str, delimiter: str, quotes: bool) -> Iterator[NumberedRow]:
    taken: list[str] = []  # The lines of the row that is being read.

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    def unquoted(number: int) -> list[NumberedRow]:
        """Most tab-separated files do not quote, so a text may open a quotation, and a later row may close it."""
        rows = [line.rstrip("\r\n").split("\t") for line in taken]
        widths = {len(row) for row in rows if row != [""]}
        is_table = delimiter == "\t" and len(widths) == 1 and (len(rows) == 1 or widths == {columns} != {1})
        return list(enumerate(rows, number)) if is_table else []

    reader = csv.reader(
        remembered(), delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE, strict=True
    )
    columns = 0
    while True:
        number = reader.line_num + 1
        taken.clear()
        try:
            cells = next(reader)
            yield from (len(taken) > 1 and unquoted(number)) or [(number, cells)]
            columns = max(columns, len(cells))
        except StopIteration:
            return
        except csv.Error:
            if rows := unquoted(number):
                yield from rows
                continue
            raise DataError(
                f"{name}, line {number}: a quoted cell that starts in this row is not closed where it should end. "
                'Put quotes around the whole cell, and double each one inside it ("").'
            ) from None


def delimited_records(
    source: Path | None, encoding: str, text_column: str | None, *, preferred: str = ",", quotes: bool = True
) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    name, lines = source_name(source), read_lines(source, encoding)
    head = list(islice(lines, HEAD_ROWS))
    try:
        delimiter = _delimiter(head, preferred, text_column)
    except csv.Error:
        raise DataError(f"{name}: a cell has over {MAX_CELL_CHARACTERS:,} characters. Split it into rows.") from None
    rows = _split(chain(head, lines), name, delimiter, quotes)
    yield from _records(rows, f"{name}, line", text_column, delimited=True)


@contextmanager
def _binary_table(source: Path | None, kind: str, fix: str) -> Iterator[BinaryIO]:
    with open_bytes(source) as stream:
        try:
            yield stream if stream.seekable() else io.BytesIO(stream.read())
        except (DataError, ImportError):
            raise
        except Exception as error:  # A damaged archive fails in many ways, which its parser does not wrap.
            raise DataError(f"{source_name(source)}: cannot be read as {kind} ({error}). {fix}") from error


def _excel_records(source: Path | None, encoding: str, text_column: str | None) -> Iterator[Record]:
    """The first visible sheet that names a text column, or else the first that is not empty."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def rows(sheet: Any) -> Iterator[NumberedRow]:
        sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the sheet short.
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [unescape(cell) if isinstance(cell, str) else json_value(cell) for cell in cells]

    def fit(sheet: Any) -> tuple[bool, bool, bool]:
        head = [cells for _, cells in islice(rows(sheet), HEAD_ROWS)]
        return sheet.sheet_state == "visible", named_header(head, text_column) is not None, any(map(width, head))

    with _binary_table(source, "an Excel workbook", "Save it as .xlsx or CSV, without a password.") as stream:
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            workbook = load_workbook(stream, read_only=True, data_only=True)
        with closing(workbook):
            sheet = max(workbook.worksheets, key=fit)
            yield from _records(rows(sheet), f"{source_name(source)}, row", text_column, delimited=False)


def _parquet_records(source: Path | None, encoding: str, text_column: str | None) -> Iterator[Record]:
    from pyarrow.parquet import ParquetFile

    with _binary_table(source, "Parquet", "Write it again, or give --format.") as stream:
        table = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        names = column_names(table.schema_arrow.names)
        batches = table.iter_batches(batch_size=512, use_threads=False)
        rows = (row for batch in batches for row in zip(*(cells.to_pylist() for cells in batch.columns), strict=True))
        for number, row in enumerate(rows, 1):
            yield Record(f"{source_name(source)}, row {number}", dict(zip(names, map(json_value, row), strict=True)))


def parquet_class_names(source: Path) -> dict[str, list[str]]:
    """The names of each ClassLabel column, which `datasets` keeps in the schema."""
    from pyarrow.parquet import read_schema

    with _binary_table(source, "Parquet", "Write it again, or give --format.") as stream:
        described = json.loads((read_schema(stream).metadata or {}).get(b"huggingface", "{}"))
        names = {}
        for column, feature in described.get("info", {}).get("features", {}).items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
                names[column] = inner["names"]
        return names


# Each takes the source, its encoding and the name of the text column, which helps to find the header.
TABLES: dict[str, Callable[[Path | None, str, str | None], Iterator[Record]]] = {
    "text": lambda source, encoding, column: (
        Record(place, {column or "text": line}) for place, line in placed_lines(source, encoding)
    ),
    "csv": delimited_records,
    "tsv": lambda source, encoding, column: delimited_records(source, encoding, column, preferred="\t"),
    "jsonl": lambda source, encoding, _: json_lines(source, encoding),
    "excel": _excel_records,
    "parquet": _parquet_records,
}
