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
from ..model.kinds import KINDS, check_tasks
from ..model.task_config import TaskConfig
from ..runtime.checkpoints import load_config
from . import labelling
from .contents import Corpus, stop_at_errors
from .data_languages import language_shares, splitting_language
from .leaks import leave_out_leaks, trained_on
from .loading import cap, is_for_teacher, read_source, read_unlabelled_files
from .schema import Recipe
from .selection import selection_keys

logger = logging.getLogger(__name__)

NO_SOURCE_LABELS = "No training source labels '{}'. Map a column to it under `columns`, or drop it."
SOURCE_LABELS_NOTHING = "The source '{}' labels none of the tasks ({}). Map its columns under `columns`, or drop it."
_HYPHENATED = re.compile(r"[^\W\d]-[^\W\d]")


def read_corpus(
    recipe: Recipe, *, adapt_tasks: bool = False, start: str | None = None, hold_out: bool = True
) -> Corpus:
    """With `adapt_tasks`, tasks that nothing teaches are dropped. `start` is a checkpoint to go on from."""
    sources = [read_source(name, recipe, recipe.task_configs, hold_out=hold_out) for name in recipe.sources]
    labelled = [source for source in sources if not is_for_teacher(source, recipe)]
    unlabelled = [source for source in sources if is_for_teacher(source, recipe)]
    unlabelled += [read_unlabelled_files(recipe)] if recipe.unlabelled else []
    train, texts = ([e for source in each for e in source.splits.get("train", ())] for each in (labelled, unlabelled))
    old, shares = load_config(start) if start else None, language_shares(train + texts)
    trained = old.task_configs if old else []
    corpus = Corpus(
        labelled,
        recipe.task_configs or _inferred_tasks(labelled),
        language=recipe.language or splitting_language(shares, old),
        lowercase=_first(recipe.lowercase, old and old.lowercase, _is_lowercased(train)),
        keep_hyphens=_first(recipe.keep_hyphens, old and old.keep_hyphens, _keeps_hyphens(train)),
        problems=[problem for source in sources for problem in source.problems],
        languages=list(shares),
    )
    labelling.add_pos_tags(corpus, recipe)
    if recipe.drop_leaks:
        leaked = _drop_scored_texts(corpus, train)
        logger.info("Dropped %d training example(s) that also occur in validation or test data.", leaked)
    for source in sources:
        cap(source, recipe)
    corpus.trained_on = checks.Leaks(corpus.split_text).fingerprints(corpus.examples("train"))
    if start:
        corpus.trained_on |= trained_on(start, [source.dataset for source in recipe.sources.values()], recipe.data_dir)
    leave_out_leaks(corpus, corpus.trained_on, "validation", "test", keep=bool(recipe.keep_leaks))
    labelling.settle_spellings(corpus, trained)
    if recipe.replay:
        corpus.known_tasks = labelling.tasks_known_to(trained, corpus)
    if adapt_tasks:
        labelling.drop_unlabelled_tasks(corpus)
    corpus.problems += checks.annotation_problems(corpus.examples(*SPLITS), corpus.tasks, corpus.split_text)
    corpus.tasks = [labelling.fitted_task(task, corpus, trained) for task in corpus.tasks]
    labelling.warn_of_labels(corpus)
    labelling.note_unknown(corpus)
    for source in unlabelled:
        _add_unlabelled(corpus, source)
    return corpus


def checked_corpus(recipe: Recipe, *, adapt_tasks: bool = False, start: str | None = None) -> tuple[Recipe, Corpus]:
    """A corpus that is fit to train on, and the recipe with what that data has settled."""
    corpus = read_corpus(recipe, adapt_tasks=adapt_tasks, start=start)
    stop_at_errors(corpus.problems, skip_bad_rows=recipe.skip_bad_rows)
    if reasons := untrainable_tasks(corpus, is_resolved=recipe.resolved):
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


def untrainable_tasks(corpus: Corpus, *, is_resolved: bool = False) -> list[str]:
    """A sentence for each task that the training data cannot teach, and each source that teaches nothing.

    A resolved recipe may have such a source, as when a study trains one task alone.
    """
    train = corpus.examples("train")
    if not train:
        return ["There is no training example."]
    if not corpus.tasks:
        return ["No labels were found. Name the columns that hold them in a recipe, or with --columns TASK=COLUMN."]
    reasons = []
    for task in (task for task in corpus.tasks if task.name not in corpus.known_tasks):
        marks = [example.marks[task.name] for example in train if task.name in example.marks]
        if not marks:
            reasons.append(NO_SOURCE_LABELS.format(task.name))
        elif all(m.label is not None and m.label in (task.background, *task.ignore) for each in marks for m in each):
            reasons.append(f"The training data has no positive label of '{task.name}', so there is nothing to learn.")
        elif task.pair and not any(example.text_pair for example in train if task.name in example.marks):
            reasons.append(f"'{task.name}' reads pairs, but its examples have no text_pair. Map it under `columns`.")
    for source in (source for source in corpus.sources if source.splits.get("train") and not source.is_for_teacher):
        if not (reasons or is_resolved) and not any(example.marks for example in source.splits["train"]):
            reasons.append(SOURCE_LABELS_NOTHING.format(source.name, ", ".join(task.name for task in corpus.tasks)))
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


def _drop_scored_texts(corpus: Corpus, train: Sequence[Example]) -> int:
    leaks = checks.Leaks(corpus.split_text)
    leaked = leaks.among(train, leaks.fingerprints(corpus.examples("validation", "test")))
    corpus.drop(leaked)
    return len(leaked)


def _add_unlabelled(corpus: Corpus, source: Source) -> None:
    """Text for the teacher to label is only trained on, and never where it is also scored."""
    source.splits, source.is_for_teacher = {"train": source.splits["train"]}, True
    if not any(example.text_pair for example in source.examples()):
        for task in (task for task in corpus.tasks if task.pair):
            logger.warning("The unlabelled text has no pairs, so it teaches '%s' nothing.", task.name)
    corpus.sources.append(source)
    leaked = _drop_scored_texts(corpus, source.splits["train"])
    counts = len(source.splits["train"]), leaked
    logger.info("Unlabelled texts in '%s': %d, without %d of validation or test.", source.name, *counts)
