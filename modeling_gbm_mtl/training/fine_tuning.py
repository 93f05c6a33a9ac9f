"""A new model that starts from a trained one, whose tasks and labels may differ."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from ..bridges import BRIDGES
from ..configuration_gbm_mtl import GbmMtlConfig
from ..corpora.recipe import ARCHITECTURE, MODEL_SETTINGS
from ..errors import UsageError
from ..modeling_gbm_mtl import GbmMtlForTokenClassification
from ..task import Head
from ..task_config import TaskConfig
from ..towers import module_key

logger = logging.getLogger(__name__)


def continued_config(old: GbmMtlConfig, tasks: Sequence[TaskConfig], settings: Mapping[str, Any]) -> GbmMtlConfig:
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
    return GbmMtlConfig(
        encoder_config=old.encoder_config, tasks=tasks, headless_towers=headless, **(inherited | dict(settings))
    )


def _in_trained_units(task: TaskConfig, old: TaskConfig) -> TaskConfig:
    """A linear head that is reused works in the range that it was trained with. A cosine spans any."""
    is_reused = task.kind == old.kind and (task.pair == "combined") == (old.pair == "combined")
    return replace(task, value_range=old.value_range) if is_reused and "cosine" not in (task.pair, old.pair) else task


@torch.no_grad()
def continued_model(old: GbmMtlForTokenClassification, config: GbmMtlConfig) -> GbmMtlForTokenClassification:
    """Weights follow the names of tasks, and the rows of a head follow the names of labels."""
    new = GbmMtlForTokenClassification(config)
    body = {key: value for key, value in old.state_dict().items() if not key.startswith("heads.")}
    new.load_state_dict(body, strict=False)
    for name, task in new.tasks.items():
        if name not in old.tasks or old.tasks[name].config.kind != task.config.kind:
            logger.warning("The task '%s' is new, and its head starts fresh.", name)
            continue
        head, old_head = new.heads[module_key(name)], old.heads[module_key(name)]
        if type(head) is not type(old_head):
            logger.warning("The task '%s' reads its pairs in another way, and its head starts fresh.", name)
            continue
        if not (isinstance(head, Head) and isinstance(old_head, Head)):
            head.load_state_dict(old_head.state_dict())
            continue
        old_rows = {label: row for row, label in enumerate(old.tasks[name].classes)}
        for row, label in enumerate(task.classes):
            if label in old_rows:
                head.weight[row], head.bias[row] = old_head.weight[old_rows[label]], old_head.bias[old_rows[label]]
        if fresh := [label for label in task.classes if label not in old_rows]:
            logger.warning("New labels of '%s' start fresh: %s.", name, ", ".join(fresh))
        if gone := [label for label in old_rows if label not in task.classes]:
            logger.warning("Labels of '%s' that are dropped: %s.", name, ", ".join(gone))
    for name in old.tasks:
        if name not in new.tasks:
            stays = "; its tower stays, since another reads it" if name in config.headless_towers else ""
            logger.warning("The task '%s' is dropped%s.", name, stays)
    return new
