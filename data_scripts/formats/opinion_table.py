"""A table with a row for each statement or opinion: labelled by a user, or written by `predict` and corrected."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from data_scripts.formats import records as by_column
from data_scripts.formats.checked import CHECKED, is_marked
from data_scripts.formats.literals import parsed_within_limits
from data_scripts.formats.offsets import occurrences, plain_spelling
from data_scripts.formats.reading import BESIDE_TUPLES, STANDARD_FIELDS, TUPLES_TASK, Reading, Request
from data_scripts.headers import cell_text, find_column, fold, is_blank
from data_scripts.lines import Record
from data_scripts.problems import DataError, Problem, counted_warning
from modeling_gbm_mtl.model.task_config import STATEMENTS_KIND, Shape, TaskConfig

STATEMENTS = TaskConfig("statements", STATEMENTS_KIND)
STATEMENT_LABELS = ("complaint", "praise", "request")
STATEMENT_PARTS = ("statement", "statement_label")
SPANS = ("aspect", "opinion")
PARTS = (*SPANS, "polarity", "category")
OFFSETS = tuple(f"{part}_{edge}" for part in (*SPANS, "statement") for edge in ("start", "end"))
PREDICTED = ("row", "topic", "score", "statement_score", "sentence")
FORMULA_GUARD = re.compile(r"\A'(?=[\t\r]|\s*[=+\-@])")
_LEAST_UNREACHED = 20


def is_opinion_table(rows: Sequence[Record], request: Request) -> bool:
    """A table of aspects and their polarities is one only if whole opinions are asked for, or it shows one."""
    present = {column for row in rows for column in row.cells}
    columns = _columns(present, request)
    if "statement" in columns:
        return True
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
    """Each row becomes a native record with one statement, one tuple, both or neither."""
    present = list(dict.fromkeys(column for record in records for column in record.cells))
    columns = _columns(present, request)
    if records and not columns.keys() & {"polarity", "statement"}:
        raise DataError(f"{source}: a table of opinions needs a column 'polarity'. Name it: --columns polarity=NAME.")
    request.check_columns(present, source)
    request = _unmapped(request)
    is_predicted = is_predicted_table(present)
    if not request.fields and (is_predicted or "statement" in columns):
        whole = [STANDARD_FIELDS[name] for name in (TUPLES_TASK, *BESIDE_TUPLES) if "polarity" in columns]
        request = replace(request, fields=[STATEMENTS] * ("statement" in columns) + whole)
    text_column = by_column.text_columns(present, source, request).get("text", "") if records else ""
    tuples_column = next((task.name for task in request.fields if task.shape is Shape.TUPLES), TUPLES_TASK)
    # Other tasks may read these columns too, but not the parts, which are derived from the tuples.
    others = [task for task in request.fields if task not in request.derivable().values()]
    kept = {text_column, *(find_column(present, request.column(task.name)) for task in others)}
    dropped = {*columns.values(), *(find_column(present, name) for name in (PREDICTED if is_predicted else ["topic"]))}
    known = next((task.labels for task in request.fields if task.name == STATEMENTS.name), ())
    rows, faults = [], []
    said_of: dict[tuple[str, str], list[tuple[Record, Mapping[str, Any]]]] = {}
    spellings: dict[str, str] = {}
    numbers: dict[str, str] = {}
    for record in records:
        cells = {column: unguarded(cell) for column, cell in record.cells.items()}
        said = {name: cells.get(column) for name, column in columns.items()}
        text, number = cell_text(cells.get(text_column)), ""
        if isinstance(cells.get(text_column), str) and not (is_predicted and is_placed(said)):
            text = cells[text_column] = spellings.get(plain_spelling(text), text)
        spellings.setdefault(plain_spelling(text), text)
        cells = {column: cell for column, cell in cells.items() if column in kept or column not in dropped}
        if is_predicted:  # A row that the user added may have no number, and belongs to the last copy of its text.
            number = cell_text(record.cells.get("row")).strip() or numbers.get(text, "")
            cells |= {by_column.INPUT_ROW: number, "fields": fitting_fields(text, cells.get("fields"))}
            numbers[text] = number
        if "polarity" in columns:
            cells[tuples_column] = [whole_opinion(text, said)] if has_opinion(said) else []
        said_of.setdefault((text, number), []).append((replace(record, cells=cells), said))
    if not is_predicted:
        said_of = _reached(said_of, source)
    for (text, _), own in said_of.items():
        try:
            placed = [(row.place, said) for row, said in own]
            found = statements(text, placed, (*STATEMENT_LABELS, *known) if is_predicted else None)
        except DataError as error:
            faults.append(Problem(own[0][0].place, str(error)))
            continue
        rows += [
            replace(row, cells=row.cells | {STATEMENTS.name: found}) if "statement" in columns else row
            for row, _ in own
        ]
    reading = by_column.read(rows, source, request, is_row_per_opinion=True)
    reading.problems += faults
    unlabelled = [own[0][0].place for (text, _), own in said_of.items() if text.strip() and not _is_labelled(own)]
    if unlabelled and not is_predicted and CHECKED not in present:
        message = "row(s) have no opinion, and are learnt as having none. Remove those that are not labelled yet"
        reading.problems.append(counted_warning(unlabelled, message))
    return reading


def is_predicted_table(present: Collection[str]) -> bool:
    placed = (("score", *OFFSETS[:4]), ("row", "statement_score", *OFFSETS[4:]))
    return any(all(find_column(present, name) for name in names) for names in placed)


def is_placed(said: Mapping[str, Any]) -> bool:
    return any(not is_blank(said.get(name)) for name in OFFSETS)


def has_opinion(said: Mapping[str, Any]) -> bool:
    return any(not is_blank(said.get(part)) for part in PARTS)


def whole_opinion(text: str, said: Mapping[str, Any]) -> dict[str, Any]:
    return {part: _quotation(text, part, said) if part in SPANS else said.get(part) for part in PARTS}


def statements(
    text: str, rows: Sequence[tuple[str, Mapping[str, Any]]], labels: Collection[str] | None
) -> list[dict[str, Any]]:
    """Those that the rows of one text quote, in order. A statement stands in as many rows as it has opinions."""
    found: dict[tuple[int, int, str], dict[str, Any]] = {}
    for place, said in rows:
        for each in _statement(text, said, labels, place.rpartition(", ")[2]):
            found.setdefault((each["start"], each["end"], each["label"]), each)
    ordered = [found[key] for key in sorted(found)]
    for first, second in pairwise(ordered):
        if second["start"] < first["end"]:
            raise DataError(
                f"the {first['label']} {first['text']!r:.80} overlaps the {second['label']} {second['text']!r:.80}. "
                "Give a statement the same words and the same label in each of its rows."
            )
    return ordered


def fitting_fields(text: str, cell: Any) -> list[Any]:
    """None fit a text that a person has edited."""
    fields = parsed_within_limits(cell)
    ends = [each.get("end") for each in fields if isinstance(each, dict)] if isinstance(fields, list) else []
    return fields if ends and ends[-1] in (len(text), len(text.rstrip())) else []


def unguarded(cell: Any) -> Any:
    """Without the apostrophe that kept a spreadsheet from running the cell as a formula."""
    return FORMULA_GUARD.sub("", cell) if isinstance(cell, str) else cell


def _statement(
    text: str, said: Mapping[str, Any], labels: Collection[str] | None, row: str
) -> Iterator[dict[str, Any]]:
    words, label = (cell_text(said.get(part)).strip() for part in STATEMENT_PARTS)
    if not (words or label):
        return
    label = fold(label) if fold(label) in STATEMENT_LABELS else label
    if not (words and label) or (labels and label not in labels):
        raise DataError(
            f"the statement {words!r:.80} in {row} has the label {label!r:.40}. Quote the text's words, and label them "
            "complaint, praise or request. To remove a statement, empty both cells."
        )
    placed = _quotation(text, "statement", said)
    spans = [(placed["start"], placed["end"])] if isinstance(placed, dict) else occurrences(text, words)
    if not spans:
        raise DataError(f"the statement {words!r:.80} in {row} is not in the text. Write it as the text does.")
    score, topic = said.get("statement_score"), said.get("topic")
    for start, end in spans:
        yield {"start": start, "end": end, "text": text[start:end], "label": label, "score": score, "topic": topic}


def _is_labelled(rows: Sequence[tuple[Record, Mapping[str, Any]]]) -> bool:
    return any(has_opinion(said) or not is_blank(said.get("statement")) for _, said in rows)


def _reached(texts: dict[Any, list[tuple[Record, Mapping[str, Any]]]], source: str) -> dict[Any, Any]:
    """Of a person's own table, the texts that they got to. An empty row would teach that there is nothing to find."""
    if any(CHECKED in row.cells for own in texts.values() for row, _ in own):
        return {
            key: [(replace(row, cells=row.cells | {CHECKED: None}), said) for row, said in own]
            for key, own in texts.items()
            if _is_labelled(own) or any(is_marked(row.cells.get(CHECKED), row.place) for row, _ in own)
        }
    listed = list(texts.values())
    unreached = next((count for count, own in enumerate(reversed(listed)) if _is_labelled(own)), len(listed))
    if unreached >= max(_LEAST_UNREACHED, len(listed) / 3):
        raise DataError(
            f"{listed[-unreached][0][0].place}: the last {unreached:,} texts have no label, as if nobody got to them. "
            f"Add a column '{CHECKED}' to {source}, with an x for each that truly has nothing to find."
        )
    return texts


