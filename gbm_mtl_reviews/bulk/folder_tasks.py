"""The work on a folder that is shared out: cutting a file into parts, and predicting a part.

Each task writes whole files under names that its input decides, so it can be killed or repeated at any time.
"""

import gzip
import hashlib
import heapq
import json
import re
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import parquet

from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Field
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.languages import languages_in
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder

from ..intake import Reader, ReadOptions
from ..problems import Phrasing
from ..reviews import Review
from ..store import Origin
from ..store.columns import dumped_marks, identity, is_telling, loaded_marks
from ..store.embeddings import EMBEDDINGS, embeddings_file
from .finder import Finder, ModelOptions
from .parquet import ParquetLayout
from .results import saved_result
from .storage import Folder
from .survey import Survey, changed, stamp

WORK = "_work"  # Readers of Parquet folders skip names that start with an underscore.
PART_NAME = re.compile(r"part-.*-[0-9a-f]{16}-\d+\.parquet")
# A part holds about this share of its file, so that a small file is shared too and a large one is not shredded.
_PARTS_OF_FILE = 64
_LEAST_PART_BYTES, _MOST_PART_BYTES = 100_000, 8_000_000
_MOST_ATTEMPTS = 4  # Ray would repeat for ever a part that kills its worker.
_SAMPLED_ROWS = 20
_ROWS_FOR_LANGUAGES = 50  # Of each part.

ColumnTypes = dict[str, list[str]]


@dataclass(frozen=True)
class Plan:
    source: Folder
    output: Folder
    model: ModelOptions
    origin: Origin
    all_tasks: Sequence[TaskConfig]
    reading: ReadOptions
    embeds: bool  # Whether the workers also embed the statements, for a report.
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def work(self) -> Folder:
        return self.output / WORK

    @property
    def embeddings(self) -> Folder:
        return self.output / EMBEDDINGS

    def layout(self, columns: ColumnTypes) -> ParquetLayout:
        first = [pyarrow.field("file", pyarrow.string()), pyarrow.field("row", pyarrow.int64())]
        types = {column: set(names) for column, names in columns.items()}
        return ParquetLayout(self.origin.tasks, types, topics=self.origin.topics is not None, first=first)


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
    content: str = ""  # Like `digest`, but the same under any name.
    sample: list[str] = field(default_factory=list)  # Hashes of some of its rows, by which it is known after an edit.
    languages: dict[str, int] = field(default_factory=dict)  # About how many rows have each, if they are embedded.


@dataclass(frozen=True)
class Cut:
    file: InputFile
    notes: list[str]
    error: str | None = None
    met: frozenset[str] = frozenset()  # Those of the rows sought that it holds.

    def succeeds(self, gone: InputFile) -> bool:
        """Whether this is that file under a new name, perhaps edited or with more rows."""
        is_same = gone.content == self.file.content if gone.content else gone.stamp == self.file.stamp
        return is_same or len(self.met.intersection(gone.sample)) > 0.75 * len(gone.sample)


@dataclass(frozen=True)
class Outcome:
    part: str
    rows: int = 0
    error: str | None = None
    unembedded: str | None = None  # Why its statements are left for the report to embed.


def waiting_name(part: str) -> str:
    return f"{part.removesuffix('.parquet')}.reviews.gz"


def embeddings_name(part: str) -> str:
    return f"{part.removesuffix('.parquet')}.npy"


def cut_file(plan: Plan, sought: Collection[str], file: InputFile) -> Cut:
    """Read a file as plain predict does, into parts that wait in the work folder."""
    place = read_from = str(plan.source / file.name)
    notes: list[str] = []
    try:
        with plan.source.local_file(file.name) as path:
            read_from, before = str(path), stamp(path)
            reader = Reader(path, replace(plan.reading, predicts_labelled=True), tasks=plan.all_tasks, say=notes.append)
            if reader.saved_tasks:
                raise UsageError("it holds results already. To predict its texts again, give --results replace.")
            cut, met = _cut(plan, file, reader, path, sought)
            if stamp(path) != before:
                raise changed(place)
            return Cut(cut, [note.replace(read_from, place) for note in notes], met=met)
    except (UsageError, DataError, OSError) as error:
        message = str(error).replace(read_from, place)
        return Cut(file, [], message if place in message else f"{place}: {message}")


