"""The aspects, opinions, polarities and links that whole opinions imply."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from modeling_gbm_mtl.model.annotations import Example, Mark
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

DERIVED_SHAPES = {
    "aspect": Shape.SPANS,
    "opinion": Shape.SPANS,
    "polarity": Shape.SPAN_LABEL,
    "linked_opinions": Shape.LINKS,
}


def derive(examples: Iterable[Example], tuples_task: str, tasks: Mapping[str, TaskConfig]) -> None:
    """Give each example the tasks that it does not label itself. `tasks` are keyed as `DERIVED_SHAPES` is."""
    labelled = [example for example in examples if tuples_task in example.marks]
    every = [mark for example in labelled for mark in example.marks[tuples_task]]
    # A source that never states a part does not show that its texts have none.
    unstated: set[str] = set()
    if every and not any(mark.span for mark in every):
        unstated |= {"aspect", "polarity", "linked_opinions"}
    if every and not any(mark.target for mark in every):
        unstated |= {"opinion", "linked_opinions"}
    for example in labelled:
        for part, marks in _parts(example.marks[tuples_task]).items():
            task = tasks.get(part)
            if task is None or part in unstated or task.name in example.marks:
                continue
            starts, ends = ({mark.span for mark in example.marks.get(name or "", ())} for name in (task.of, task.to))
            example.marks[task.name] = [
                mark for mark in marks if (not task.of or mark.span in starts) and (not task.to or mark.target in ends)
            ]
            if not task.of and tuples_task in example.annotated:
                example.annotated[task.name] = list(example.annotated[tuples_task])


def tasks_with_labels_of(name: str, tasks: Sequence[TaskConfig]) -> list[str]:
    """The links that `derive` gives the labels of that task."""
    described = next((task.of for task in tasks if task.name == name), None)
    return [task.name for task in tasks if task.shape is Shape.LINKS and task.of == described]


def _parts(tuples: Sequence[Mark]) -> dict[str, list[Mark]]:
    stated = [mark for mark in tuples if mark.span]
    polarities = list(dict.fromkeys(Mark(mark.label, mark.span) for mark in stated))
    counts = Counter(mark.span for mark in polarities)
    return {
        "aspect": [Mark(None, span) for span in counts],
        "opinion": [Mark(None, mark.target) for mark in tuples if mark.target],
        "polarity": [mark for mark in polarities if counts[mark.span] == 1],
        # A link keeps its own polarity only where its aspect has several, and so none that could stand for it.
        "linked_opinions": [
            Mark(mark.label if counts[mark.span] > 1 else None, mark.span, mark.target)
            for mark in stated
            if mark.target
        ],
    }
