"""What was read, in lines for a person to check."""

from collections.abc import Iterator, Sequence

from data_scripts.labels import count_categories, count_labels

from ..evaluation.metrics import scorer_of
from ..model.annotations import Example, Mark
from ..model.task_config import Shape, TaskConfig
from .contents import Corpus

_EXAMPLES_SHOWN = 3
_LABELS_SHOWN = 40
_CHARACTERS_SHOWN = 300


def overview(corpus: Corpus) -> Iterator[str]:
    for source in corpus.sources:
        for split, examples in source.splits.items():
            words = sum(len(example.words or ()) for example in examples)
            name = (
                f"{source.name}, {split} ({source.origins[split]})" if len(source.splits) > 1 else source.origins[split]
            )
            yield f"{name}: {len(examples)} examples" + (f", {words} words" if words else "")
            yield from filter(None, (_counts(task, examples) for task in corpus.tasks))
        for example in [example for example in source.examples() if any(example.marks.values())][:_EXAMPLES_SHOWN]:
            yield f"  {example.place}:\n    {_marked(example, corpus.tasks)}"
        yield ""


def _counts(task: TaskConfig, examples: Sequence[Example]) -> str:
    marks = [example.marks[task.name] for example in examples if task.name in example.marks]
    if not marks:
        return ""
    counts = count_labels(examples, task.name).most_common() if scorer_of(task).has_labels else []
    categories = count_categories(examples, task.name).most_common()
    partly = sum(task.name in example.annotated for example in examples)
    return (
        f"  {task.name} ({task.kind}): {sum(map(len, marks))} in {len(marks)} annotated examples"
        + (f", {partly} of them in part" if partly else "")
        + (f": {_listed(counts)}" if counts else "")
        + (f"; categories: {_listed(categories)}" if categories else "")
    )


def _listed(counts: Sequence[tuple[str | None, int]]) -> str:
    shown = [f"{label} {count}" for label, count in counts[:_LABELS_SHOWN]]
    return ", ".join(shown + ["..."] * (len(counts) > _LABELS_SHOWN))


def _as_tuple(mark: Mark, text: str) -> str:
    stated = [text[slice(*span)] if span else "-" for span in (mark.span, mark.target)]
    return f"({' | '.join(map(str, [*stated, mark.label, *(mark.category or ())[:1]]))})"


def _marked(example: Example, tasks: Sequence[TaskConfig]) -> str:
    """The text with [each span](what is said of it), and then the labels of the whole text and its tuples."""
    said: dict[tuple[int, int] | None, list[str]] = {}
    with_tuples = {task.name for task in tasks if task.shape is Shape.TUPLES}
    for task, marks in example.marks.items():
        for mark in marks:
            if task in with_tuples:
                said.setdefault(None, []).append(f"{task}={_as_tuple(mark, example.text)}")
                continue
            note = f"-> {example.text[slice(*mark.target)]}" if mark.target else mark.label or task
            said.setdefault(mark.span, []).append(note if mark.span else f"{task}={note}")
    text, end = "", 0
    for span in sorted(span for span in said if span is not None):
        if end <= span[0] < _CHARACTERS_SHOWN:
            text += f"{example.text[end : span[0]]}[{example.text[slice(*span)]}]({', '.join(said[span])})"
            end = span[1]
    text += example.text[end:_CHARACTERS_SHOWN] + "..." * (len(example.text) > _CHARACTERS_SHOWN)
    pair = ["|", example.text_pair[:_CHARACTERS_SHOWN]] if example.text_pair else []
    return "".join(c if c.isprintable() else " " for c in " ".join([text, *pair, *said.get(None, ())]))
