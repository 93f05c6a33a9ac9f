"""Fine-tuning goes on teaching what the checkpoint knew, with the checkpoint's own answers as the labels."""

import json
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import Any

from ..model.agreement import contradicts, statement_task, statements_at
from ..model.annotations import Example, Field, Mark, Range
from ..model.configuration_gbm_mtl import GbmMtlConfig
from ..model.task_config import Shape
from .distillation import Teacher
from .features import TaughtExample

REPLAY_SOURCE = "(replay)"
_MOST_TEXTS = 2000
_ROWS_OF_A_TEXT = 2
_STATEMENT_OF_POLARITY = {"negative": "complaint", "positive": "praise"}
_CLAUSE = re.compile(r"[^\s,;.!?][^,;.!?\n]*")


def unchanged_tasks(start: GbmMtlConfig, config: GbmMtlConfig) -> list[str]:
    """Those that the checkpoint can teach. To a task with a new label, it would teach that the label never occurs."""
    old = {task.name: task for task in start.task_configs}
    return [
        task.name
        for task in config.task_configs
        if task.name in old
        and all(getattr(task, key) == getattr(old[task.name], key) for key in ("kind", "labels", "pair", "of", "to"))
        and old[task.name].categories in ((), task.categories)
    ]


def written_texts(patterns: Sequence[str], count: int, seed: int) -> list[Example]:
    """A sample of the reviews that come with the package, without their labels, evenly from each pattern of files."""
    folder: Any = files("data_scripts") / "written"
    rng, texts = random.Random(seed), []
    for pattern in patterns:
        lines = [line for path in sorted(folder.glob(pattern)) for line in path.read_bytes().splitlines()]
        for record in map(json.loads, rng.sample(lines, min(len(lines), -(-count // len(patterns))))):
            texts.append(Example(record["text"], fields=[Field(**field) for field in record.get("fields", ())]))
    return texts


def with_replay(
    sources: dict[str, Iterable[Example]], checkpoint: str, start: GbmMtlConfig, config: GbmMtlConfig, arguments: Any
) -> dict[str, Iterable[Example]]:
    """The sources, in which the checkpoint labels the tasks that none of them does, and one more of other texts."""
    tasks = unchanged_tasks(start, config)
    if not tasks:
        return sources
    teacher, own = Teacher(checkpoint, share=1.0, arguments=arguments), {name: list(s) for name, s in sources.items()}
    labelled = {task for examples in own.values() for example in examples for task in example.marks}
    unlabelled = [task for task in tasks if task not in labelled]
    rows = arguments.max_steps * arguments.train_batch_size * arguments.gradient_accumulation_steps
    count = min(_MOST_TEXTS, rows * arguments.world_size // _ROWS_OF_A_TEXT + 1)
    patterns = ["statements-en.jsonl", "train-*.jsonl" if start.language == "en" else "statements-multilingual.jsonl"]
    replayed = {
        name: _completed(each, teacher, unlabelled, config) if unlabelled else each for name, each in own.items()
    }
    return replayed | {REPLAY_SOURCE: teacher.teach(written_texts(patterns, count, arguments.seed), tasks)}


def _completed(
    examples: Sequence[Example], teacher: Teacher, tasks: Sequence[str], config: GbmMtlConfig
) -> Iterator[Example]:
    answers: Iterator[Any] = teacher.teach([example.unmarked() for example in examples], tasks)
    judging = [task.name for task in config.task_configs if task.shape in (Shape.TUPLES, Shape.SPAN_LABEL)]
    for example, answer in zip(examples, answers, strict=True):
        if isinstance(example, TaughtExample):  # Another teacher has read it.
            yield example
            continue
        marks, share = answer.marks | example.marks, 1.0
        for name in {*statement_task(config.task_configs)} & {*tasks}:
            opinions = next((example.marks[task] for task in judging if task in example.marks), [])
            marks[name] = agreeing_statements(example.text, answer.marks[name], opinions)
            if marks[name] != answer.marks[name]:
                share = 0.0  # The targets follow the marks, and keep the form of the others in their batch.
        yield TaughtExample(**vars(example) | {"marks": marks}, taught=answer.taught, teacher_share=share)


def agreeing_statements(text: str, statements: Sequence[Mark], opinions: Sequence[Mark]) -> list[Mark]:
    """A model reports an opinion only inside a statement that agrees with it, so a corrected opinion needs one."""
    placed = [(mark.target or mark.span, str(mark.label)) for mark in opinions if mark.label in _STATEMENT_OF_POLARITY]
    kept = [s for s in statements if not any(contradicts(label, statements_at(at, [s])) for at, label in placed)]
    for place, polarity in placed:
        if place and not statements_at(place, kept):
            clause = _free_clause(text, place, [each.span for each in kept if each.span], placed, polarity)
            kept = sorted([*kept, Mark(_STATEMENT_OF_POLARITY[polarity], clause)], key=lambda mark: mark.span or ())
    return kept


def _free_clause(
    text: str, place: Range, taken: list[Range], opinions: Sequence[tuple[Range | None, str]], polarity: str
) -> Range:
    """The clause around `place`, up to any other statement, and to any opinion of the other polarity."""
    taken = taken + [at for at, label in opinions if at and label != polarity]
    touched = [match.span() for match in _CLAUSE.finditer(text) if match.start() < place[1] and place[0] < match.end()]
    start = max([min([place, *touched])[0], *(end for _, end in taken if end <= place[0])])
    end = min([max(end for _, end in [place, *touched]), *(start for start, _ in taken if start >= place[1])])
    return start, end
