"""A new model that starts from a trained one, whose tasks and labels may differ."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import torch

from ..corpora.contents import Corpus
from ..corpora.labelling import NAME_LISTS
from ..corpora.recipe import FINE_TUNING_STEPS, built_in_names, load_recipe
from ..corpora.schema import ARCHITECTURE, MODEL_SETTINGS, Recipe, task_settings
from ..model.bridges import BRIDGES
from ..model.configuration_gbm_mtl import GbmMtlConfig
from ..model.errors import UsageError
from ..model.kinds import KINDS
from ..model.modeling_gbm_mtl import GbmMtlForTokenClassification
from ..model.task import Task
from ..model.task_config import STATEMENTS_KIND, TaskConfig
from ..model.token_heads import Head
from ..model.towers import module_key
from ..runtime.checkpoints import load_config, load_model, load_tokenizer
from ..runtime.included import sibling_of
from .arguments import trainer_arguments

logger = logging.getLogger(__name__)


def checkpoints_recipe(checkpoint: str) -> dict[str, Any]:
    """Its tasks, without what the new data will settle."""
    config = load_recipe(checkpoint) if checkpoint in built_in_names() else load_config(checkpoint)
    tasks = []
    for task in config.task_configs:
        listed = replace(task, neighbours=None, value_range=None, categories=())
        unlisted = replace(listed, labels=())
        tasks.append(listed if KINDS[task.kind](task).gives_embeddings else unlisted)  # A cosine's labels are ordered.
    return {"tasks": task_settings(tasks), "main_task": config.main_task, "replay": True}


def with_enough_steps(recipe: Recipe, corpus: Corpus, start: GbmMtlConfig | None) -> Recipe:
    """A run that `min_steps` lengthens is evaluated only at its end: its few held-out texts cannot pick an epoch.

    With replay, each step also has a batch of other texts, and an epoch is still one pass over the data.
    """
    if recipe.replay and "schedule" not in recipe.training:
        recipe = recipe.but(training=recipe.training | {"schedule": "summed"})
    is_advised = recipe.fine_tuning and recipe.min_steps == recipe.fine_tuning.min_steps
    if is_advised and start and _has_new_names(corpus.tasks, start):  # The advice is for a checkpoint's own heads.
        recipe = recipe.but(min_steps=max(recipe.min_steps or 0, FINE_TUNING_STEPS))
    if not (recipe.min_steps or recipe.replay) or recipe.training.get("max_steps", 0) > 0:
        return recipe
    arguments = trainer_arguments(recipe.training)
    batch = arguments.per_device_train_batch_size * arguments.gradient_accumulation_steps * arguments.world_size
    sentences = sum(1 if each.words else len(corpus.split_text(each.text)) for each in corpus.examples("train"))
    between = ceil(sentences / batch)
    steps = ceil(between * arguments.num_train_epochs)
    if recipe.min_steps and steps < recipe.min_steps:
        logger.info("The training data is small, so the run takes %d steps (--min_steps).", recipe.min_steps)
        steps = between = recipe.min_steps
    elif not recipe.replay:
        return recipe
    on_the_way = dict.fromkeys(["eval_steps", "save_steps"], between)
    return recipe.but(training=on_the_way | recipe.training | {"max_steps": steps})


def _has_new_names(tasks: Sequence[TaskConfig], start: GbmMtlConfig) -> bool:
    def names(configs: Sequence[TaskConfig]) -> set[tuple[str, ...]]:
        return {(task.name, task.kind, name) for task in configs for name in ("", *task.labels, *task.categories)}

    return not names(tasks) <= names(start.task_configs)


def continued(recipe: Recipe, settings: Mapping[str, Any]) -> tuple[GbmMtlForTokenClassification, Any, set[str]]:
    """The model and the tokenizer that go on from `init_from`, and the parameters that are new or have grown."""
    if recipe.encoder:
        raise UsageError("--init_from brings its own encoder. Leave --encoder out.")
    old = load_model(str(recipe.init_from), dtype=torch.float32)
    if old.config.lowercase and not settings["lowercase"]:
        raise UsageError("--init_from keeps the checkpoint's lower-casing. Leave lowercase out.")
    config = _continued_config(old.config, recipe.task_configs, settings)
    sibling = old.source_folder and sibling_of(old.source_folder)
    if sibling and _statement_labels(config) == _statement_labels(old.config):
        config.sibling = sibling.name  # Or the reviews in its languages would drop out of the counts.
    model, shapes = _continued_model(old, config), {name: each.shape for name, each in old.named_parameters()}
    fresh = {name for name, each in model.named_parameters() if shapes.get(name) != each.shape}
    return model, load_tokenizer(str(recipe.init_from)), fresh


def _statement_labels(config: GbmMtlConfig) -> dict[str, set[str]]:
    return {task.name: {*task.labels} for task in config.task_configs if task.kind == STATEMENTS_KIND}


def _continued_config(old: GbmMtlConfig, tasks: Sequence[TaskConfig], settings: Mapping[str, Any]) -> GbmMtlConfig:
    """Kept tasks read the towers that they were trained to read, so a dropped task's tower may have to stay."""
    for name in ARCHITECTURE:
        if settings.get(name, getattr(old, name)) != getattr(old, name):
            raise UsageError(f"--init_from keeps the checkpoint's {name}, {getattr(old, name)}. Leave {name} out.")
    old_tasks = {task.name: task for task in old.task_configs}
    old_reads = {name: task.neighbours or () for name, task in old_tasks.items()} | old.headless_towers
    has_bridges = old.num_blocks > 1 and BRIDGES[old.bridge] is not None
    tasks = [
        replace(task, neighbours=tuple(old_reads[task.name]))
        if has_bridges and task.neighbours is None and task.name in old_reads
        else task
        for task in tasks
    ]
    tasks = [_scored_as_before(task, old_tasks[task.name]) if task.name in old_tasks else task for task in tasks]
    headless: dict[str, list[str]] = {}
    read = [name for task in tasks for name in task.neighbours or ()]
    while read:
        name = read.pop(0)
        if name in old_reads and name not in headless and all(task.name != name for task in tasks):
            headless[name] = list(old_reads[name])
            read += headless[name]
    inherited = {name: getattr(old, name) for name in MODEL_SETTINGS}
    same = [task.name for task in tasks if task.name in old_tasks and _keeps_its_head(task, old_tasks[task.name])]
    for tuning in ("thresholds", "calibration"):
        inherited[tuning] = {name: value for name, value in getattr(old, tuning).items() if name in same}
    return GbmMtlConfig(
        encoder_config=old.encoder_config, tasks=tasks, headless_towers=headless, **(inherited | dict(settings))
    )