def _cut(
    plan: Plan, file: InputFile, reader: Reader, path: Path, sought: Collection[str]
) -> tuple[InputFile, frozenset[str]]:
    def digest(salt: str) -> str:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: hashlib.sha256(salt.encode())).hexdigest()[:16]

    cut, met = InputFile(file.name, file.folder, file.stamp, digest(ascii(file.name)), content=digest("")), set()
    readable_name = re.sub(r"[^A-Za-z0-9]+", "_", file.name)[-60:]
    size = min(max(path.stat().st_size // _PARTS_OF_FILE, _LEAST_PART_BYTES), _MOST_PART_BYTES)
    for reviews, lines in _in_parts(reader, size):
        part = f"part-{readable_name}-{cut.digest}-{len(cut.parts):05d}.parquet"
        content = "\n".join([json.dumps([file.name, cut.rows + 1]), *lines]).encode()
        plan.work.write(waiting_name(part), gzip.compress(content, compresslevel=1), drafts=plan.work)
        cut.parts.append(part)
        cut.rows += len(reviews)
        cut.columns = merged(cut.columns, Survey.of(reviews).types)
        rows = {identity(review).hex()[:16] for review in reviews if is_telling(review)}
        cut.sample = heapq.nsmallest(_SAMPLED_ROWS, rows.union(cut.sample))
        met |= rows.intersection(sought)
        if plan.embeds:
            step = max(1, len(reviews) // _ROWS_FOR_LANGUAGES)
            for language, count in languages_in(review.text for review in reviews[::step]).items():
                cut.languages[language] = cut.languages.get(language, 0) + count * step
    return cut, frozenset(met)


def _in_parts(reviews: Iterable[Review], size: int) -> Iterator[tuple[list[Review], list[str]]]:
    part: list[Review] = []
    lines, filled = [], 0
    for each in reviews:
        part.append(each)
        read = [each.source, each.row, each.text, each.fields, each.cells, each.skipped]
        lines.append(json.dumps([*read, dumped_marks(each.marks), each.text_pair]))
        filled += len(lines[-1])
        if filled >= size:
            yield part, lines
            part, lines, filled = [], [], 0
    if part:
        yield part, lines


def _review(line: list[Any]) -> Review:
    source, row, text, fields, cells, skipped, given, pair = line
    fields, skipped = [Field(*each) for each in fields], [(start, end) for start, end in skipped]
    return Review(source, row, text, fields, cells, skipped, marks=loaded_marks(given), text_pair=pair)


def merged(*all_columns: Any) -> ColumnTypes:
    types: dict[str, set[str]] = {}
    for columns in all_columns:
        for column, names in columns.items():
            types.setdefault(column, set()).update(names)
    return {column: sorted(names) for column, names in types.items()}


class PartPredictor:
    """Loads the model once, and then writes the Parquet file of each part that it is given."""

    def __init__(
        self, plan: Plan, columns: ColumnTypes, *, is_multilingual: bool, has_gpu: bool = False, **runtime: Any
    ) -> None:
        """`is_multilingual` says which sentence encoder a report on the whole folder will take."""
        self._plan, self._layout, self._is_multilingual = plan, plan.layout(columns), is_multilingual
        self._embeds = plan.embeds and not has_gpu  # The sentence encoder runs on the CPU, and a GPU would wait for it.
        self._unembedded: str | None = None
        self._finder = Finder(replace(plan.model, **runtime))
        if self._finder.origin != plan.origin:
            raise UsageError(f"{plan.model.model} is another model on this worker than where the run started.")
        self._finder.load()

    def __call__(self, part: str) -> Outcome:
        (name, first), *rows = map(json.loads, gzip.decompress(self._plan.work.read(waiting_name(part))).splitlines())
        try:
            self._count_attempt(part)
            found = list(self._finder(map(_review, rows)))
            table = self._layout.table(
                saved_result(review, self._plan.origin) | {"file": name, "row": row}
                for row, review in enumerate(found, first)
            )
        except Exception as error:  # The other files are not to wait for this one.
            place = f"{self._plan.source / name}, rows {first:,} to {first + len(rows) - 1:,}"
            return Outcome(part, error=f"{place}: {type(error).__name__}: {error}")
        if self._embeds and not self._unembedded:
            self._embed(part, found)
        _write_part(self._plan, part, table)
        return Outcome(part, len(rows), unembedded=self._unembedded)

    def _embed(self, part: str, reviews: Sequence[Review]) -> None:
        """It hides the names that this part shows, which are mostly those that the whole folder will."""
        try:
            encode = PhraseEncoder(multilingual=self._is_multilingual)
            content = embeddings_file(encode, chain.from_iterable(Phrasing(reviews, {}).phrases()))
        except Exception as error:  # The findings need no sentence encoder, and are not to be lost with it.
            self._unembedded = str(error) or type(error).__name__
            return
        folder = self._plan.embeddings
        folder.system.create_dir(folder.root)
        folder.write(embeddings_name(part), content, drafts=self._plan.work)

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
