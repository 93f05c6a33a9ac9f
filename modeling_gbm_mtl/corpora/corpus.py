"""A recipe's data: read, mended where that is safe, and checked, all before a model is loaded."""

import logging
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from data_scripts import checks, labels, pos_tags
from data_scripts.problems import DataError, Problem
from data_scripts.sources import Source, load_source

from ..annotations import Example
from ..configuration_gbm_mtl import GbmMtlConfig
from ..evaluation.metrics import SCORERS
from ..kinds import KINDS, build_tasks, check_tasks
from ..segmentation import Segmenter
from ..task_config import Shape, TaskConfig
from .recipe import Recipe

logger = logging.getLogger(__name__)

DEFAULT_DATA_SEED = 42  # Not --seed: runs that differ in their seed should share their validation set.
_MOST_PROBLEMS_SHOWN = 20
_HYPHENATED = re.compile(r"[^\W\d]-[^\W\d]")


@dataclass
class Corpus:
    sources: list[Source]
    tasks: list[TaskConfig]
    language: str
    lowercase: bool
    keep_hyphens: bool
    problems: list[Problem] = field(default_factory=list)

    def split(self, name: str) -> dict[str, list[Example]]:
        return {source.name: source.splits[name] for source in self.sources if source.splits.get(name)}

    def examples(self, *splits: str) -> list[Example]:
        return [example for split in splits for examples in self.split(split).values() for example in examples]

    def drop(self, examples: Sequence[Example]) -> None:
        dropped = set(map(id, examples))
        for source in self.sources:
            for name, split in source.splits.items():
                source.splits[name] = [example for example in split if id(example) not in dropped]

    def warn(self, place: str, message: str) -> None:
        self.problems.append(Problem(place, message, is_error=False))


def _read_sources(recipe: Recipe, tasks: Sequence[TaskConfig], *, hold_out: bool) -> list[Source]:
    sources = []
    for name, spec in recipe.sources.items():
        options = spec.model_dump(include={"dataset", "subset", "columns", "format", "encoding"})
        source = load_source(name, splits=spec.splits, fields=tasks, data_dir=recipe.data_dir, **options)
        for task, names in spec.rename_labels.items():
            of = next((each.of for each in tasks if each.name == task), None)
            # A link may carry the label of the span that it starts from.
            for renamed in {task, *(each.name for each in tasks if each.to and each.of == of)}:
                labels.rename_labels(source.examples(), renamed, names)
        if hold_out and "train" in source.splits and "validation" not in source.splits:
            source.hold_out_validation(spec.hold_out, _data_seed(recipe))
        sources.append(source)
    return sources


def stop_at_errors(problems: Sequence[Problem], *, skip_bad_rows: bool) -> None:
    errors = [problem for problem in problems if problem.is_error]
    if errors and not skip_bad_rows:
        shown = "\n".join(f"  {error.place}: {error.message}" for error in errors[:_MOST_PROBLEMS_SHOWN])
        raise DataError(
            f"The data has {len(errors)} error(s):\n{shown}\n"
            "Mend them (gbm-mtl check lists them all), or leave those rows out with --skip_bad_rows."
        )
    warnings = [problem for problem in problems if not problem.is_error]
    for problem in warnings[-_MOST_PROBLEMS_SHOWN:]:  # Those about the whole data come after those about one row.
        logger.warning("%s", problem)
    if len(warnings) > _MOST_PROBLEMS_SHOWN:
        logger.warning("There are %d more warnings, which gbm-mtl check lists.", len(warnings) - _MOST_PROBLEMS_SHOWN)
    if errors:
        logger.warning("Skipped %d bad row(s), the first at %s.", len({e.place for e in errors}), errors[0].place)


def read_split(recipe: Recipe, config: GbmMtlConfig, split: str) -> Corpus:
    """One split of a recipe's data, read for a trained model. Labels that the model lacks count against it."""
    own = [replace(task, labels=()) for task in config.task_configs]
    tasks = list({task.name: task for task in (*recipe.task_configs, *own)}.values())
    sources = _read_sources(recipe, tasks, hold_out=True)
    for source in sources:
        source.splits = {split: source.splits.get(split, [])}
    problems = [problem for source in sources for problem in source.problems]
    corpus = Corpus(sources, own, config.language, config.lowercase, config.keep_hyphens, problems)
    split_text = cache(Segmenter(config.language, keep_hyphens=config.keep_hyphens))
    _add_pos_tags(corpus, recipe, split_text)
    _settle_labels(corpus, config)
    corpus.problems += _annotation_problems(corpus.examples(split), own, split_text)
    for task in config.task_configs:
        counts = labels.count_labels(corpus.examples(split), task.name) if task.labels else {}
        for label in (label for label in counts if label not in named_labels(task)):
            place = labels.first_place(corpus.examples(split), task.name, label)
            corpus.warn(place, f"the model has no label '{label}' of '{task.name}', so {counts[label]} will be wrong.")
    return corpus