def _keeps_its_head(task: TaskConfig, old: TaskConfig) -> bool:
    return task.kind == old.kind and bool({*task.labels} & {*old.labels} or not old.labels)


def _scored_as_before(task: TaskConfig, old: TaskConfig) -> TaskConfig:
    """A linear head that is reused works in the range that it was trained with. New categories hide no opinion."""
    if task.kind == old.kind and task.categories and (old.category_apart or not {*task.categories} & {*old.categories}):
        task = replace(task, category_apart=True)
    with torch.device("meta"):  # Only to see what the heads would be, which must not draw random numbers.
        head, old_head = (KINDS[each.kind](each).head(1) for each in (task, old))
    is_reused = task.kind == old.kind and type(head) is type(old_head) and isinstance(head, Head)
    return replace(task, value_range=old.value_range) if is_reused else task


@torch.no_grad()
def _continued_model(old: GbmMtlForTokenClassification, config: GbmMtlConfig) -> GbmMtlForTokenClassification:
    """Weights follow the names of tasks."""
    new = GbmMtlForTokenClassification(config)
    body = {key: value for key, value in old.state_dict().items() if not key.startswith("heads.")}
    new.load_state_dict(body, strict=False)
    for name, task in new.tasks.items():
        key = module_key(name)
        if name not in old.tasks or old.tasks[name].config.kind != task.config.kind:
            logger.warning("The task '%s' is new, and its head starts fresh.", name)
        elif type(new.heads[key]) is not type(old.heads[key]):
            logger.warning("The task '%s' reads its pairs in another way, and its head starts fresh.", name)
        else:
            _take_rows(new.heads[key], task, old.heads[key], old.tasks[name])
    for name in old.tasks:
        if name not in new.tasks:
            stays = "; its tower stays, since another reads it" if name in config.headless_towers else ""
            logger.warning("The task '%s' is dropped%s.", name, stays)
    return new


def _take_rows(head: Any, task: Task, old_head: Any, old: Task) -> None:
    """The rows of a head follow the names of labels."""
    if hasattr(head, "take_rows"):
        head.take_rows(old_head, old.config, task.config)
    elif isinstance(head, Head):
        for row, label in enumerate(task.classes):
            if label in old.classes:
                old_row = old.classes.index(label)
                head.weight[row], head.bias[row] = old_head.weight[old_row], old_head.bias[old_row]
    else:
        head.load_state_dict(old_head.state_dict())
    for key in NAME_LISTS:
        names, old_names = getattr(task.config, key), getattr(old.config, key)
        if fresh := [name for name in names if name not in old_names]:
            logger.warning("New %s of '%s' start fresh: %s.", key, task.name, ", ".join(fresh))
        if gone := [name for name in old_names if name not in names]:
            logger.warning("%s of '%s' that are dropped: %s.", key.capitalize(), task.name, ", ".join(gone))
