"""Examples to training rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from data_scripts.batches import Target, TrainingRow
from data_scripts.example import Example

from ..annotations import Range
from ..encoding import TextEncoder
from ..task import Task, is_labelled


def training_rows(examples: Iterable[Example], tasks: Mapping[str, Task], encode: TextEncoder) -> Iterator[TrainingRow]:
    """A row for each window that holds a label."""
    for example in examples:
        labelled = [task for task in tasks.values() if task.name in example.marks]
        encoded = encode(example, [task.view for task in labelled], keep_whole=_unbreakable(example, labelled))
        # A one-sentence text reads the same to word tasks and text tasks, and then one row serves both.
        rows: dict[tuple[int, tuple[int, ...], tuple[int, ...]], dict[str, Target]] = defaultdict(dict)
        for task in labelled:
            windows = encoded.windows[task.view]
            for index, (window, values) in enumerate(zip(windows, task.targets(example, encoded), strict=True)):
                if count := int(is_labelled(values).sum()):
                    target = Target(values, count, per_piece=task.view == "words")
                    rows[index, window.input_ids, window.token_type_ids][task.name] = target
        for (_, input_ids, token_type_ids), targets in rows.items():
            yield TrainingRow(input_ids, token_type_ids, targets)


def _unbreakable(example: Example, tasks: Iterable[Task]) -> list[Range]:
    return [mark.span for task in tasks for mark in example.marks[task.name] if mark.span]
