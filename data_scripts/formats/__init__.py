"""Labelled files to examples. A format is one function and one row in `FORMATS`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from data_scripts.formats import (
    acos,
    apc,
    asqp,
    aste,
    atepc,
    conll,
    conllu,
    doccano,
    label_studio,
    mark_table,
    metaphor_tsv,
    opinion_table,
    prodigy,
    semeval,
    setfit,
)
from data_scripts.formats import records as by_column
from data_scripts.formats.checked import keep_checked
from data_scripts.formats.detection import EXTENSIONS, detect, table_format
from data_scripts.formats.reading import TEXTS_ALONE, Reading, Request
from data_scripts.lines import Record, extension, json_records, read_lines
from data_scripts.problems import DataError
from data_scripts.tables import TABLES, delimited_records, json_value, parquet_class_names
from modeling_gbm_mtl.model.errors import suggest
from modeling_gbm_mtl.model.task_config import TaskConfig

__all__ = ["FORMATS", "STORES", "Reading", "read_file", "read_records"]

# What the rows of a table can mean, whichever kind of file holds them.
ROW_READERS = {
    "setfit": setfit.read,
    "metaphor_tsv": metaphor_tsv.read,
    "tokens": by_column.read,
    "opinions": opinion_table.read,
    "marks": mark_table.read,
}


def _read_rows(rows: list[Record], source: str, request: Request, meaning: str | None = None) -> Reading:
    label_studio.refuse_flat_export(rows, source)
    rows, left_out = (rows, []) if request.fields == TEXTS_ALONE else keep_checked(rows, source)
    meaning = meaning or table_format(rows, request)
    reading = ROW_READERS.get(meaning or "", by_column.read)(rows, source, request)
    reading.format, reading.problems = meaning or "", [*left_out, *reading.problems]
    return reading


def _read_table(path: Path, request: Request, *, container: str | None = None, meaning: str | None = None) -> Reading:
    if container is None:
        container = EXTENSIONS.get(extension(path), "")
        container = container if container in TABLES else "tsv"
    if container == "parquet":
        request = replace(request, class_names=parquet_class_names(path))
    if container == "jsonl":
        rows = json_records(path, request.encoding)
    elif container in ("csv", "tsv") and _is_unquoted(path, request.encoding):
        rows = delimited_records(path, request.encoding, None, preferred="\t", quotes=False)
    else:
        rows = TABLES[container](path, request.encoding, request.columns.get("text") or request.columns.get("words"))
    return _read_rows(list(rows), str(path), request, meaning)


def _is_unquoted(path: Path, encoding: str) -> bool:
    """The published metaphor tables quote nothing, and many of their sentences open with a quotation mark."""
    lines = read_lines(path, encoding)
    return "\tw_index" in next(lines, "") and not any('\t"' in line and '""' in line for line in lines)


FORMATS: dict[str, Callable[[Path, Request], Reading]] = {
    **{name: partial(_read_table, container=name) for name in ("jsonl", "csv", "tsv", "excel", "parquet")},
    **{name: partial(_read_table, meaning=name) for name in ROW_READERS},
    "conll": conll.read,
    "conllu": conllu.read,
    "semeval": semeval.read,
    "apc": apc.read,
    "atepc": atepc.read,
    "aste": aste.read,
    "dmaste": aste.read_reviews,
    "dmaste_unlabelled": aste.read_unlabelled_reviews,
    "acos": acos.read,
    "asqp": asqp.read,
    "doccano": doccano.read,
    "prodigy": prodigy.read,
    "label_studio": label_studio.read,
}
# Files that a package above this one keeps. Each function gives the native records of its own file, and else None.
STORES: dict[str, Callable[[Path], Iterable[Mapping[str, Any]] | None]] = {}


def read_file(
    path: Path,
    *,
    fields: Sequence[TaskConfig] = (),
    columns: Mapping[str, str] = {},
    format: str | None = None,
    encoding: str = "utf-8",
    offset_unit: str | None = None,
) -> Reading:
    """Read the tasks in `fields`, or those that the file appears to label if there are none.

    `columns` maps a task, or text, text_pair or words, to the file's name for it. A bad record is left out and listed
    in `problems`. A file that cannot be read at all raises DataError.
    """
    for name, records_in in STORES.items():
        if (records := records_in(path)) is not None:
            return replace(read_records(records, f"{path}'s labels", fields=fields, columns=columns), format=name)
    request = Request(fields, {task: str(column) for task, column in columns.items()}, encoding, {}, offset_unit)
    format = format or detect(path, request)
    if format is None:
        raise DataError(f"{path}: cannot tell its format. Give --format: {', '.join(FORMATS)}.")
    if format not in FORMATS:
        raise DataError(f"{path}: --format {format} is unknown. {suggest(format, FORMATS)}")
    return _named(FORMATS[format](path, request), format, str(path))


def read_records(
    records: Iterable[Mapping[str, Any]],
    name: str,
    *,
    fields: Sequence[TaskConfig] = (),
    columns: Mapping[str, str] = {},
    class_names: Mapping[str, Sequence[str]] = {},
    offset_unit: str | None = None,
) -> Reading:
    """As `read_file`, for the rows of a data set. `class_names` are those of its ClassLabel columns."""
    rows = [Record(f"{name}, row {number}", json_value(record)) for number, record in enumerate(records, 1)]
    request = Request(fields, columns, class_names=class_names, offset_unit=offset_unit)
    return _named(_read_rows(rows, name, request), "records", name)


def _named(reading: Reading, format: str, source: str) -> Reading:
    if not reading.examples and not reading.problems:
        raise DataError(f"{source}: there are no examples in it, read as {format}. Check the source and --format.")
    reading.format = reading.format or format
    return reading
