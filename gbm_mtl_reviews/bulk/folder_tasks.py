"""The work on a folder that is shared out: cutting a file into parts, and predicting a part.

Each task writes whole files under names that its input decides, so it can be killed or repeated at any time.
"""

import gzip
import hashlib
import json
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import parquet

from data_scripts.problems import DataError
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.saved_config import SavedConfig
from modeling_gbm_mtl.runtime.analyser import load
from modeling_gbm_mtl.runtime.predictors import model_digest

from ..intake.inputs import Input, Item
from .binary_files import ParquetLayout, column_types
from .storage import Folder

WORK = "_work"  # Readers of Parquet folders skip names that start with an underscore.
PART_NAME = re.compile(r"part-.*-[0-9a-f]{16}-\d+\.parquet")
# A part holds about this share of its file, so that a small file is shared too and a large one is not shredded.
_PARTS_OF_FILE = 64
_LEAST_PART_BYTES, _MOST_PART_BYTES = 100_000, 8_000_000
_MOST_ATTEMPTS = 4  # Ray would repeat for ever a part that kills its worker.

ColumnTypes = dict[str, list[str]]


@dataclass(frozen=True)
class Plan:
    source: Folder
    output: Folder
    model: str
    config: SavedConfig
    digest: str
    reading: dict[str, Any] = field(default_factory=dict)  # The keywords of `Input`.
    topics: dict[str, list[str]] | None = None
    options: dict[str, Any] = field(default_factory=dict)  # The predictor's.
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def work(self) -> Folder:
        return self.output / WORK

    def layout(self, columns: ColumnTypes) -> ParquetLayout:
        first = [pyarrow.field("file", pyarrow.string()), pyarrow.field("row", pyarrow.int64())]
        types = {column: set(names) for column, names in columns.items()}
        return ParquetLayout(self.config.task_configs, types, topics=self.topics is not None, first=first)


@dataclass
class InputFile:
    """What the manifest records of one file."""

    name: str
    folder: str
    stamp: list[int | None]  # Its size and its time.
    digest: str = ""
    rows: int = 0
    parts: list[str] = field(default_factory=list)
    columns: ColumnTypes = field(default_factory=dict)


@dataclass(frozen=True)
class Cut:
    file: InputFile
    notes: list[str]
    error: str | None = None


@dataclass(frozen=True)
class Outcome:
    part: str
    rows: int = 0
    error: str | None = None


def waiting_name(part: str) -> str:
    return f"{part.removesuffix('.parquet')}.json.gz"


def cut_file(plan: Plan, file: InputFile) -> Cut:
    """Read a file as plain predict does, into parts that wait in the work folder."""
    place = read_from = str(plan.source / file.name)
    notes: list[str] = []
    try:
        with plan.source.local_file(file.name) as path:
            read_from = str(path)
            source = Input(path, say=lambda note: notes.append(note.replace(read_from, place)), **plan.reading)
            return Cut(_cut(plan, file, source, path), notes)
    except (UsageError, DataError, OSError) as error:
        message = str(error).replace(read_from, place)
        return Cut(file, [], message if place in message else f"{place}: {message}")


def _cut(plan: Plan, file: InputFile, source: Input, path: Path) -> InputFile:
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, lambda: hashlib.sha256(ascii(file.name).encode())).hexdigest()[:16]
    cut = InputFile(file.name, file.folder, file.stamp, digest)
    readable_name = re.sub(r"[^A-Za-z0-9]+", "_", file.name)[-60:]
    size = min(max(path.stat().st_size // _PARTS_OF_FILE, _LEAST_PART_BYTES), _MOST_PART_BYTES)
    for items, lines in _in_parts(source.items(plan.config), size):
        part = f"part-{readable_name}-{digest}-{len(cut.parts):05d}.parquet"
        content = "\n".join([json.dumps(file.name), *lines]).encode()
        plan.work.write(waiting_name(part), gzip.compress(content, compresslevel=1), drafts=plan.work)
        cut.parts.append(part)
        cut.rows += len(items)
        cut.columns = merged(cut.columns, column_types(item.meta for item in items))
    return cut


def _in_parts(items: Iterable[Item], size: int) -> Iterator[tuple[list[Item], list[str]]]:
    part: list[Item] = []
    lines, filled = [], 0
    for item in items:
        query = item.query
        pair = {} if query.text_pair is None else {"text_pair": query.text_pair}
        given = {task: [mark.span for mark in marks] for task, marks in query.marks.items()}
        part.append(item)
        lines.append(json.dumps([item.number, {"text": query.text, **pair, **given}, item.meta]))
        filled += len(lines[-1])
        if filled >= size:
            yield part, lines
            part, lines, filled = [], [], 0
    if part:
        yield part, lines


def merged(*all_columns: Any) -> ColumnTypes:
    types: dict[str, set[str]] = {}
    for columns in all_columns:
        for column, names in columns.items():
            types.setdefault(column, set()).update(names)
    return {column: sorted(names) for column, names in types.items()}


class PartPredictor:
    """Loads the model once, and then writes the Parquet file of each part that it is given."""

    def __init__(self, plan: Plan, columns: ColumnTypes, **runtime: Any) -> None:
        if model_digest(plan.model) != plan.digest:
            raise UsageError(f"{plan.model} is another model on this worker than where the run started.")
        self._plan, self._layout = plan, plan.layout(columns)
        self._analyser = load(plan.model, topics=plan.topics, **runtime)

    def __call__(self, part: str) -> Outcome:
        name, *rows = map(json.loads, gzip.decompress(self._plan.work.read(waiting_name(part))).splitlines())
        try:
            self._count_attempt(part)
            results = self._analyser([fields for _, fields, _ in rows], **self._plan.options)
            table = self._layout.table(
                [
                    each | {"file": name, "row": row, "meta": meta}
                    for each, (row, _, meta) in zip(results, rows, strict=True)
                ]
            )
        except Exception as error:  # The other files are not to wait for this one.
            place = f"{self._plan.source / name}, rows {rows[0][0]:,} to {rows[-1][0]:,}"
            return Outcome(part, error=f"{place}: {type(error).__name__}: {error}")
        _write_part(self._plan, part, table)
        return Outcome(part, len(rows))

    def _count_attempt(self, part: str) -> None:
        work = self._plan.work
        markers = (f"{waiting_name(part)}.{self._plan.run_id}.{attempt}" for attempt in range(_MOST_ATTEMPTS))
        unused = next((marker for marker in markers if not work.info(marker).is_file), None)
        if unused is None:
            raise RuntimeError(f"{_MOST_ATTEMPTS} workers died on these rows, perhaps for lack of memory.")
        work.write(unused, b"", drafts=work)


def widen_part(plan: Plan, columns: ColumnTypes, part: str) -> None:
    """Give an earlier part the columns and types that later files have brought, so that the folder is one table."""
    schema = plan.layout(columns).schema
    table = parquet.ParquetFile(pyarrow.BufferReader(plan.output.read(part))).read()
    if table.schema != schema:
        cells = [
            table[each.name].cast(each.type, safe=False)
            if each.name in table.schema.names
            else pyarrow.nulls(len(table), each.type)
            for each in schema
        ]
        _write_part(plan, part, pyarrow.table(cells, schema=schema))


def _write_part(plan: Plan, part: str, table: pyarrow.Table) -> None:
    written = pyarrow.BufferOutputStream()
    parquet.write_table(table, written)
    plan.output.write(part, written.getvalue(), drafts=plan.work)
