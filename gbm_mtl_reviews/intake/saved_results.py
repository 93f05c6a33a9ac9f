"""The results that predict saved, read back as reviews without a model."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from data_scripts.formats.checked import BOOKKEEPING, is_checked
from data_scripts.formats.saved_tables import is_saved_table, read_saved_table
from data_scripts.grids import Say, counted
from data_scripts.lines import Record
from data_scripts.problems import DataError
from data_scripts.tables import Table
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.results import Result, from_result
from modeling_gbm_mtl.model.task_config import SHAPE_OF_KIND, Shape, TaskConfig
from modeling_gbm_mtl.runtime.own_words import reads_feedback, skipped_ranges

from ..reviews import Review
from .options import ReadOptions
from .statements import STATEMENTS, StatementMaker

_OWN_KEYS = ("text", "text_pair", "meta", "fields", "unknown_language", *BOOKKEEPING)
_SPAN_KEYS = ("text", "start", "end", "label", "score", "topic")
_SPAN_TABLE = {"row", "task", "span", "start", "end", "label", "score"}


class SavedResults:
    """JSON Lines, Parquet, or a table with a row for each finding."""

    text_columns = ("text",)

    def __init__(self, tasks: Sequence[TaskConfig], options: ReadOptions, made_by: dict[str, Any] | None) -> None:
        self.made_by = made_by
        self.saved_tasks = () if options.results == "replace" else tasks
        self.tasks, self._make = tasks, StatementMaker(tasks)
        self._own_keys = {*_OWN_KEYS, *(task.name for task in tasks)}

    @classmethod
    def found_in(
        cls, table: Table, place: str, options: ReadOptions, tasks: Sequence[TaskConfig]
    ) -> "SavedResults | None":
        """`tasks` are those of a model that may have made them."""
        rows = [record.cells for record in table.head]
        if is_saved_table(rows[0]):
            return cls(read_saved_table(table.head, place, tasks)[0], options, None)
        if rows[0].keys() >= _SPAN_TABLE:
            raise DataError(
                f"{place}: this table has a row for each span, and lacks the whole texts. Give the original file, or "
                "results that were saved as .jsonl or .parquet."
            )
        if table.format not in ("jsonl", "parquet") or "text" not in rows[0] or options.given:
            return None
        is_scored = any(_is_scored(row, tasks) for row in rows)
        if options.predicts_labelled and options.results is None and not is_scored:
            return None
        made_by, said = _made_by(rows[0]), _tasks_in(rows)
        if made_by:
            said = _as_recorded(made_by, said)
        if _holds_results_of(rows, tasks) and (said or is_scored or options.results == "keep" or "meta" in rows[0]):
            known = {task.name for task in tasks}
            held = {task.name for task in tasks if any((task.of or task.name) in row for row in rows)}
            said = [task for task in tasks if task.name in held] + [task for task in said if task.name not in known]
        return cls(said, options, made_by) if said else None

    def reviews(self, table: Table, source: str, say: Say) -> Iterator[Review]:
        count = 0
        if is_saved_table(table.head[0].cells):
            tasks, saved = read_saved_table(table.records, source, self.tasks)
            self._make = StatementMaker(tasks)
            for each in saved:
                yield self._review(each.example, each.source_file or source, each.source_row, each.is_checked)
            count = len(saved)
        else:
            for count, record in enumerate(table.records, 1):
                found = self._example(record, is_parquet=table.format == "parquet")
                yield self._review(found, *_origin(record.cells, found, source, count), is_checked(record.cells))
        taken = "They are taken as they are" if self.saved_tasks else "Only their texts are taken"
        say(f"{source}: read the results of {counted(count, 'row')}. {taken}.")

    def _example(self, record: Record, *, is_parquet: bool) -> Example:
        """Every key that is no task is a column, like those under "meta"."""
        row = record.cells
        for key, kind in (("text", str), ("text_pair", str), ("meta", dict)):
            if not isinstance(row.get(key), kind | None):
                raise DataError(f"{record.place}, {key}: expected a {kind.__name__}, found {row[key]!r:.80}.")
        found = from_result(row, self.tasks if self.saved_tasks else (), record.place)
        cells = {key: cell for key, cell in row.items() if key not in self._own_keys}
        if is_parquet:  # There a column gets this prefix if its name is taken.
            cells = {k.removeprefix("meta.") if k[5:] in self._own_keys else k: cell for k, cell in cells.items()}
        found.meta = cells | found.meta
        return found

    def _review(self, found: Example, source: str, row: int, checked: bool) -> Review:
        is_feedback = reads_feedback(self.tasks) and found.text_pair is None
        skipped = skipped_ranges(found.text, found.fields) if is_feedback else ()
        review = Review(source, row, found.text, found.fields, found.meta, skipped, text_pair=found.text_pair)
        return self._make(replace(review, is_checked=checked), found) if self.saved_tasks else review


def _origin(result: Result, found: Example, source: str, number: int) -> tuple[str, int]:
    """Older results do not say. If they have other columns, they come from a table, whose first row is its header."""
    if type(result.get("source_row")) is int:
        return str(result.get("source_file") or source), result["source_row"]
    others = set(found.meta)
    if list(result)[:2] == ["file", "row"] and type(result["row"]) is int:  # A part of a folder.
        source, number, others = str(result["file"]), result["row"], others - {"file", "row"}
    return source, number + bool(others)


def _made_by(result: Result) -> dict[str, Any] | None:
    said = result.get("made_by")
    try:
        said = json.loads(said) if isinstance(said, str) else said
    except ValueError:
        return None
    return said if isinstance(said, dict) else None


def _as_recorded(made_by: Mapping[str, Any], seen: Sequence[TaskConfig]) -> list[TaskConfig]:
    """The recorded tasks, with the labels that the results show."""
    labels = {task.name: task.labels for task in seen}
    listed = made_by.get("tasks")
    recorded = [
        TaskConfig(
            str(each["name"]),
            each["kind"],
            labels=labels.get(each["name"], ()),
            **{key: each[key] for key in ("of", "to", "background") if key in each},
        )
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict) and "name" in each and str(each.get("kind")) in SHAPE_OF_KIND
    ]
    return recorded or list(seen)


def _is_scored(row: Result, tasks: Sequence[TaskConfig]) -> bool:
    """Whether a model made it. A predicted number has no score."""
    numbers = (row.get(task.name) for task in tasks if task.shape is Shape.NUMBER and "meta" in row)
    objects = (each for found in _objects_by_key([row], _OWN_KEYS).values() for each in found)
    has_score = any("score" in each and not each.keys().isdisjoint(("label", "polarity")) for each in objects)
    return has_score or bool(row.get("made_by")) or any(isinstance(cell, dict) for cell in numbers)


def _holds_results_of(rows: Sequence[Result], tasks: Sequence[TaskConfig]) -> bool:
    """Whether a row has every task, or the tuples, and not just plain columns that happen to have their names."""
    tuples = [task.name for task in tasks if task.shape is Shape.TUPLES]
    names = tuples or [task.name for task in tasks if not task.parents]
    return bool(tasks) and any(
        all(name in row for name in names) and any(isinstance(row.get(name), list | dict) for name in (*names, "meta"))
        for row in rows
    )


def _tasks_in(rows: Sequence[Result]) -> list[TaskConfig]:
    """The tasks whose results these are, told by their shape. Plain rows, or given spans alone, have none."""
    tasks: list[TaskConfig] = []
    is_predicted = False
    lists = {name for row in rows for name, said in row.items() if isinstance(said, list)}
    for name, objects in _objects_by_key(rows, _OWN_KEYS).items():
        keys, is_list = {key for each in objects for key in each}, name in lists
        if is_list and (name == "opinion_tuples" or ("polarity" in keys and "start" not in keys)):
            tasks.append(TaskConfig(name, "tuples", labels=_labels([each.get("polarity") for each in objects])))
            is_predicted = True
        elif is_list and name == STATEMENTS and (not objects or {"start", "end"} <= keys):
            tasks.append(TaskConfig(name, "spans", labels=_labels(objects)))
            is_predicted = True
        elif is_list and {"start", "end"} <= keys:
            tasks += [TaskConfig(name, "spans", labels=_labels(objects)), *_tasks_within(name, objects)]
            is_predicted |= "score" in keys or "polarity" in keys
        elif keys in ({"label", "score"}, {"value"}):
            kind = "value" if "value" in keys else "labels" if is_list else "label"
            tasks.append(TaskConfig(name, kind, labels=_labels(objects)))
            is_predicted |= "meta" in rows[0]  # An export may have such a rating too, but only predict writes `meta`.
        elif is_list and not objects and (name in ("aspect", "opinion") or "meta" in rows[0]):
            tasks += [TaskConfig(name, "spans")] * all(not row.get(name) for row in rows)
    # A result does not say whose spans a link leads to. They are those that nothing else describes.
    described = {STATEMENTS, *(task.of for task in tasks)}
    bare = [task.name for task in tasks if task.shape is Shape.SPANS and task.name not in described]
    tasks = [replace(task, to=bare[0]) if task.shape is Shape.LINKS and bare else task for task in tasks]
    return tasks if is_predicted else []


def _tasks_within(parent: str, spans: list[Mapping[str, Any]]) -> Iterator[TaskConfig]:
    for name in dict.fromkeys(key for span in spans for key in span if key not in _SPAN_KEYS):
        said = [span[name] for span in spans if span.get(name) is not None]
        if any(isinstance(each, list) for each in said):
            yield TaskConfig(name, "links", of=parent)
        elif labels := _labels(said):
            yield TaskConfig(name, "span_label", of=parent, labels=labels)


def _objects_by_key(rows: Sequence[Result], skipped: Sequence[str]) -> dict[str, list[Mapping[str, Any]]]:
    found: dict[str, list[Mapping[str, Any]]] = {}
    for key, said in ((key, said) for row in rows for key, said in row.items() if key not in skipped):
        listed = said if isinstance(said, list) else [said]
        found.setdefault(key, []).extend(each for each in listed if isinstance(each, Mapping))
    return found


def _labels(said: Sequence[Any]) -> tuple[str, ...]:
    labels = (each.get("label") if isinstance(each, Mapping) else each for each in said)
    return tuple(sorted({label for label in labels if isinstance(label, str)}))
