"""A table with a row for each opinion: one that a user labels, or one that `predict` wrote and a user corrected."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from data_scripts.formats import records as by_column
from data_scripts.formats.offsets import occurrences, plain_spelling
from data_scripts.formats.reading import BESIDE_TUPLES, STANDARD_FIELDS, TUPLES_TASK, Reading, Request
from data_scripts.headers import cell_text, find_column, is_blank
from data_scripts.lines import Record
from data_scripts.problems import DataError, counted_warning
from modeling_gbm_mtl.model.task_config import Shape

SPANS = ("aspect", "opinion")
PARTS = (*SPANS, "polarity", "category")
OFFSETS = tuple(f"{part}_{edge}" for part in SPANS for edge in ("start", "end"))
PREDICTED = ("row", "topic", "score", "sentence")
FORMULA_GUARD = re.compile(r"\A'(?=[\t\r]|\s*[=+\-@])")


def is_opinion_table(rows: Sequence[Record], request: Request) -> bool:
    """A table of aspects and their polarities is one only if whole opinions are asked for, or it shows one."""
    present = {column for row in rows for column in row.cells}
    columns = _columns(present, request)
    if "polarity" not in columns or not columns.keys() & {*SPANS, "category"}:
        return False
    if asked := [task for task in request.fields if task.shape is Shape.TUPLES]:
        return find_column(present, request.column(asked[0].name)) is None
    if not columns.keys() >= set(SPANS) or (request.fields and not _unmapped(request).derivable()):
        return False
    aspects = [row.cells.get(columns["aspect"]) for row in rows]
    if any(isinstance(cell, list | dict) or cell_text(cell).startswith('[{"') for cell in aspects):
        return False
    rated = (cell for cell, row in zip(aspects, rows, strict=True) if not is_blank(row.cells.get(columns["polarity"])))
    has_unstated = any(cell_text(cell).strip() in ("", "NULL") for cell in rated)
    return has_unstated or "aspect_start" in columns or ("category" in columns and not request.fields)


def read(records: Sequence[Record], source: str, request: Request) -> Reading:
    """Each row becomes a native record with one tuple, or none."""
    present = list(dict.fromkeys(column for record in records for column in record.cells))
    columns = _columns(present, request)
    if records and "polarity" not in columns:
        raise DataError(f"{source}: a table of opinions needs a column 'polarity'. Name it: --columns polarity=NAME.")
    request.check_columns(present, source)
    request = _unmapped(request)
    is_predicted = all(find_column(present, name) for name in (*OFFSETS, "score"))
    if is_predicted and not request.fields:
        request = replace(request, fields=[STANDARD_FIELDS[name] for name in (TUPLES_TASK, *BESIDE_TUPLES)])
    text_column = by_column.text_columns(present, source, request).get("text", "") if records else ""
    tuples_column = next((task.name for task in request.fields if task.shape is Shape.TUPLES), TUPLES_TASK)
    # Other tasks may read these columns too, but not the parts, which are derived from the tuples.
    others = [task for task in request.fields if task not in request.derivable().values()]
    kept = {text_column, *(find_column(present, request.column(task.name)) for task in others)}
    dropped = {*columns.values(), *(find_column(present, name) for name in (PREDICTED if is_predicted else ["topic"]))}
    rows, unlabelled = [], []
    spellings: dict[str, str] = {}
    numbers: dict[str, str] = {}
    for record in records:
        cells = {column: _unguarded(cell) for column, cell in record.cells.items()}
        said = {name: cells.get(column) for name, column in columns.items()}
        text = cell_text(cells.get(text_column))
        if not is_predicted and isinstance(cells.get(text_column), str):
            text = cells[text_column] = spellings.setdefault(plain_spelling(text), text)
        is_empty = all(is_blank(said.get(part)) for part in PARTS)
        unlabelled += [record.place] if is_empty and text.strip() else []
        whole = said | {part: _quotation(text, part, said) for part in SPANS}
        cells = {column: cell for column, cell in cells.items() if column in kept or column not in dropped}
        if is_predicted:  # A row that the user added may have no number, and belongs to the last copy of its text.
            number = cell_text(record.cells.get("row")).strip() or numbers.get(text, "")
            cells[by_column.INPUT_ROW] = numbers[text] = number
        rows.append(replace(record, cells=cells | {tuples_column: [] if is_empty else [whole]}))
    reading = by_column.read(rows, source, request, is_row_per_opinion=True)
    if unlabelled and not is_predicted:
        message = "row(s) have no opinion, and are learnt as having none. Remove those that are not labelled yet"
        reading.problems.append(counted_warning(unlabelled, message))
    return reading


def _unmapped(request: Request) -> Request:
    """Once a column is read as a part of the tuples, the task of that name is derived from them."""
    columns = {task: column for task, column in request.columns.items() if task not in (*SPANS, "polarity")}
    return replace(request, columns=columns)


def _columns(present: Collection[str], request: Request) -> dict[str, str]:
    found = {name: find_column(present, request.column(name)) for name in (*PARTS, *OFFSETS)}
    return {name: column for name, column in found.items() if column is not None}


def _unguarded(cell: Any) -> Any:
    """Without the apostrophe that kept a spreadsheet from running the cell as a formula."""
    return FORMULA_GUARD.sub("", cell) if isinstance(cell, str) else cell


def _quotation(text: str, part: str, said: Mapping[str, Any]) -> Any:
    """The words decide. Offsets, which go stale when the words are retyped, only pick among their occurrences."""
    if isinstance(said.get(part), list | dict):
        return said[part]
    words, written = cell_text(said.get(part)).strip(), cell_text(said.get(f"{part}_start")).removesuffix(".0")
    if words in ("", "NULL") or not re.fullmatch(r"\d{1,12}", written):
        return words
    start = int(written)
    places = occurrences(text, words)
    has_exact_end = cell_text(said.get(f"{part}_end")).removesuffix(".0") == str(start + len(words))
    if has_exact_end and text.startswith(words, start):
        places = [(start, start + len(words))]
    if not places:
        return words
    start, end = min(places, key=lambda place: abs(place[0] - start))
    return {"start": start, "end": end, "text": text[start:end]}
