"""Results as Parquet."""

import json
from collections.abc import Iterable, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow.parquet import ParquetWriter

from data_scripts.formats.checked import CHECKED, FINGERPRINT
from modeling_gbm_mtl.model.results import Result
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.arrow import arrow_schema
from modeling_gbm_mtl.runtime.finding_tables import apart_from
from modeling_gbm_mtl.runtime.topics.assignment import takes_topics

from .survey import ColumnTypes

_ROW_GROUP_BYTES = 4_000_000
_ARROW_TYPES = {
    frozenset(["bool"]): pyarrow.bool_(),
    frozenset(["int"]): pyarrow.int64(),
    frozenset(["float"]): pyarrow.float64(),
    frozenset(["int", "float"]): pyarrow.float64(),
}
_TOPIC = pyarrow.field("topic", pyarrow.struct([("label", pyarrow.string()), ("score", pyarrow.float64())]))
_BOOKKEEPING = [
    ("source_file", pyarrow.string()),
    ("source_row", pyarrow.int64()),
    ("made_by", pyarrow.string()),
    (CHECKED, pyarrow.bool_()),
    (FINGERPRINT, pyarrow.string()),
]


class ParquetLayout:
    """A column for each task, and one for each key of `meta`, which holds strings unless its cells share a type."""

    def __init__(
        self,
        tasks: Sequence[TaskConfig],
        types: ColumnTypes,
        *,
        topics: bool = False,
        first: Sequence[pyarrow.Field] = (),
    ) -> None:
        """`first` are further keys of each result, whose columns lead the table."""
        schema = pyarrow.schema([*first, *arrow_schema(tasks), *_BOOKKEEPING])
        for task in filter(takes_topics, tasks):
            # Read back, a null topic would say that no topic fits.
            unused = ["category"] * (not task.categories) + ["topic"]
            parts = [part for part in schema.field(task.name).type.value_type if part.name not in unused]
            listed = pyarrow.list_(pyarrow.struct(parts + [_TOPIC] * topics))
            schema = schema.set(schema.get_field_index(task.name), pyarrow.field(task.name, listed))
        self._fields = {
            column: pyarrow.field(name, _ARROW_TYPES.get(frozenset(types[column]), pyarrow.string()))
            for column, name in zip(types, apart_from(schema.names, types), strict=True)
        }
        self.schema = pyarrow.schema([*schema, *self._fields.values()])

    def table(self, results: Iterable[Result]) -> pyarrow.Table:
        rows = [
            result | {"made_by": json.dumps(result["made_by"])} | dict(starmap(self._cell, result["meta"].items()))
            for result in results
        ]
        return pyarrow.Table.from_pylist(rows, self.schema)

    def write(self, chunks: Iterable[Iterable[Result]], path: Path) -> None:
        with path.open("wb") as file, ParquetWriter(file, self.schema) as writer:
            tables: list[pyarrow.Table] = []
            for chunk in chunks:
                tables.append(self.table(chunk))
                if sum(table.nbytes for table in tables) >= _ROW_GROUP_BYTES:
                    writer.write_table(pyarrow.concat_tables(tables))
                    tables.clear()
            if tables:
                writer.write_table(pyarrow.concat_tables(tables))

    def _cell(self, column: str, cell: Any) -> tuple[str, Any]:
        field = self._fields[column]
        if cell is not None and field.type == pyarrow.float64():
            cell = float(cell)
        elif not isinstance(cell, str | None) and field.type == pyarrow.string():
            cell = json.dumps(cell, ensure_ascii=False)
        return field.name, cell
