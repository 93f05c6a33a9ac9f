"""What a person checked in a project, as records in the native training format."""

import json
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from data_scripts.formats.derivation import DERIVED_SHAPES
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.results import to_result
from modeling_gbm_mtl.model.task_config import Shape

from .project import Project


def checked_records(path: Path, only: Container[int] | None = None) -> list[dict[str, str | None]]:
    """Each cell but the texts is written as JSON, so that the records fit any table. None is not annotated."""
    with Project(path) as project:
        tasks, examples = project.saved_tasks, project.checked_examples(only)
    if not examples:
        raise UsageError(
            f"{path} holds a model's predictions, and no person has checked any. Check some with `gbm-mtl app`, or in "
            f"a spreadsheet: gbm-mtl predict {path} --results keep --output F.xlsx"
        )
    records = []
    for example in examples:
        # A person corrects whole opinions, so their parts are derived anew.
        has_opinions = any(task.shape is Shape.TUPLES and task.name in example.marks for task in tasks)
        own = [task for task in tasks if not (has_opinions and task.name in DERIVED_SHAPES)]
        own = [task for task in own if task.of is None or task.of in {each.name for each in own} & {*example.marks}]
        marks = {task: [replace(mark, topic=None) for mark in each] for task, each in example.marks.items()}
        result = to_result(replace(example, marks=marks, unknown_language=None), own)
        result |= {"fields": [field._asdict() for field in example.fields], "meta": example.meta}
        records.append(
            {key: cell if key in ("text", "text_pair") else json.dumps(cell) for key, cell in result.items()}
        )
    keys = dict.fromkeys(key for record in records for key in record)
    return [keys | record for record in records]
