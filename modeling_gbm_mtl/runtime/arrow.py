"""The shape of a result, for Parquet."""

from collections.abc import Sequence

import pyarrow

from ..model.results import Schema, json_schema
from ..model.task_config import TaskConfig

_SCALARS = {"string": pyarrow.string(), "integer": pyarrow.int64(), "number": pyarrow.float64()}


def arrow_schema(tasks: Sequence[TaskConfig]) -> pyarrow.Schema:
    return pyarrow.schema(_arrow_type(json_schema(tasks)))


def _arrow_type(schema: Schema) -> pyarrow.DataType:
    if "properties" in schema:
        return pyarrow.struct([(name, _arrow_type(each)) for name, each in schema["properties"].items()])
    return pyarrow.list_(_arrow_type(schema["items"])) if "items" in schema else _SCALARS[schema["type"]]
