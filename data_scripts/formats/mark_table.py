"""A table with a row for each marked word or span, sentence by sentence: written by `predict`, and corrected."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from data_scripts.formats import records as by_column
from data_scripts.formats.checked import TASKS, TEXT_START
from data_scripts.formats.offsets import occurrences, plain_spelling
from data_scripts.formats.opinion_table import unguarded
from data_scripts.formats.reading import STANDARD_FIELDS, Reading, Request
from data_scripts.headers import cell_text, fold
from data_scripts.lines import Record
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Range
from modeling_gbm_mtl.model.errors import suggest
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

_NEEDED = ("row", "task", "span", "start", "label", "text", TEXT_START, TASKS)
_OWN = (*_NEEDED, "end", "score", "sentence")
_IN_CONTEXT = re.compile(r"([^\[\]]*)\[([^\[\]]+)\]([^\[\]]*)")

Spans = dict[str, list[dict[str, Any]]]  # By task, as the native records have them.


def is_mark_table(columns: Collection[str]) -> bool:
    return "span" in columns and (TEXT_START in columns or {TASKS, "sentence"} <= {*columns})


def table_tasks(rows: Sequence[Record], source: str, known: Sequence[TaskConfig] = ()) -> list[TaskConfig]:
    """The table names its tasks. Their kinds are those in `known`, or the standard ones, or else spans."""
    if lost := [name for name in _NEEDED if rows and name not in rows[0].cells]:
        raise DataError(f"{source} has lost its column '{lost[0]}'. Restore it.")
    kinds = {task.name: task for task in (*STANDARD_FIELDS.values(), *known) if task.shape in (Shape.SPANS, Shape.TAGS)}
    tasks = []
    for name in dict.fromkeys(name for row in rows for name in _parts(row.cells.get(TASKS))):
        task = kinds.get(name, TaskConfig(name, "spans"))
        labels = {_cell(row, "label") for row in rows if _cell(row, "task") == name and _cell(row, "score")}
        usual = {"", fold(task.background or ""), *map(fold, task.labels)}
        new = sorted(name if fold(each) == fold(name) else each for each in labels if fold(each) not in usual)
        tasks.append(replace(task, labels=(*task.labels, *dict.fromkeys(new))))
    return tasks


def read(records: Sequence[Record], source: str, request: Request) -> Reading:
    """Each sentence becomes a native record."""
    faults = Reading()
    rows = [replace(row, cells={k: unguarded(cell) for k, cell in row.cells.items()}) for row in faults.sound(records)]
    tasks = table_tasks(rows, source, request.fields)
    sentences: dict[tuple[str, ...], list[Record]] = {}
    for row in rows:
        key = _cell(row, "row"), _cell(row, TEXT_START), plain_spelling(_cell(row, "text"))
        sentences.setdefault(key, []).append(row)
    native = []
    for own in sentences.values():
        with faults.record(own[0].place):
            text, meta = own[0].cells.get("text"), {k: cell for k, cell in own[0].cells.items() if k not in _OWN}
            native.append(replace(own[0], cells={"text": text, **spans(cell_text(text), own, tasks), "meta": meta}))
    reading = by_column.read(native, source, request)
    reading.problems += faults.problems
    return reading


def spans(text: str, rows: Sequence[Record], tasks: Sequence[TaskConfig]) -> Spans:
    """What the rows of one sentence mark in it. Rows whose offsets still hold come first, and keep their places."""
    found: dict[str, dict[Range, dict[str, Any]]] = {task.name: {} for task in tasks}
    marking = [(row, _as_written(text, row)) for row in rows if _cell(row, "span")]
    for row, written in sorted(marking, key=lambda each: each[1] is None):
        try:
            task = _task(row, tasks)
            label, taken = _label(row, task), found[task.name]
            score = row.cells.get("score") if written else None
            for start, end in [written] if written else _retyped(text, row, taken):
                taken[start, end] = {"start": start, "end": end, "label": label, "score": score}
        except DataError as error:
            raise DataError(f"{_cell(row, 'span')!r:.80} in {row.place.rpartition(', ')[2]} {error}") from None
    return {
        task.name: [each for _, each in sorted(found[task.name].items()) if each["label"] != task.background]
        for task in tasks
    }


def _as_written(text: str, row: Record) -> Range | None:
    start, origin = (_cell(row, name).removesuffix(".0") for name in ("start", TEXT_START))
    if not (re.fullmatch(r"\d{1,12}", start) and re.fullmatch(r"\d{1,12}", origin)):
        return None
    words, first = _cell(row, "span"), int(start) - int(origin)
    span = first, first + len(words)
    is_whole = _cell(row, "end").removesuffix(".0") == str(int(start) + len(words)) or span in occurrences(text, words)
    return span if first >= 0 and text.startswith(words, first) and is_whole else None


def _retyped(text: str, row: Record, taken: Collection[Range]) -> Iterator[Range]:
    """Nothing is guessed: of two equal words in a sentence, often only one is meant."""
    if not text.strip():
        raise DataError("has no text. To add a row, copy another row of its sentence.")
    for part in _parts(row.cells.get("span")):
        if context := _IN_CONTEXT.fullmatch(part):
            stretches = occurrences(text, "".join(context.groups()))
            skipped = len("".join(context[1].split()))
            places = [
                (start, end)
                for first, last in stretches
                for start, end in occurrences(text, context[2])
                if first <= start and end <= last and len("".join(text[first:start].split())) == skipped
            ]
        else:
            every = occurrences(text, part)
            kept = _as_written(text, replace(row, cells=row.cells | {"span": part}))
            places = (
                [kept] if kept and kept not in taken else [each for each in every if each not in taken] or every[:1]
            )
        if not places:
            raise DataError("is not in its sentence. Write whole words, as the sentence does.")
        if len(places) > 1:
            raise DataError("is in its sentence more than once. Add a neighbouring word, as in: [in] the morning.")
        yield places[0]


def _task(row: Record, tasks: Sequence[TaskConfig]) -> TaskConfig:
    named: Mapping[str, TaskConfig] = {fold(task.name): task for task in tasks}
    marking = [task for task in tasks if task.marks_some_words]
    if not (name := fold(_cell(row, "task"))) and len(marking) == 1:
        return marking[0]
    if name not in named:
        raise DataError(f"needs one of the table's tasks in the column 'task'. {suggest(name, named)}")
    return named[name]


def _label(row: Record, task: TaskConfig) -> str:
    label = _cell(row, "label")
    own = [each for each in task.labels if each != task.background] or [task.name]
    if not label and len(own) > 1:
        raise DataError(f"needs a label, such as '{own[0]}'.")
    return next((each for each in (task.background, *own) if each and fold(each) == fold(label)), label or own[0])


def _cell(row: Record, column: str) -> str:
    return cell_text(row.cells.get(column)).strip()


def _parts(cell: Any) -> list[str]:
    return [part.strip() for part in cell_text(cell).split(";") if part.strip()]
