"""Tables of texts, streamed row by row: plain text, CSV, TSV, JSON, Excel and Parquet."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, islice
from pathlib import Path

from data_scripts.grids import GridOptions, counted, delimited_records
from data_scripts.headers import cell_text, column_names, is_named_like_text, leaves, question_rows
from data_scripts.lines import (
    Record,
    extension,
    json_records,
    json_value,
    open_archive,
    placed_lines,
    read_lines,
    source_name,
)
from data_scripts.problems import DataError
from data_scripts.workbooks import excel_records
from modeling_gbm_mtl.model.errors import suggest

_LIST_OF_REVIEWS = re.compile("review|comment|feedback|entry|result|data|item", re.IGNORECASE)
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
    ".xlsb": "excel",
    ".ods": "excel",
    ".parquet": "parquet",
}


@dataclass(frozen=True)
class Table:
    format: str
    head: Sequence[Record]  # The first records, which `records` gives again.
    records: Iterator[Record]
    questions: Mapping[str, str]  # What a survey asked, by column, where a row below the header says so.


def format_of(source: Path | None, format: str | None, text_column: str | None) -> str:
    if format is None:
        format = TABLE_EXTENSIONS.get(extension(source)) if source and extension(source) else "text"
        if format is None:
            raise DataError(f"{source}: the extension names no format. Give --format: {', '.join(TABLES)}.")
        return "csv" if format == "text" and text_column else format  # Only a table has columns.
    if format not in TABLES:
        raise DataError(f"--format {format} is unknown. {suggest(format, TABLES)}")
    return format


def open_table(
    source: Path | None,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    text_column: str | None = None,
    skip_rows: int = 0,
    options: GridOptions | None = None,
) -> Table:
    """A file, or standard input if `source` is None. Its records raise DataError at the first bad one."""
    name, options = source_name(source), options or GridOptions()
    given_format, format = format, format_of(source, format, text_column)
    if options.sheet and format != "excel":
        raise DataError(f"--sheet is for Excel workbooks, and {name} is read as {format}.")
    is_grid = format in ("csv", "tsv", "excel")
    read = partial(TABLES[format], options=options) if is_grid else TABLES[format]
    records: Iterator[Record] = map(_sound, read(source, encoding, text_column))
    if format == "jsonl":
        records = _unwrapped((replace(each, cells=json_value(each.cells)) for each in records), text_column)
    if skip_rows:
        records = islice(records, skip_rows, None)
        options.say(f"{name}: left out the first {counted(skip_rows, 'row')}, as --skip_rows asks.")
    is_live = format == "text" or (source is None and sys.stdin.isatty())  # Someone may wait for each line's answer.
    head, questions = list(islice(records, 1 if is_live else SAMPLED_ROWS)), {}
    if is_grid and not skip_rows and (rows := question_rows([record.cells for record in head[:2]])):
        options.say(f"{name}: left out {counted(rows, 'row')} of a survey's questions below the header.")
        questions = {column: cell_text(cell) for column, cell in head[0].cells.items()}
        del head[:rows]
    if format == "text" and not given_format and head and _looks_like_table(*head[0].cells.values()):
        options.say(f"{name}: each line is read as one text. If it is a table, give --format csv or --format jsonl.")
    return Table(format, head, chain(head, records), questions)


def _sound(record: Record) -> Record:
    if record.fault:
        raise DataError(f"{record.place}: {record.fault}")
    return record


def _unwrapped(records: Iterator[Record], text_column: str | None) -> Iterator[Record]:
    """An object without a text, such as {"count": 2, "reviews": [...]}, stands for its list of objects.

    Where there are several, such as pages or places, each one's plain cells go to its items.
    """
    head = list(islice(records, 50))
    cells = [leaf for record in head for leaf in leaves(record.cells)]
    lists = [(name, cell) for name, cell in cells if isinstance(cell, list) and cell and isinstance(cell[0], dict)]
    plain = {name for name, cell in cells if isinstance(cell, str)}
    has_text = text_column in plain or any(is_named_like_text(name.rpartition(".")[2]) for name in plain)
    if len(head) > 1:
        lists = [each for each in lists if _LIST_OF_REVIEWS.search(each[0])]
    if has_text or not lists:
        yield from chain(head, records)
        return
    key, numbers = max(lists, key=lambda each: len(str(each[1])))[0], count(1)
    for record in chain(head, records):
        outer = dict(leaves(record.cells))
        items = outer.get(key) or []
        shared = {name: cell for name, cell in outer.items() if not isinstance(cell, list) and len(head) > 1}
        for number, item in enumerate(items if isinstance(items, list) else [items], 1):
            place = f"{record.place}, item {number}"
            if not isinstance(item, dict):
                raise DataError(f'{place}: expected a JSON object such as {{"text": "..."}}, found {item!r:.40}')
            kept = {f"parent.{name}": cell for name, cell in shared.items() if name != key}
            yield Record(place, item | kept, row=next(numbers))


def _looks_like_table(line: str) -> bool:
    cells = re.split(r"[,;\t]", line.replace('"', ""))
    return line.startswith(('{"', "[{")) or (len(cells) > 1 and any(map(is_named_like_text, cells)))


def _text_records(source: Path | None, encoding: str, text_column: str | None) -> Iterator[Record]:
    for row, (place, line) in enumerate(placed_lines(source, encoding), 1):
        yield Record(place, {text_column or "text": line}, row=row)


def _document_records(source: Path | None, encoding: str, text_column: str | None) -> Iterator[Record]:
    text = re.sub(r"\r\n?", "\n", "".join(read_lines(source, encoding)))
    if text.strip():
        yield Record(source_name(source), {text_column or "text": text}, row=1)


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
    "document": _document_records,
    "csv": delimited_records,
    "tsv": partial(delimited_records, preferred="\t"),
    "jsonl": lambda source, encoding, _: json_records(source, encoding),
    "excel": excel_records,
    "parquet": _parquet_records,
}
