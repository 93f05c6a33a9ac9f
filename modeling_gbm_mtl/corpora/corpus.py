"""From a recipe to its corpus: read, mended where that is safe, and checked, all before a model is loaded."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from data_scripts import checks
from data_scripts.problems import DataError
from data_scripts.public import SPLITS
from data_scripts.sources import Source

from ..evaluation.metrics import score_keys
from ..model.annotations import Example
from ..model.configuration_gbm_mtl import GbmMtlConfig
from ..model.kinds import KINDS, check_tasks
from ..model.task_config import TaskConfig
from . import labelling
from .contents import Corpus, stop_at_errors
from .loading import cap, is_for_teacher, read_source, read_unlabelled_files
from .schema import Recipe
from .selection import selection_keys

logger = logging.getLogger(__name__)

_HYPHENATED = re.compile(r"[^\W\d]-[^\W\d]")


def read_corpus(
    recipe: Recipe, *, adapt_tasks: bool = False, start: GbmMtlConfig | None = None, hold_out: bool = True
) -> Corpus:
    """With `adapt_tasks`, tasks that the data does not label are dropped. `start` is a checkpoint to go on from."""
    sources = [read_source(name, recipe, recipe.task_configs, hold_out=hold_out) for name in recipe.sources]
    labelled = [source for source in sources if not is_for_teacher(source, recipe)]
    unlabelled = [source for source in sources if is_for_teacher(source, recipe)]
    train = [example for source in labelled for example in source.splits.get("train", ())]
    trained = start.task_configs if start else []
    corpus = Corpus(
        labelled,
        recipe.task_configs or _inferred_tasks(labelled),
        language=recipe.language or (start.language if start else "en"),
        lowercase=_first(recipe.lowercase, start and start.lowercase, _is_lowercased(train)),
        keep_hyphens=_first(recipe.keep_hyphens, start and start.keep_hyphens, _keeps_hyphens(train)),
        problems=[problem for source in sources for problem in source.problems],
    )
    labelling.add_pos_tags(corpus, recipe)
    _handle_leaks(corpus, drop=recipe.drop_leaks)
    for source in sources:
        cap(source, recipe)
    labelling.settle_spellings(corpus, trained)
    if adapt_tasks:
        labelling.drop_unlabelled_tasks(corpus)
    corpus.problems += checks.annotation_problems(corpus.examples(*SPLITS), corpus.tasks, corpus.split_text)
    corpus.tasks = [labelling.fitted_task(task, corpus, trained) for task in corpus.tasks]
    labelling.warn_of_labels(corpus)
    labelling.note_unknown(corpus)
    for source in unlabelled + ([read_unlabelled_files(recipe)] if recipe.unlabelled else []):
        _add_unlabelled(corpus, source)
    return corpus


def checked_corpus(
    recipe: Recipe, *, adapt_tasks: bool = False, start: GbmMtlConfig | None = None
) -> tuple[Recipe, Corpus]:
    """A corpus that is fit to train on, and the recipe with what that data has settled."""
    corpus = read_corpus(recipe, adapt_tasks=adapt_tasks, start=start)
    stop_at_errors(corpus.problems, skip_bad_rows=recipe.skip_bad_rows)
    if reasons := untrainable_tasks(corpus):
        raise DataError("\n".join(reasons))
    settled = recipe.with_tasks(corpus.tasks).but(pos_tags="file" if corpus.lacks_tagger else recipe.pos_tags)
    if len(corpus.tasks) < len(recipe.tasks):
        kept = {task.name: task for task in corpus.tasks}
        keys = {key for task in corpus.tasks for key in score_keys(task, kept)}
        settled = settled.but(
            select_by=[key for key in recipe.select_by if key.removeprefix("pooled_") in keys],
            main_task=recipe.main_task if recipe.main_task in kept else None,
        )
    selection_keys(settled.select_by, corpus.split("validation"), corpus.tasks)  # Refuse a wrong key early.
    return settled, corpus


def untrainable_tasks(corpus: Corpus) -> list[str]:
    """A sentence for each task that the training data cannot teach."""
    train = corpus.examples("train")
    if not train:
        return ["There is no training example."]
    if not corpus.tasks:
        return ["No labels were found. Name the columns that hold them in a recipe, or with --columns TASK=COLUMN."]
    reasons = []
    for task in corpus.tasks:
        marks = [example.marks[task.name] for example in train if task.name in example.marks]
        if not marks:
            reasons.append(f"No training source labels '{task.name}'. Map a column to it under `columns`, or drop it.")
        elif all(m.label is not None and m.label in (task.background, *task.ignore) for each in marks for m in each):
            reasons.append(f"The training data has no positive label of '{task.name}', so there is nothing to learn.")
        elif task.pair and not any(example.text_pair for example in train if task.name in example.marks):
            reasons.append(f"'{task.name}' reads pairs, but its examples have no text_pair. Map it under `columns`.")
    return reasons


def _first(*choices: object) -> bool:
    return bool(next(choice for choice in choices if choice is not None))


def _is_lowercased(train: Sequence[Example]) -> bool:
    return sum(example.text != example.text.lower() for example in train) < 0.01 * len(train)


def _keeps_hyphens(train: Sequence[Example]) -> bool:
    """Whether the given tokenisation mostly leaves a word such as well-known whole."""
    words = [example.text[start:end] for example in train for start, end in example.words or ()]
    return sum(bool(_HYPHENATED.search(word)) for word in words) > words.count("-") / 2


def _inferred_tasks(sources: Sequence[Source]) -> list[TaskConfig]:
    fields = {field.name: field for source in sources for field in source.fields}.values()
    has_pairs = any(example.text_pair for source in sources for example in source.examples())
    tasks = [replace(task, pair=has_pairs) if "pair" in KINDS[task.kind].settings else task for task in fields]
    check_tasks(tasks)
    return tasks


def _handle_leaks(corpus: Corpus, *, drop: bool) -> None:
    leaks, train = checks.Leaks(corpus.split_text), corpus.examples("train")
    if drop:
        leaked = leaks.among(train, corpus.examples("validation", "test"))
        corpus.drop(leaked)
        logger.info("Dropped %d training example(s) that also occur in validation or test data.", len(leaked))
        return
    for name in ("validation", "test"):
        for source, examples in corpus.split(name).items():
            if leaked := leaks.among(examples, train):
                corpus.problems.append(checks.leak_problem(leaked, len(examples), f"{source} ({name})"))


def _add_unlabelled(corpus: Corpus, source: Source) -> None:
    """Text for the teacher to label is only trained on, and never where it is also scored."""
    source.splits = {"train": source.splits["train"]}
    if not any(example.text_pair for example in source.examples()):
        for task in (task for task in corpus.tasks if task.pair):
            logger.warning("The unlabelled text has no pairs, so it teaches '%s' nothing.", task.name)
    leaked = checks.Leaks(corpus.split_text).among(source.examples(), corpus.examples("validation", "test"))
    corpus.sources.append(source)
    corpus.drop(leaked)
    counts = len(source.splits["train"]), len(leaked)
    logger.info("Unlabelled texts in '%s': %d, without %d of validation or test.", source.name, *counts)
