"""Examples to training rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from ..annotations import Example, Range
from ..encoding import TextEncoder
from ..task import Decoding, Task
from .batches import Target, TrainingRow


@dataclass(frozen=True)
class Lesson:
    """An example and, in distillation, what the teacher made of it and its share in each target."""

    example: Example
    taught: Mapping[str, Decoding] = field(default_factory=dict)
    teacher_share: float = 0.0


def training_rows(lessons: Iterable[Lesson], tasks: Mapping[str, Task], encode: TextEncoder) -> Iterator[TrainingRow]:
    """A row for each window that holds a label."""
    for lesson in lessons:
        example = lesson.example
        labelled = [task for task in tasks.values() if task.name in example.marks]
        encoded = encode(example, [task.view for task in labelled], keep_whole=_unbreakable(example, labelled))
        # A one-sentence text reads the same to word tasks and text tasks, and then one row serves both.
        rows: dict[tuple[int, tuple[int, ...], tuple[int, ...]], dict[str, Target]] = defaultdict(dict)
        for task in labelled:
            windows, targets = encoded.windows[task.view], task.targets(example, encoded)
            if task.name in lesson.taught and windows:
                if not lesson.taught[task.name].logits:  # The teacher's tokenizer made nothing of this text.
                    continue
                taught = task.taught_targets(example, encoded, lesson.taught[task.name])
                targets = [task.softened(*pair, lesson.teacher_share) for pair in zip(targets, taught, strict=True)]
            for index, (window, values) in enumerate(zip(windows, targets, strict=True)):
                if count := int(task.label_count(values)):
                    target = Target(values, count, task.piece_dimensions)
                    rows[index, window.input_ids, window.token_type_ids][task.name] = target
        for (_, input_ids, token_type_ids), by_task in rows.items():
            yield TrainingRow(input_ids, token_type_ids, by_task)


def _unbreakable(example: Example, tasks: Iterable[Task]) -> list[Range]:
    return [mark.span for task in tasks for mark in example.marks[task.name] if mark.span]