def read_corpus(
    recipe: Recipe, *, adapt_tasks: bool = False, start: GbmMtlConfig | None = None, hold_out: bool = True
) -> Corpus:
    """With `adapt_tasks`, tasks that the data does not label are dropped. `start` is a checkpoint to go on from."""
    sources = _read_sources(recipe, recipe.task_configs, hold_out=hold_out)
    tasks = recipe.task_configs or _inferred_tasks(sources)
    train = [example for source in sources for example in source.splits.get("train", ())]
    corpus = Corpus(
        sources,
        tasks,
        language=recipe.language or (start.language if start else "en"),
        lowercase=_first(recipe.lowercase, start and start.lowercase, _is_lowercased(train)),
        keep_hyphens=_first(recipe.keep_hyphens, start and start.keep_hyphens, _keeps_hyphens(train)),
        problems=[problem for source in sources for problem in source.problems],
    )
    split = cache(Segmenter(corpus.language, keep_hyphens=corpus.keep_hyphens))
    _add_pos_tags(corpus, recipe, split)
    _handle_leaks(corpus, split, drop=recipe.drop_leaks)
    for source in sources:
        if recipe.max_train_examples and len(source.splits.get("train", ())) > recipe.max_train_examples:
            source.splits["train"] = random.Random(_data_seed(recipe)).sample(
                source.splits["train"], recipe.max_train_examples
            )
    _settle_labels(corpus, start)
    if adapt_tasks:
        _drop_unlabelled_tasks(corpus)
    everything = corpus.examples("train", "validation", "test")
    corpus.problems += _annotation_problems(everything, corpus.tasks, split)
    corpus.tasks = [_fitted(task, corpus) for task in corpus.tasks]
    _note_unknown(corpus)
    return corpus


def _note_unknown(corpus: Corpus) -> None:
    """Tell each example what its source never labels, so that its silence is not learnt as absence."""
    for name, task in build_tasks(corpus.tasks).items():
        by_source = [
            [mark for each in source.examples() for mark in each.marks.get(name, ())] for source in corpus.sources
        ]
        for source, own in zip(corpus.sources, by_source, strict=True):
            if unknown := task.unknown_to(own, [mark for marks in by_source for mark in marks]):
                for example in source.examples():
                    example.unknown[name] = unknown


def _annotation_problems(
    examples: Sequence[Example], tasks: Sequence[TaskConfig], split: checks.SplitText
) -> Iterator[Problem]:
    yield from checks.span_problems(examples, tasks, split)
    for task in tasks:
        if task.to:
            yield from checks.link_problems(examples, task, split)
        if task.pair:
            yield from checks.pair_problems(examples, task.name)


def _data_seed(recipe: Recipe) -> int:
    seed = recipe.training.get("data_seed")
    return DEFAULT_DATA_SEED if seed is None else seed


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


def _add_pos_tags(corpus: Corpus, recipe: Recipe, split: checks.SplitText) -> None:
    task = pos_tags.POS_TASK
    if recipe.pos_tags == "file" or not any(each.name == task and each.kind == "tags" for each in corpus.tasks):
        return
    model = recipe.spacy_model or pos_tags.default_model(corpus.language)
    examples = corpus.examples("train", "validation", "test")
    penn = recipe.pos_tags == "penn"
    if recipe.pos_tags == "auto":
        penn = "NN" in labels.count_labels(examples, task)
        examples = [example for example in examples if task not in example.marks]
    if examples and recipe.pos_tags in ("auto", "universal_if_installed") and not pos_tags.is_installed(model):
        corpus.warn(
            examples[0].place, f"only the data's own '{task}' labels are used: {pos_tags.how_to_install(model)}"
        )
        recipe.pos_tags = "file"
    elif examples:
        logger.info("Tagging the parts of speech of %d examples with %s.", len(examples), model)
        pos_tags.add_pos_tags(examples, model=model, penn=penn, split=split)


