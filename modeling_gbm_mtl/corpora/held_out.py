"""The data that a trained model is scored on."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_scripts.checks import annotation_problems
from data_scripts.labels import count_labels, first_place
from data_scripts.problems import DataError

from ..evaluation.scoring import labelled_tasks
from ..model.annotations import Example
from ..model.configuration_gbm_mtl import GbmMtlConfig
from ..model.errors import UsageError, require_known
from .contents import Corpus, stop_at_errors
from .labelling import add_pos_tags, named_labels, note_unknown, settle_spellings
from .leaks import leave_out_leaks, trained_on
from .loading import read_source
from .recipe import load_recipe
from .recipe_file import RECIPE_FILE, saved_recipe, saved_recipe_path
from .schema import READING_OPTIONS, TEXT_COLUMNS, Recipe


def held_out_data(model: str, config: GbmMtlConfig, split: str, **options: Any) -> dict[str, list[Example]]:
    """The examples of `held_out_corpus`, by source."""
    return held_out_corpus(model, config, split, **options).split(split)


def held_out_corpus(
    model: str,
    config: GbmMtlConfig,
    split: str,
    *,
    task: str | None = None,
    test_file: Path | None = None,
    rivals: Sequence[str] = (),
    **flags: Any,
) -> Corpus:
    """`test_file`, or the `split` of the recipe `task`, or that of the model's own recipe.

    Texts that the model or any of its `rivals` was trained on are left out.
    """
    saved = saved_recipe(model)
    # What made the model's own labels and validation set has to make these too.
    flags |= {key: saved[key] for key in ("pos_tags", "spacy_model") if key in saved}
    flags |= {key: value for key, value in saved.get("training", {}).items() if key == "data_seed"}
    if test_file is not None:
        recipe, corpus = _read_file(test_file, saved, config, split, flags)
    elif task:
        corpus = _read_split(recipe := _renaming_as(saved, load_recipe(task, **flags), config), config, split)
    elif saved:
        corpus = _read_split(recipe := load_recipe(saved_recipe_path(model), **flags), config, split)
    else:
        raise UsageError(f"{model} has no {RECIPE_FILE}. Name the data with --task or --test_file.")
    datasets = [source.dataset for source in recipe.sources.values()]
    seen = set().union(*(trained_on(each, datasets, recipe.data_dir) for each in (model, *rivals)))
    leave_out_leaks(corpus, seen, split, keep=bool(recipe.keep_leaks))
    stop_at_errors(corpus.problems, skip_bad_rows=recipe.skip_bad_rows)
    examples, tasks = corpus.examples(split), {each.name: each for each in config.task_configs}
    if not examples and corpus.leaked[split]:
        raise UsageError(
            f"All {corpus.leaked[split]} texts occur in the training data, so a score on them would say nothing of new "
            "texts. Name other data, or give --keep_leaks to score these all the same."
        )
    if not examples:
        raise UsageError(f"The recipe has no {split} examples. Give --test_file, or another --split.")
    if not labelled_tasks(examples, tasks):
        raise UsageError(
            f"The data labels none of the model's tasks ({', '.join(tasks)}). Map them with --columns TASK=COLUMN."
        )
    for name in labelled_tasks(examples, tasks):
        if tasks[name].pair and not any(each.text_pair for each in examples if name in each.marks):
            raise UsageError(f"'{name}' reads pairs, but the data has no second text. Give --columns text_pair=COLUMN.")
    return corpus


def _read_file(
    path: Path, saved: Mapping[str, Any], config: GbmMtlConfig, split: str, flags: dict[str, Any]
) -> tuple[Recipe, Corpus]:
    source: dict[str, Any] = {split: path} | {key: flags.pop(key) for key in READING_OPTIONS if key in flags}
    for name in source.get("columns", ()):
        require_known(name, [*(each.name for each in config.task_configs), *TEXT_COLUMNS], "--columns")

    def read(own: dict[str, Any]) -> tuple[Recipe, Corpus]:
        recipe = load_recipe({"sources": {"own": own}}, **flags)
        return recipe, _read_split(_renaming_as(saved, recipe, config), config, split)

    sources = list(saved.get("sources", {}).values())
    if len(sources) == 1 and "columns" in sources[0] and "columns" not in source:
        with suppress(DataError):  # A file without the training file's columns may have the tasks' own names.
            return read(source | {"columns": sources[0]["columns"]})
    return read(source)


def _renaming_as(saved: Mapping[str, Any], recipe: Recipe, config: GbmMtlConfig) -> Recipe:
    """The recipe, whose sources also rename labels as the model's did, where those agree with each other."""
    by_source = [source.get("rename_labels", {}) for source in saved.get("sources", {}).values()]
    inherited = {}
    for task in config.task_configs:
        pairs = {pair for renames in by_source for pair in renames.get(task.name, {}).items()}
        # One of the model's own labels means itself, unless every source renamed it.
        inherited[task.name] = {
            old: new
            for old, new in pairs
            if sum(old == other for other, _ in pairs) == 1
            and (old not in task.labels or all(old in renames.get(task.name, ()) for renames in by_source))
        }
    sources = {
        name: source.model_copy(update={"rename_labels": inherited | source.rename_labels})
        for name, source in recipe.sources.items()
    }
    return recipe.but(sources=sources)


def _read_split(recipe: Recipe, config: GbmMtlConfig, split: str) -> Corpus:
    """Labels that the model lacks count against it."""
    own = [replace(task, labels=(), categories=()) for task in config.task_configs]
    tasks = list({task.name: task for task in (*recipe.task_configs, *own)}.values())
    sources = [read_source(name, recipe, tasks) for name, spec in recipe.sources.items() if split in spec.splits]
    for source in sources:
        source.splits = {split: source.splits.get(split, [])}
    problems = [problem for source in sources for problem in source.problems]
    corpus = Corpus(sources, own, config.language, config.lowercase, config.keep_hyphens, problems)
    add_pos_tags(corpus, recipe)
    settle_spellings(corpus, config.task_configs)
    corpus.problems += annotation_problems(corpus.examples(split), own, corpus.split_text)
    note_unknown(corpus)
    for task in (task for task in config.task_configs if task.labels):
        for label, count in count_labels(corpus.examples(split), task.name).items():
            if label not in named_labels(task):
                place = first_place(corpus.examples(split), task.name, label)
                corpus.warn(place, f"the model has no label '{label}' of '{task.name}', so {count} will be wrong.")
    stop_at_errors(corpus.problems, skip_bad_rows=recipe.skip_bad_rows)
    corpus.problems.clear()
    return corpus
