"""A recipe's sources as they are read: their splits, their tasks and their caps."""

import logging
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from data_scripts.labels import rename
from data_scripts.problems import DataError
from data_scripts.sources import Source, load_source, load_unlabelled

from ..model.annotations import Example
from ..model.task_config import TaskConfig
from .schema import READING_OPTIONS, Recipe

logger = logging.getLogger(__name__)


def read_source(name: str, recipe: Recipe, tasks: Sequence[TaskConfig], *, hold_out: bool = True) -> Source:
    spec = recipe.sources[name]
    taught = [task for task in tasks if task.name in spec.tasks or not spec.tasks]
    # A task's labels are read with the spans that they describe.
    needed = {each for task in taught for each in (task.name, *task.parents)}
    source = load_source(
        name,
        splits={split: data for split, data in spec.data.items() if spec.dataset or split in spec.splits},
        fields=[task for task in tasks if task.name in needed],
        data_dir=recipe.data_dir,
        **spec.model_dump(include={"dataset", "subset", *READING_OPTIONS}),
    )
    source.splits = {split: examples for split, examples in source.splits.items() if split in spec.splits}
    if not source.splits:
        raise DataError(f"The source '{name}' has no {' or '.join(spec.splits)} split, which its `splits:` asks for.")
    for example in source.examples() if spec.tasks else ():
        example.marks = {task: marks for task, marks in example.marks.items() if task in spec.tasks}
    rename(source.examples(), tasks, spec.rename_labels)
    lacks_validation = "validation" in spec.splits and "train" in source.splits and "validation" not in source.splits
    if hold_out and lacks_validation and not is_for_teacher(source, recipe):
        source.hold_out_validation(spec.hold_out, recipe.data_seed)
    return source


def is_for_teacher(source: Source, recipe: Recipe) -> bool:
    """Whether it is text for the teacher to label."""
    return bool(recipe.teacher) and "train" in source.splits and not any(each.marks for each in source.examples())


def read_unlabelled_files(recipe: Recipe) -> Source:
    paths = [Path(name) for name in recipe.unlabelled]
    try:
        source = load_unlabelled(paths, text_column=recipe.text_column, encoding=recipe.unlabelled_encoding or "utf-8")
    except DataError as error:
        raise DataError(str(error).replace("--encoding", "--unlabelled_encoding")) from error
    if source.problems:
        first = source.problems[0]
        logger.warning(
            "Skipped %d unlabelled row(s). The first, %s: %s", len(source.problems), first.place, first.message
        )
    while source.name in recipe.sources:
        source.name += "_"
    return source


def cap(source: Source, recipe: Recipe) -> None:
    """Keep a seeded sample of its training examples. With a `rating`, each rating gets as even a share as it can."""
    spec, train = recipe.sources[source.name], source.splits.get("train", [])
    by_rating = defaultdict(list)
    for example in train:
        by_rating[rating_of(example, spec.rating)].append(example)
    if spec.rating and set(by_rating) == {None}:
        raise DataError(f"The source '{source.name}' has no numbers in '{spec.rating}', which its `rating:` names.")
    most = min(filter(None, [spec.max_examples, recipe.max_train_examples]), default=len(train))
    if len(train) > most:
        rng, kept = random.Random(recipe.data_seed), list[Example]()
        for done, group in enumerate(sorted(by_rating.values(), key=len)):
            kept += rng.sample(group, min(len(group), (most - len(kept)) // (len(by_rating) - done)))
        source.splits["train"] = kept


def rating_of(example: Example, column: str | None) -> float | None:
    try:
        return float(example.meta[column]) if column else None
    except (KeyError, TypeError, ValueError):
        return None