def _settle_labels(corpus: Corpus, start: GbmMtlConfig | None) -> None:
    known = {task.name: task.labels for task in start.task_configs} if start else {}
    for task in corpus.tasks:
        if not SCORERS[task.shape].has_labels:
            continue
        examples = corpus.examples("train", "validation", "test")
        listed = task.labels or known.get(task.name, ())
        if task.shape is Shape.SPANS and listed and listed != (task.name,):
            labels.name_untyped(examples, task.name, listed[0] if len(listed) == 1 else task.name)
        merged = labels.unify_spellings(examples, task.name, [*named_labels(task), *known.get(task.name, ())])
        if merged:
            logger.info(
                "Labels of '%s': %s.", task.name, ", ".join(f"{a!r} is read as {b!r}" for a, b in merged.items())
            )
        if task.labels:
            # Elsewhere such a label is only scored, and gets a warning with the others that training lacks.
            unlisted = list(labels.unlisted_labels(corpus.examples("train"), task.name, named_labels(task)))
            corpus.problems += [problem for _, problem in unlisted]
            corpus.drop([example for example, _ in unlisted])
        else:
            corpus.problems += labels.near_misses(examples, task.name)


def named_labels(task: TaskConfig) -> list[str]:
    return list(dict.fromkeys([*task.labels, *task.ignore, *([task.background] if task.background else [])]))


def _handle_leaks(corpus: Corpus, split: checks.SplitText, *, drop: bool) -> None:
    leaks, train = checks.Leaks(split), corpus.examples("train")
    if drop:
        leaked = leaks.among(train, corpus.examples("validation", "test"))
        corpus.drop(leaked)
        logger.info("Dropped %d training example(s) that also occur in validation or test data.", len(leaked))
        return
    for name in ("validation", "test"):
        for source, examples in corpus.split(name).items():
            if leaked := leaks.among(examples, train):
                corpus.problems.append(checks.leak_problem(leaked, len(examples), f"{source} ({name})"))


def _drop_unlabelled_tasks(corpus: Corpus) -> None:
    train = corpus.examples("train")
    labelled = {task.name for task in corpus.tasks if any(example.marks.get(task.name) for example in train)}
    kept = {task.name: task for task in corpus.tasks if labelled >= {task.name, *task.parents}}
    main = corpus.tasks[0].name if corpus.tasks else ""
    if kept.keys() <= {pos_tags.POS_TASK} or (main not in kept and any(main in example.marks for example in train)):
        return  # What is left would not be the model that was asked for. Each task then says what it lacks.
    if dropped := [task.name for task in corpus.tasks if task.name not in kept]:
        logger.warning(
            "Dropped the tasks that the file does not label: %s. Kept: %s.", ", ".join(dropped), ", ".join(kept)
        )
    corpus.tasks = [
        replace(task, neighbours=task.neighbours and tuple(name for name in task.neighbours if name not in dropped))
        for task in kept.values()
    ]


def _fitted(task: TaskConfig, corpus: Corpus) -> TaskConfig:
    """The task with its label names, which come from the training data unless the recipe lists them."""
    seen = [mark for example in corpus.examples("train") for mark in example.marks.get(task.name, ())]
    task = replace(task, **KINDS[task.kind](task).fitted(seen))
    if "labels" in KINDS[task.kind].settings:
        corpus.problems += _label_warnings(task, corpus)
    return task


def _label_warnings(task: TaskConfig, corpus: Corpus) -> Iterator[Problem]:
    trained = labels.count_labels(corpus.examples("train"), task.name)
    if len(trained) == 1 and len(KINDS[task.kind](task).classes) == 1:
        place = labels.first_place(corpus.examples("train"), task.name, next(iter(trained)))
        yield Problem(place, f"'{task.name}' has only the label '{task.labels[0]}', and will always give it.", False)
    for split in ("validation", "test"):
        examples = corpus.examples(split)
        for label, count in labels.count_labels(examples, task.name).items():
            if trained and label not in (*trained, *task.ignore, task.background):
                message = f"the label '{label}' of '{task.name}' is in {split} ({count} times) but not in train."
                yield Problem(labels.first_place(examples, task.name, label), message, is_error=False)


def untrainable_tasks(corpus: Corpus) -> list[str]:
    """A sentence for each task that the training data cannot teach."""
    train = corpus.examples("train")
    if not train:
        return ["There is no training example."]
    if not corpus.tasks:
        return ["No labels were found. Name the columns that hold them in a recipe, or with --columns TASK=COLUMN."]
    faults = []
    for task in corpus.tasks:
        marks = [example.marks[task.name] for example in train if task.name in example.marks]
        if not marks:
            faults.append(f"No training source labels '{task.name}'. Map a column to it under `columns`, or drop it.")
        elif all(m.label is not None and m.label in (task.background, *task.ignore) for each in marks for m in each):
            faults.append(f"The training data has no positive label of '{task.name}', so there is nothing to learn.")
        elif task.pair and not any(example.text_pair for example in train if task.name in example.marks):
            faults.append(f"'{task.name}' reads pairs, but its examples have no text_pair. Map it under `columns`.")
    return faults
