"""The corpus's labels: one spelling for each, the tasks that have any, and the names that a model will have."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from data_scripts import labels, pos_tags
from data_scripts.public import SPLITS

from ..evaluation.metrics import scorer_of
from ..model.kinds import KINDS, build_tasks
from ..model.task_config import Shape, TaskConfig
from .contents import Corpus
from .schema import Recipe

logger = logging.getLogger(__name__)

NAME_LISTS = ("labels", "categories")  # The settings that name a head's rows.


def add_pos_tags(corpus: Corpus, recipe: Recipe) -> None:
    task = pos_tags.POS_TASK
    if recipe.pos_tags == "file" or not any(each.name == task and each.shape is Shape.TAGS for each in corpus.tasks):
        return
    model = recipe.spacy_model or pos_tags.default_model(corpus.language)
    wanting = [source for source in corpus.sources if task in (recipe.sources[source.name].tasks or [task])]
    examples = [example for split in SPLITS for source in wanting for example in source.splits.get(split, ())]
    penn = recipe.pos_tags == "penn"
    if recipe.pos_tags == "auto":
        penn = "NN" in labels.count_labels(examples, task)
        examples = [example for example in examples if task not in example.marks]
    if examples and recipe.pos_tags in ("auto", "universal_if_installed") and not pos_tags.is_installed(model):
        if not recipe.replay:  # There the checkpoint gives them.
            corpus.warn(
                examples[0].place, f"only the data's own '{task}' labels are used: {pos_tags.how_to_install(model)}"
            )
        corpus.lacks_tagger = True
    elif examples:
        logger.info("Tagging the parts of speech of %d examples with %s.", len(examples), model)
        pos_tags.add_pos_tags(examples, model=model, penn=penn, split=corpus.split_text)


def settle_spellings(corpus: Corpus, trained: Sequence[TaskConfig]) -> None:
    """`trained` are a checkpoint's tasks, whose spellings win."""
    known = {task.name: task.labels for task in trained}
    known_categories = {task.name: task.categories for task in trained}
    for task in (task for task in corpus.tasks if scorer_of(task).has_labels):
        examples = corpus.examples(*SPLITS)
        listed = task.labels or known.get(task.name, ())
        if task.shape is Shape.SPANS and listed and listed != (task.name,):
            labels.name_untyped(examples, task.name, listed[0] if len(listed) == 1 else task.name)
        merged = labels.unify_spellings(examples, task.name, [*named_labels(task), *known.get(task.name, ())])
        merged |= labels.unify_categories(examples, task.name, [*task.categories, *known_categories.get(task.name, ())])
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


def tasks_known_to(trained: Sequence[TaskConfig], corpus: Corpus) -> list[str]:
    """Those that a checkpoint can teach, so that they need no labels. Data without any label is at fault still."""
    has_labels = any(example.marks for example in corpus.examples("train"))
    known = {(task.name, task.kind) for task in trained if has_labels}
    return [task.name for task in corpus.tasks if (task.name, task.kind) in known]


def drop_unlabelled_tasks(corpus: Corpus) -> None:
    train = corpus.examples("train")
    labelled = {task.name for task in corpus.tasks if any(example.marks.get(task.name) for example in train)}
    labelled.update(corpus.known_tasks)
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


def fitted_task(task: TaskConfig, corpus: Corpus, trained: Sequence[TaskConfig]) -> TaskConfig:
    """With the names that the recipe does not list: those of the training data, and of the checkpoint's same task."""
    seen = [mark for example in corpus.examples("train") for mark in example.marks.get(task.name, ())]
    old = next((each for each in trained if (each.name, each.kind) == (task.name, task.kind)), None)
    if old and not seen:
        return replace(task, **{key: getattr(task, key) or getattr(old, key) for key in (*NAME_LISTS, "value_range")})
    fitted = replace(task, **KINDS[task.kind](task).fitted(seen))
    for key in (key for key in NAME_LISTS if old and not getattr(task, key)):
        found, known = set(getattr(fitted, key)), [name for name in getattr(old, key) if name not in task.ignore]
        # A file that shares no name with the checkpoint brings a scheme of its own.
        if found <= {*known} or (found - {task.background}) & {*known}:
            grown = sorted({*known, *found}, key=lambda name: (name != task.background, name))
            names = known if found <= {*known} else grown
            fitted = replace(fitted, **{key: tuple(names)})  # type: ignore[arg-type]
    return fitted


def warn_of_labels(corpus: Corpus) -> None:
    train = corpus.examples("train")
    for name, task in build_tasks(corpus.tasks).items():
        trained = labels.count_labels(train, name) if "labels" in task.settings else {}
        if len(trained) == 1 and len(task.classes) == 1:
            place = labels.first_place(train, name, next(iter(trained)))
            corpus.warn(place, f"'{name}' has only the label '{task.classes[0]}', and will always give it.")
        known = task.config.labels if name in corpus.known_tasks else ()
        for split in ("validation", "test") if trained else ():
            examples = corpus.examples(split)
            for label, count in labels.count_labels(examples, name).items():
                if label not in (*trained, *task.config.ignore, task.config.background, *known):
                    message = f"the label '{label}' of '{name}' is in {split} ({count} times) but not in train."
                    corpus.warn(labels.first_place(examples, name, label), message)


def note_unknown(corpus: Corpus) -> None:
    """Tell each example what its source never labels, so that its silence is not learnt as absence."""
    for name, task in build_tasks(corpus.tasks).items():
        by_source = [
            [mark for each in source.examples() for mark in each.marks.get(name, ())] for source in corpus.sources
        ]
        for source, own in zip(corpus.sources, by_source, strict=True):
            if unknown := task.unknown_to(own, [mark for marks in by_source for mark in marks]):
                for example in source.examples():
                    example.unknown[name] = unknown
