"""The results that predict saved, read back without a model."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from pyarrow import ArrowException
from pyarrow.parquet import ParquetFile

from data_scripts.lines import json_records, json_value
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.results import Result, from_result
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

logger = logging.getLogger(__name__)

_HEAD = 500  # The rows that tell what a file holds.
_OWN_KEYS = ("text", "text_pair", "meta")
_SPAN_KEYS = ("text", "start", "end", "label", "score")


@dataclass(frozen=True)
class SavedResults:
    files: list[Path]
    encoding: str
    is_parquet: bool

    @classmethod
    def at(cls, path: Path, *, format: str | None = None, encoding: str = "utf-8") -> "SavedResults | None":
        """For JSON Lines, Parquet, or a folder of Parquet files. Whether they hold results is for `tasks` to say."""
        if path.is_dir():
            files = sorted(file for file in path.rglob("*.parquet") if file.name[0] not in "._")
            if (path / "_manifest.json").exists() and not (path / "_SUCCESS").exists():
                logger.warning("The run that wrote %s is unfinished or met bad files, so reviews are missing.", path)
            return cls(files, encoding, is_parquet=True) if files else None
        kind = format or Path(path.name.lower().removesuffix(".gz")).suffix[1:]
        is_readable = path.is_file() and kind in ("jsonl", "ndjson", "json", "parquet")
        return cls([path], encoding, is_parquet=kind == "parquet") if is_readable else None

    def head(self) -> list[Result]:
        """The first rows, as far as they can be read. A fault is reported when the file is read in full."""
        rows = []
        try:
            for _, row in islice(self._rows(), _HEAD):
                rows.append(row)
        except DataError:
            pass
        return rows

    def examples(self, tasks: Sequence[TaskConfig], all_tasks: Sequence[TaskConfig]) -> Iterator[tuple[int, Example]]:
        """With the marks of `tasks`. Every key that is no task is a column, like those under "meta"."""
        own = {*_OWN_KEYS, *(task.name for task in all_tasks)}
        for number, (place, row) in enumerate(self._rows(), 1):
            for key, kind in (("text", str), ("text_pair", str), ("meta", dict)):
                if not isinstance(row.get(key), kind | None):
                    raise DataError(f"{place}, {key}: expected a {kind.__name__}, found {row[key]!r:.80}.")
            example = from_result(row, tasks, place)
            example.meta = {key: cell for key, cell in row.items() if key not in own} | example.meta
            if self.is_parquet:
                example.meta = json_value(example.meta)
            yield number, example

    def _rows(self) -> Iterator[tuple[str, Result]]:
        for file in self.files:
            if self.is_parquet:
                yield from _parquet_rows(file)
                continue
            for record in json_records(file, self.encoding):
                if record.fault:
                    raise DataError(f"{record.place}: {record.fault}")
                yield record.place, record.cells


def _parquet_rows(file: Path) -> Iterator[tuple[str, Result]]:
    try:
        with ParquetFile(file) as table:
            rows = (row for batch in table.iter_batches(512, use_threads=False) for row in batch.to_pylist())
            yield from ((f"{file}, row {number}", row) for number, row in enumerate(rows, 1))
    except ArrowException as error:
        raise DataError(f"{file}: cannot be read as Parquet ({error}). Write it again.") from error


def holds_results_of(rows: Sequence[Result], tasks: Sequence[TaskConfig]) -> bool:
    """Whether a row has every task, or the tuples, and not just plain columns that happen to have their names."""
    tuples = [task.name for task in tasks if task.shape is Shape.TUPLES]
    names = tuples or [task.name for task in tasks if not task.parents]
    return any(
        all(name in row for name in ("text", *names))
        and any(isinstance(row.get(name), list | dict) for name in (*names, "meta"))
        for row in rows
    )


def tasks_in(rows: Sequence[Result]) -> list[TaskConfig]:
    """The tasks whose results these are, told by their shape. Plain rows, or given spans alone, have none."""
    tasks: list[TaskConfig] = []
    is_predicted = False
    for name, objects in _objects_by_key(rows, _OWN_KEYS).items():
        keys = {key for each in objects for key in each}
        is_list = any(isinstance(row.get(name), list) for row in rows)
        if is_list and (name == "opinion_tuples" or ("polarity" in keys and "start" not in keys)):
            tasks.append(TaskConfig(name, "tuples", labels=_labels([each.get("polarity") for each in objects])))
            is_predicted = True
        elif is_list and {"start", "end"} <= keys:
            tasks += [TaskConfig(name, "spans", labels=_labels(objects)), *_tasks_within(name, objects)]
            is_predicted |= "score" in keys or "polarity" in keys
        elif keys in ({"label", "score"}, {"value"}):
            kind = "value" if "value" in keys else "labels" if is_list else "label"
            tasks.append(TaskConfig(name, kind, labels=_labels(objects)))
            is_predicted |= "meta" in rows[0]  # An export may have such a rating too, but only predict writes `meta`.
    # A result does not say whose spans a link leads to. They are those that nothing else describes.
    bare = [task.name for task in tasks if task.shape is Shape.SPANS and all(task.name != t.of for t in tasks)]
    tasks = [replace(task, to=bare[0]) if task.shape is Shape.LINKS and bare else task for task in tasks]
    return tasks if is_predicted and all("text" in row for row in rows[:1]) else []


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