def _unmapped(request: Request) -> Request:
    """Once a column is read as a part of the tuples, the task of that name is derived from them."""
    parts = (*SPANS, "polarity", *STATEMENT_PARTS)
    return replace(request, columns={task: column for task, column in request.columns.items() if task not in parts})


def _columns(present: Collection[str], request: Request) -> dict[str, str]:
    found = {name: find_column(present, request.column(name)) for name in (*PARTS, *STATEMENT_PARTS, *OFFSETS)}
    if not (found["statement"] and found["statement_label"]):
        found["statement"] = found["statement_label"] = None
    return {name: column for name, column in found.items() if column is not None}


def _quotation(text: str, part: str, said: Mapping[str, Any]) -> Any:
    """The words decide. Offsets, which go stale when the words are retyped, only pick among their occurrences."""
    if isinstance(said.get(part), list | dict) and part in SPANS:
        return said[part]
    words, written = cell_text(said.get(part)).strip(), cell_text(said.get(f"{part}_start")).removesuffix(".0")
    if words in ("", "NULL") or not re.fullmatch(r"\d{1,12}", written):
        return words
    start = int(written)
    has_exact_end = cell_text(said.get(f"{part}_end")).removesuffix(".0") == str(start + len(words))
    is_exact = has_exact_end and text.startswith(words, start)
    places = [(start, start + len(words))] if is_exact else occurrences(text, words)
    if not places:
        return words
    start, end = min(places, key=lambda place: abs(place[0] - start))
    return {"start": start, "end": end, "text": text[start:end]}
