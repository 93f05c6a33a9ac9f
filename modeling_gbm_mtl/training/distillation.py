"""A teacher's soft labels for a student. They are given by word and by text, so the two tokenizers may differ."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from data_scripts.checks import Leaks
from data_scripts.problems import DataError
from data_scripts.sources import load_unlabelled

from ..annotations import Example
from ..checkpoints import load_model, load_tokenizer
from ..configuration_gbm_mtl import GbmMtlConfig
from ..corpora.corpus import Corpus
from ..corpora.recipe import Recipe
from ..errors import UsageError
from ..prediction import Predictor, in_chunks, run_in_torch
from ..segmentation import Segmenter
from ..task_config import Shape
from .features import Lesson

logger = logging.getLogger(__name__)

_WORDS_AND_LABELS = ("kind", "of", "to", "background")


def adopt_teachers_labels(recipe: Recipe, teacher: GbmMtlConfig) -> None:
    """Soft labels need the same classes in the same order. Text is read as the teacher reads it."""
    taught = [task for task in teacher.task_configs if task.name in recipe.tasks]
    if not taught:
        names = ", ".join(task.name for task in teacher.task_configs)
        raise UsageError(f"The teacher has none of the recipe's tasks. Its own are: {names}.")
    for task in taught:
        own = recipe.tasks[task.name]
        differing = [name for name in _WORDS_AND_LABELS if getattr(own, name) != getattr(task, name)]
        differing += ["pair"] * (bool(own.pair) != bool(task.pair))
        differing += ["labels"] * bool(own.labels and own.labels != task.labels)
        if differing:
            raise UsageError(f"The teacher's task '{task.name}' differs from the recipe's in: {', '.join(differing)}.")
        own.labels = task.labels
    for name in ("language", "keep_hyphens"):
        if getattr(recipe, name) is None:
            setattr(recipe, name, getattr(teacher, name))


def add_unlabelled(corpus: Corpus, recipe: Recipe) -> None:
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
    if not any(example.text_pair for example in source.examples()):
        for task in (task for task in corpus.tasks if task.pair):
            logger.warning("The unlabelled text has no pairs, so it teaches '%s' nothing.", task.name)
    leaks = Leaks(Segmenter(corpus.language, keep_hyphens=corpus.keep_hyphens))
    leaked = leaks.among(source.splits["train"], corpus.examples("validation", "test"))
    while any(source.name == other.name for other in corpus.sources):
        source.name += "_"
    corpus.sources.append(source)
    corpus.drop(leaked)
    logger.info("Unlabelled texts: %d, without %d of validation or test.", len(source.splits["train"]), len(leaked))


class Teacher:
    def __init__(self, checkpoint: str, *, share: float, arguments: Any) -> None:
        model = load_model(checkpoint).to(arguments.device).eval()
        self._predictor = Predictor(model.config, load_tokenizer(checkpoint), run_in_torch(model))
        self._share, self._arguments = share, arguments

    def lessons(self, examples: Sequence[Example], student_tasks: Sequence[str]) -> Iterator[Lesson]:
        """A text without any annotation gets the teacher's for every task. Others keep their own tasks and spans."""
        taught = [name for name in student_tasks if name in self._predictor.tasks]
        is_unlabelled = not any(example.marks for example in examples)
        wanted = [name for name in taught if is_unlabelled or any(name in example.marks for example in examples)]
        is_quiet = bool(self._arguments.disable_tqdm) or not self._arguments.should_log
        shown = tqdm(examples, desc="The teacher reads", unit="text", mininterval=1, disable=is_quiet)
        for chunk in in_chunks(shown, lambda example: example):
            analyses = self._predictor(
                [self._query(example) for example in chunk],
                tasks=wanted,
                batch_size=self._arguments.per_device_eval_batch_size,
                keep_logits=True,
            )
            for example, analysis in zip(chunk, analyses, strict=True):
                if is_unlabelled:
                    marks = {task: analysis.marks[task] for task in wanted}
                    example = replace(example, marks=marks)
                yield Lesson(example, analysis.decodings, 1.0 if is_unlabelled else self._share)

    def _query(self, example: Example) -> Example:
        tasks = self._predictor.tasks
        spans = {
            name: marks for name, marks in example.marks.items() if name in tasks and tasks[name].shape is Shape.SPANS
        }
        return replace(example.unmarked(), marks=spans)
