"""A teacher's soft labels for a student. They are given by word and by text, so the two tokenizers may differ."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from tqdm.auto import tqdm

from ..corpora.labelling import NAME_LISTS
from ..corpora.loading import rating_of
from ..corpora.recipe_file import saved_recipe
from ..corpora.schema import Recipe, task_settings
from ..model.annotations import Example
from ..model.configuration_gbm_mtl import GbmMtlConfig
from ..model.errors import UsageError
from ..model.prediction import Predictor, predicted_chunks
from ..model.task_config import Shape, TaskConfig
from ..runtime.checkpoints import load_config, read_config, read_tokenizer
from ..runtime.predictors import open_network
from .features import TaughtExample

logger = logging.getLogger(__name__)


def students_recipe(teacher: str) -> dict[str, Any]:
    """The teacher's tasks and data, for a student that was given no recipe."""
    config, saved = load_config(teacher), saved_recipe(teacher)
    reading = ["sources", "select_by", "drop_leaks", "keep_leaks", "skip_bad_rows", "pos_tags", "spacy_model"]
    reading += ["data_dir"] * Path(saved.get("data_dir", "")).is_dir()  # It may have been saved on another machine.
    sampling = ("data_seed", "schedule", "sampling_temperature")
    return {key: saved[key] for key in reading if key in saved} | {
        "tasks": task_settings(replace(task, neighbours=None) for task in config.task_configs),
        "main_task": config.main_task,
        "training": {key: value for key, value in saved.get("training", {}).items() if key in sampling},
    }


def with_teachers_labels(recipe: Recipe, teacher: GbmMtlConfig) -> Recipe:
    """Soft labels need the same classes in the same order. Text is read as the teacher reads it."""
    taught = {task.name: task for task in teacher.task_configs}
    if not recipe.tasks:
        recipe = recipe.with_tasks(replace(task, neighbours=None) for task in teacher.task_configs)
    if not taught.keys() & recipe.tasks.keys():
        raise UsageError(f"The teacher has none of the recipe's tasks. Its own are: {', '.join(taught)}.")
    tasks = [_as_taught(task, taught[task.name]) if task.name in taught else task for task in recipe.task_configs]
    unset = [name for name in ("language", "keep_hyphens", "name_emoji") if getattr(recipe, name) is None]
    return recipe.with_tasks(tasks).but(**{name: getattr(teacher, name) for name in unset})


def _as_taught(own: TaskConfig, taught: TaskConfig) -> TaskConfig:
    differing = [name for name in ("kind", "of", "to", "background") if getattr(own, name) != getattr(taught, name)]
    differing += ["pair"] * (bool(own.pair) != bool(taught.pair))
    differing += [name for name in NAME_LISTS if getattr(own, name) not in ((), getattr(taught, name))]
    if differing:
        raise UsageError(f"The teacher's task '{own.name}' differs from the recipe's in: {', '.join(differing)}.")
    return replace(own, **{name: getattr(taught, name) for name in NAME_LISTS})


class Teacher:
    def __init__(self, checkpoint: str, *, share: float, arguments: Any) -> None:
        dtype, threads = "bfloat16" if arguments.bf16 else "float32", torch.get_num_threads()
        config = read_config(checkpoint)
        run = open_network(config, device=str(arguments.device), dtype=dtype, threads=threads)
        self._predictor = Predictor(config, read_tokenizer(config), run)  # It reads every text, in any language.
        self._share, self._arguments = share, arguments

    def teach(self, examples: Sequence[Example], tasks: Sequence[str], rating: str | None = None) -> Iterator[Example]:
        """Texts without any annotation get the teacher's for all `tasks`. Others keep their own tasks and spans.

        The teacher reads a chunk at a time, and its logits last only until that chunk has become training rows.
        """
        taught = [name for name in tasks if name in self._predictor.tasks]
        if not any(example.marks for example in examples):
            labelled = self._read(examples, taught, labels_them=True)
            return self._agreeing(labelled, examples, rating) if rating else labelled
        wanted = [name for name in taught if any(name in example.marks for example in examples)]
        return self._read(examples, wanted, labels_them=False) if self._share and wanted else iter(examples)

    def _read(self, examples: Sequence[Example], tasks: Sequence[str], *, labels_them: bool) -> Iterator[Example]:
        is_quiet = bool(self._arguments.disable_tqdm) or not self._arguments.should_log
        shown = tqdm(examples, desc="The teacher reads", unit="text", mininterval=1, disable=is_quiet)
        queries, batch_size = map(self._query, shown), self._arguments.per_device_eval_batch_size
        chunks = predicted_chunks(self._predictor, queries, tasks=tasks, batch_size=batch_size, keep_logits=True)
        for example, analysis in zip(examples, (each for chunk in chunks for each in chunk), strict=True):
            marks = {task: analysis.marks[task] for task in tasks} if labels_them else example.marks
            share = 1.0 if labels_them else self._share
            yield TaughtExample(**vars(replace(example, marks=marks)), taught=analysis.decodings, teacher_share=share)

    def _query(self, example: Example) -> Example:
        with_spans = [name for name, task in self._predictor.tasks.items() if task.shape is Shape.SPANS]
        return replace(example.unmarked(), marks={n: each for n, each in example.marks.items() if n in with_spans})

    def _agreeing(self, labelled: Iterator[Example], examples: Sequence[Example], rating: str) -> Iterator[Example]:
        """Without the texts whose tuples contradict their rating."""
        with_tuples = [name for name, task in self._predictor.tasks.items() if task.shape is Shape.TUPLES]
        highest = max(rating_of(example, rating) or 0 for example in examples)
        scale = next((top for top in (5, 10, 100) if highest <= top), highest)
        read, kept = Counter[float](), Counter[float]()
        for example in labelled:
            value = rating_of(example, rating)
            judged = [example.marks[name] for name in with_tuples if name in example.marks]
            polarities = Counter(mark.label for marks in judged for mark in marks)
            agrees = value is None or not judged or fits_rating(polarities, 5 * value / scale)
            if value is not None:
                read[value] += 1
                kept[value] += agrees
            if agrees:
                yield example
        counts = ", ".join(f"{value:g}: {kept[value]} of {read[value]}" for value in sorted(read))
        logger.info("Texts kept because the teacher's labels fit their rating in '%s': %s.", rating, counts)


def fits_rating(polarities: Counter[str | None], stars: float) -> bool:
    """One or two stars of five need a complaint. Five need praise, and no less of it than complaints."""
    if stars <= 2:
        return polarities["negative"] > 0
    return stars <= 4 or polarities["positive"] >= max(1, polarities["negative"])
