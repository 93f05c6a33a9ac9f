"""A new model that starts from a trained one, whose tasks and labels may differ."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import torch

from ..corpora.contents import Corpus
from ..corpora.labelling import NAME_LISTS
from ..corpora.recipe import built_in_names, load_recipe
from ..corpora.schema import ARCHITECTURE, MODEL_SETTINGS, Recipe, task_settings
from ..model.bridges import BRIDGES
from ..model.configuration_gbm_mtl import GbmMtlConfig
from ..model.errors import UsageError
from ..model.kinds import KINDS
from ..model.modeling_gbm_mtl import GbmMtlForTokenClassification
from ..model.task import Task
from ..model.task_config import TaskConfig
from ..model.token_heads import Head
from ..model.towers import module_key
from ..runtime.checkpoints import load_config, load_model, load_tokenizer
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
    return {"tasks": task_settings(tasks), "main_task": config.main_task}


def with_enough_steps(recipe: Recipe, corpus: Corpus) -> Recipe:
    """A run that `min_steps` lengthens is evaluated only at its end: its few held-out texts cannot pick an epoch."""
    if not recipe.min_steps or recipe.training.get("max_steps", 0) > 0:
        return recipe
    arguments = trainer_arguments(recipe.training)
    batch = arguments.per_device_train_batch_size * arguments.gradient_accumulation_steps * arguments.world_size
    sentences = sum(1 if each.words else len(corpus.split_text(each.text)) for each in corpus.examples("train"))
    if ceil(sentences / batch) * arguments.num_train_epochs >= recipe.min_steps:
        return recipe
    logger.info("The training data is small, so the run takes %d steps (--min_steps).", recipe.min_steps)
    at_the_end = dict.fromkeys(["eval_steps", "save_steps"], recipe.min_steps)
    return recipe.but(training=at_the_end | recipe.training | {"max_steps": recipe.min_steps})


def continued(recipe: Recipe, settings: Mapping[str, Any]) -> tuple[GbmMtlForTokenClassification, Any]:
    """The model and the tokenizer that go on from the recipe's `init_from`."""
    if recipe.encoder:
        raise UsageError("--init_from brings its own encoder. Leave --encoder out.")
    old = load_model(str(recipe.init_from), dtype=torch.float32)
    if old.config.lowercase and not settings["lowercase"]:
        raise UsageError("--init_from keeps the checkpoint's lower-casing. Leave lowercase out.")
    config = _continued_config(old.config, recipe.task_configs, settings)
    return _continued_model(old, config), load_tokenizer(str(recipe.init_from))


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
    tasks = [_in_trained_units(task, old_tasks[task.name]) if task.name in old_tasks else task for task in tasks]
    headless: dict[str, list[str]] = {}
    read = [name for task in tasks for name in task.neighbours or ()]
    while read:
        name = read.pop(0)
        if name in old_reads and name not in headless and all(task.name != name for task in tasks):
            headless[name] = list(old_reads[name])
            read += headless[name]
    inherited = {name: getattr(old, name) for name in MODEL_SETTINGS}
    same = [task.name for task in tasks if task.name in old_tasks and task.kind == old_tasks[task.name].kind]
    inherited["thresholds"] = {name: least for name, least in old.thresholds.items() if name in same}
    return GbmMtlConfig(
        encoder_config=old.encoder_config, tasks=tasks, headless_towers=headless, **(inherited | dict(settings))
    )


def _in_trained_units(task: TaskConfig, old: TaskConfig) -> TaskConfig:
    """A linear head that is reused works in the range that it was trained with."""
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
