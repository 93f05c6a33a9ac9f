"""Tables of texts, streamed row by row: plain text, CSV, TSV, JSON, Excel and Parquet."""

import json
import logging
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from data_scripts.grids import Say, delimited_records, excel_records
from data_scripts.headers import cell_text, column_names, find_column, is_named_like_text
from data_scripts.lines import Record, extension, json_records, json_value, open_archive, placed_lines, source_name
from data_scripts.problems import DataError
from data_scripts.text_column import choose_text_column, holds_prose, question_rows, repeats_header
from modeling_gbm_mtl.model.errors import suggest

_FOOTER = re.compile(r"(grand |sub)?totals?:?|sum:?|`{3}", re.IGNORECASE)

logger = logging.getLogger(__name__)

SAMPLED_ROWS = 1000  # The columns are judged by these.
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


@dataclass(frozen=True)
class Row:
    """One text to analyse, and the other cells of its row."""

    place: str
    number: int  # As a spreadsheet shows it.
    text: str
    cells: dict[str, Any]
    columns: Sequence[str]  # The table's, of which a JSON record may lack some.

    def get(self, name: str, default: Any = None) -> Any:
        """The cell of that column, whatever the case of its name and the spaces around it."""
        column = find_column(self.cells, name)
        return default if column is None else self.cells[column]


def format_of(source: Path | None, format: str | None, text_column: str | None) -> str:
    if format is None:
        format = TABLE_EXTENSIONS.get(extension(source)) if source and extension(source) else "text"
        if format is None:
            raise DataError(f"{source}: the extension names no format. Give --format: {', '.join(TABLES)}.")
        return "csv" if format == "text" and text_column else format  # Only a table has columns.
    if format not in TABLES:
        raise DataError(f"--format {format} is unknown. {suggest(format, TABLES)}")
    return format


def read_rows(
    source: Path | None,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    text_column: str | None = None,
    sheet: str | None = None,
    skip_rows: int = 0,
    say: Say = logger.warning,
) -> Iterator[Row]:
    """Every row of a file, or of standard input if `source` is None. Raises DataError at the first bad one.

    `say` is told what was read and what was left out.
    """
    name, given_format, format = source_name(source), format, format_of(source, format, text_column)
    if sheet and format != "excel":
        raise DataError(f"--sheet is for Excel workbooks, and {name} is read as {format}.")
    options = {"say": say} if format in _GRIDS else {}
    records = TABLES[format](source, encoding, text_column, **options, **({"sheet": sheet} if sheet else {}))
    records = map(_sound, islice(_unwrapped(records, text_column) if format == "jsonl" else records, skip_rows, None))
    if skip_rows:
        say(f"{name}: left out the first {_counted(skip_rows, 'row')}, as --skip_rows asks.")
    is_live = format == "text" or (source is None and sys.stdin.isatty())  # Someone may wait for each line's answer.
    head = list(islice(records, 1 if is_live else SAMPLED_ROWS))
    if format in _GRIDS and not skip_rows and (questions := question_rows([record.cells for record in head[:2]])):
        say(f"{name}: left out {_counted(questions, 'row')} of a survey's questions below the header.")
        del head[:questions]
    if not head:
        say(f"{name}: there are no rows in it.")
        return

    sample = [record.cells for record in head]
    columns = list(dict.fromkeys(chain.from_iterable(sample)))
    try:
        column = choose_text_column(columns, sample, text_column, name)
    except DataError as error:
        is_guessed = not given_format and TABLE_EXTENSIONS.get(extension(source or Path())) != format
        raise DataError(f"{error} {_GUESSED_CSV if is_guessed else _ADVICE.get(format, '')}".strip()) from None
    if format in _GRIDS and len(columns) == 1 and not (text_column or is_named_like_text(column)):
        say(f"{name}: taking {column[:60]!r} as the header. If it is a text, give --format text.")
    if format == "text" and not given_format and _looks_like_table(sample[0][column]):
        say(f"{name}: each line is read as one text. If it is a table, give --format csv or --format jsonl.")
    if others := [repr(each) for each in columns if each != column and holds_prose(each, sample)]:
        say(f"{name}: not analysing {', '.join(others)}. Name another column with --text_column.")
    yield from _rows(chain(head, records), column, columns, name, format, say)


