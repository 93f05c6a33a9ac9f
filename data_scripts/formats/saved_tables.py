"""A table of statements, opinions or marked words that `predict` wrote, read back with its corrections."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from data_scripts.formats import mark_table
from data_scripts.formats import opinion_table as table
from data_scripts.formats.checked import (
    CHECKED,
    FINGERPRINT,
    are_checked,
    own_columns,
    passage_start,
    passages,
    require_one_text,
)
from data_scripts.formats.reading import STANDARD_FIELDS, TUPLES_TASK
from data_scripts.formats.tuples import tuple_mark
from data_scripts.formats.units import Passage
from data_scripts.headers import cell_text, fold, is_blank
from data_scripts.lines import Record
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Choice, Example, Field, Mark, Range
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.results import read_fields
from modeling_gbm_mtl.model.task_config import TaskConfig

_PARTS = {*table.PARTS, *table.OFFSETS, *table.PREDICTED, "text", "text_pair", CHECKED}
_SHORTEST_CUT_TEXT = 4_000


@dataclass(frozen=True)
class SavedReview:
    example: Example  # Its `meta` holds the cells of the input.
    source_file: str | None
    source_row: int
    is_checked: bool


def is_saved_table(columns: Collection[str]) -> bool:
    has_opinions = "row" in columns and "text" in columns and table.is_predicted_table(columns)
    return has_opinions or mark_table.is_mark_table(columns)


def read_saved_table(
    records: Iterable[Record], source: str, known: Sequence[TaskConfig] = ()
) -> tuple[list[TaskConfig], list[SavedReview]]:
    """In the order of the input, however the table was sorted since. `known` are the tasks of its model."""
    rows = [replace(row, cells={name: table.unguarded(cell) for name, cell in row.cells.items()}) for row in records]
    for row in (row for row in rows if row.fault):
        raise DataError(f"{row.place}: {row.fault}")
    present = list(dict.fromkeys(name for row in rows for name in row.cells))
    marking = mark_table.table_tasks(rows, source, known) if mark_table.is_mark_table(present) else []
    own = own_columns(present) if FINGERPRINT in present else [name for name in present if name in _PARTS]
    taken = {*own, "category", "topic"}
    cells = {name: _input_name(name, taken) for name in present if name not in own and name not in _PARTS}
    groups = [(group, are_checked(group, own)) for group in passages(rows)]
    by_review: dict[Any, list[tuple[list[Record], bool]]] = {}
    for group, is_checked in groups:
        number = _whole(group[0].cells.get("row"))
        key = (cell_text(group[0].cells.get("source_file")), number) if number else id(group)
        by_review.setdefault(key, []).append((group, is_checked))
    reviews = [
        _review(parts, cells, present, marking)
        for same in sorted(by_review.values(), key=lambda same: _whole(same[0][0][0].cells.get("row")) or len(rows) + 1)
        for parts in ([same] if FINGERPRINT in own or _was_cut(same) else [[each] for each in same])
    ]
    if marking:
        return marking, reviews
    tuples = [mark for each in reviews for mark in each.example.marks.get(TUPLES_TASK, ())]
    labels = tuple(sorted({mark.label or "" for mark in tuples}))
    categories = tuple(sorted({mark.category.label or "" for mark in tuples if mark.category}))
    tasks = [replace(table.STATEMENTS, labels=table.STATEMENT_LABELS)] * ("statement_label" in present)
    tasks += [replace(STANDARD_FIELDS[TUPLES_TASK], labels=labels, categories=categories)] * ("polarity" in present)
    if not tasks:
        raise DataError(f"{source} has lost its column 'polarity' or 'statement_label'. Restore it.")
    return tasks, reviews


def _review(
    parts: Sequence[tuple[list[Record], bool]],
    cells: Mapping[str, str],
    present: Sequence[str],
    marking: Sequence[TaskConfig],
) -> SavedReview:
    parts = sorted(parts, key=lambda part: passage_start(part[0][0]))
    first = parts[0][0][0]
    example = Example("", place=first.place, meta={name: first.cells.get(column) for column, name in cells.items()})
    example.unknown_language = cell_text(first.cells.get("unknown_language")) or None
    example.text_pair = cell_text(first.cells.get("text_pair")) or None
    fields: list[Field] = []
    for rows, _ in parts:
        require_one_text(rows)
        if marking and example.text[-1:].strip() and passage_start(rows[0]) > len(example.text):
            example.text += " "  # A spreadsheet may trim a cell.
        text, shift = cell_text(rows[0].cells.get("text")), len(example.text)
        example.text += text
        with suppress(UsageError):
            for name, start, end in read_fields(text, table.fitting_fields(text, rows[0].cells.get("fields"))):
                begun = fields.pop().start if fields and fields[-1].name == name else start + shift
                fields.append(Field(name, begun, end + shift))
        try:
            found = _word_marks(text, rows, marking) if marking else _marks(text, rows, present)
            for task, marks in found.items():
                example.marks.setdefault(task, []).extend(_shifted(mark, shift) for mark in marks)
        except DataError as error:
            raise DataError(f"{rows[0].place}: {error}") from None
    example.fields = fields
    if any(example.marks.values()):
        example.unknown_language = None  # A person could read it.
    number = _whole(first.cells.get("row"))  # Counts from the first row under the header.
    row = _whole(first.cells.get("source_row")) or (number + 1 if number else first.row)
    return SavedReview(example, cell_text(first.cells.get("source_file")) or None, row, all(each for _, each in parts))


def _marks(text: str, rows: Sequence[Record], present: Sequence[str]) -> dict[str, list[Mark]]:
    def topic(cell: Any) -> Choice | None:
        return Choice(cell_text(cell).strip() or None) if "topic" in present else None

    marks = {}
    if "statement_label" in present:
        found = table.statements(text, [(row.place, row.cells) for row in rows], table.STATEMENT_LABELS)
        marks[table.STATEMENTS.name] = [
            Mark(each["label"], (each["start"], each["end"]), score=_score(each["score"]), topic=topic(each["topic"]))
            for each in found
        ]
    if "polarity" in present:
        passage, tuples = Passage(Example(text)), {}
        for said in (row.cells for row in rows if table.has_opinion(row.cells)):
            mark = tuple_mark(passage, table.whole_opinion(text, said), warn=lambda _: None)
            start = text.find(sentence := cell_text(said.get("sentence")))
            around = (
                (start, start + len(sentence)) if sentence and start >= 0 and not (mark.span or mark.target) else None
            )
            mark = replace(mark, sentence=around)
            tuples[mark] = replace(mark, score=_score(said.get("score")), topic=topic(said.get("topic")))
        marks[TUPLES_TASK] = list(tuples.values())
    return marks


def _word_marks(text: str, rows: Sequence[Record], tasks: Sequence[TaskConfig]) -> dict[str, list[Mark]]:
    return {
        task: [Mark(each["label"], (each["start"], each["end"]), score=_score(each["score"])) for each in found]
        for task, found in mark_table.spans(text, rows, tasks).items()
    }


def _shifted(mark: Mark, shift: int) -> Mark:
    def moved(span: Range | None) -> Range | None:
        return span and (span[0] + shift, span[1] + shift)

    return replace(mark, span=moved(mark.span), target=moved(mark.target), sentence=moved(mark.sentence))


def _was_cut(parts: Sequence[tuple[list[Record], bool]]) -> bool:
    """Whether texts that share a number, in a table without fingerprints, are the passages of one."""
    return sum(len(cell_text(rows[0].cells.get("text"))) for rows, _ in parts) >= _SHORTEST_CUT_TEXT


def _input_name(column: str, taken: Collection[str]) -> str:
    return column.removeprefix("meta.") if fold(column.removeprefix("meta.")) in taken else column


def _whole(cell: Any) -> int:
    written = cell_text(cell).strip().removesuffix(".0")
    return int(written) if written.isdecimal() and len(written) < 13 else 0


def _score(cell: Any) -> float:
    """A finding that a person added has none, and is certain."""
    with suppress(ValueError):
        if not is_blank(cell) and 0 <= (score := float(cell_text(cell).replace(",", "."))) <= 1:
            return score
    return 1.0
