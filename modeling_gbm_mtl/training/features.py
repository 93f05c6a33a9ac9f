"""Examples to training rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ..model.annotations import Example, Range
from ..model.encoding import TextEncoder
from ..model.task import Decoding, Task
from .batches import Target, TrainingRow


@dataclass(kw_only=True)
class TaughtExample(Example):
    """An example with what a teacher made of it, by task, and the teacher's share in each target."""

    taught: Mapping[str, Decoding]
    teacher_share: float


def training_rows(examples: Iterable[Example], tasks: Mapping[str, Task], encode: TextEncoder) -> Iterator[TrainingRow]:
    """A row for each window that holds a label."""
    for example in examples:
        labelled = [task for task in tasks.values() if task.name in example.marks]
        encoded = encode(example, [task.view for task in labelled], keep_whole=_unbreakable(example, labelled))
        # A one-sentence text reads the same to word tasks and text tasks, and then one row serves both.
        rows: dict[tuple[int, tuple[int, ...], tuple[int, ...]], dict[str, Target]] = defaultdict(dict)
        for task in labelled:
            windows, targets = encoded.windows[task.view], task.targets(example, encoded)
            if isinstance(example, TaughtExample) and task.name in example.taught and windows:
                if not example.taught[task.name].logits:  # The teacher's tokenizer made nothing of this text.
                    continue
                taught = task.taught_targets(example, encoded, example.taught[task.name])
                targets = [task.softened(*pair, example.teacher_share) for pair in zip(targets, taught, strict=True)]
            for index, (window, values) in enumerate(zip(windows, targets, strict=True)):
                if count := int(task.label_count(values)):
                    target = Target(values, count, task.piece_dimensions)
                    rows[index, window.input_ids, window.token_type_ids][task.name] = target
        for (_, input_ids, token_type_ids), by_task in rows.items():
            yield TrainingRow(input_ids, token_type_ids, by_task)


def _unbreakable(example: Example, tasks: Iterable[Task]) -> list[Range]:
    return [mark.span for task in tasks for mark in example.marks[task.name] if mark.span]