def _rows(
    records: Iterator[Record], column: str, columns: Sequence[str], name: str, format: str, say: Say
) -> Iterator[Row]:
    count = empty = headers = 0
    other_keys: dict[str, None] = {}
    text = None
    for record in records:
        cells = dict(record.cells)
        if format in _GRIDS and repeats_header(cells):
            headers += 1
            continue
        found = find_column(cells, column)
        if found is None:
            other_keys |= dict.fromkeys(repr(key) for key in cells if is_named_like_text(key))
        text = None if found is None else cells.pop(found)
        if isinstance(text, list | dict):
            raise DataError(f"{record.place}: '{column}' does not hold text. Name another column with --text_column.")
        count, empty = count + 1, empty + (not cell_text(text).strip())
        yield Row(record.place, record.row, cell_text(text), cells, columns)
    if format in _GRIDS and _FOOTER.fullmatch(cell_text(text).strip()):
        say(f"{name}: the last row, {text!r}, is counted as a text. If it is a footer, delete it.")
    if headers:
        say(f"{name}: left out {_counted(headers, 'row')} that repeated the header.")
    if other_keys:
        say(f"{name}: some records have {', '.join(other_keys)} but no {column!r}, and count as empty. Use one key.")
    what = _counted(count, "line") if format == "text" else f"{_counted(count, 'row')}, with the text in {column!r}"
    say(f"{name}: read {what}; {_counted(empty, 'empty text')}.")


def _sound(record: Record) -> Record:
    if record.fault:
        raise DataError(f"{record.place}: {record.fault}")
    return replace(record, cells=json_value(record.cells))


def _unwrapped(records: Iterator[Record], text_column: str | None) -> Iterator[Record]:
    """A lone object without a text, such as {"count": 2, "reviews": [...]}, stands for its one list of objects."""
    head = list(islice(records, 2))
    whole = head[0].cells if len(head) == 1 else {}
    lists = [each for each in whole.values() if each and isinstance(each, list) and all(type(x) is dict for x in each)]
    plain = [key for key, each in whole.items() if not isinstance(each, list)]
    if len(lists) == 1 and not (find_column(plain, text_column or "text") or any(map(is_named_like_text, plain))):
        head = [Record(f"{head[0].place}, item {row}", cells, row=row) for row, cells in enumerate(lists[0], 1)]
    return chain(head, records)


def _looks_like_table(line: str) -> bool:
    cells = re.split(r"[,;\t]", line.replace('"', ""))
    return line.startswith(('{"', "[{")) or (len(cells) > 1 and any(map(is_named_like_text, cells)))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _text_records(source: Path | None, encoding: str, text_column: str | None) -> Iterator[Record]:
    for row, (place, line) in enumerate(placed_lines(source, encoding), 1):
        yield Record(place, {text_column or "text": line}, row=row)


def _parquet_records(source: Path | None, encoding: str, text_column: str | None) -> Iterator[Record]:
    from pyarrow.parquet import ParquetFile

    with open_archive(source, "Parquet", "Write it again, or give --format.") as stream:
        table = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        names = column_names(table.schema_arrow.names)
        batches = table.iter_batches(batch_size=512, use_threads=False)
        rows = (row for batch in batches for row in zip(*(cells.to_pylist() for cells in batch.columns), strict=True))
        for number, row in enumerate(rows, 1):
            cells = dict(zip(names, map(json_value, row), strict=True))
            yield Record(f"{source_name(source)}, row {number}", cells, row=number)


def parquet_class_names(source: Path) -> dict[str, list[str]]:
    """The names of each ClassLabel column, which `datasets` keeps in the schema."""
    from pyarrow.parquet import read_schema

    with open_archive(source, "Parquet", "Write it again, or give --format.") as stream:
        described = json.loads((read_schema(stream).metadata or {}).get(b"huggingface", "{}"))
        names = {}
        for column, feature in described.get("info", {}).get("features", {}).items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
                names[column] = inner["names"]
        return names


# Each takes the source, its encoding and the name of the text column, which helps to find the header.
TABLES: dict[str, Callable[..., Iterator[Record]]] = {
    "text": _text_records,
    "csv": delimited_records,
    "tsv": partial(delimited_records, preferred="\t"),
    "jsonl": lambda source, encoding, _: json_records(source, encoding),
    "excel": excel_records,
    "parquet": _parquet_records,
}
_GRIDS = ("csv", "tsv", "excel")
_GUESSED_CSV = "It was read as CSV; name another format with --format."
_ADVICE = {
    "csv": "If each line is one text, commas and all, give --format text (with --skip_rows 1 below a heading).",
    "excel": "A formula is blank until a spreadsheet program has saved its value.",
}
