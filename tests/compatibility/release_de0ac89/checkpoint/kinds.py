"""The table of task kinds, and the rules that a set of tasks must keep."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from difflib import get_close_matches

from .annotations import RESERVED_NAMES, TaskConfig
from .errors import UsageError
from .link_tasks import Links
from .pairs import PAIR_READINGS
from .task import Task
from .text_heads import TEXT_POOLINGS
from .text_tasks import Label, Labels, Value
from .word_tasks import SpanLabel, Spans, Tags

KINDS: dict[str, type[Task]] = {
    "spans": Spans,
    "tags": Tags,
    "span_label": SpanLabel,
    "links": Links,
    "label": Label,
    "labels": Labels,
    "value": Value,
}

_SETTINGS_OF_EVERY_KIND = ("name", "kind", "neighbours", "weight")


def build_tasks(configs: Iterable[TaskConfig]) -> dict[str, Task]:
    return {config.name: KINDS[config.kind](config) for config in configs}


def require_known(name: str, valid: Collection[str], what: str) -> None:
    if name not in valid:
        nearest = get_close_matches(name, list(valid), n=1)
        hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
        raise UsageError(f"{what}: '{name}' is unknown.{hint} Choose from: {', '.join(valid) or '(none)'}.")


def check_tasks(tasks: Sequence[TaskConfig], *, other_towers: Collection[str] = ()) -> None:
    names = [task.name for task in tasks]
    for task in tasks:
        if task.name in RESERVED_NAMES or not task.name.strip() or names.count(task.name) > 1:
            raise UsageError(
                f"A task cannot be named '{task.name}': each needs a name of its own, and these are reserved: "
                f"{', '.join(RESERVED_NAMES)}."
            )
        require_known(task.kind, KINDS, f"The kind of task '{task.name}'")
        _check_settings(task)
    with_spans = [task.name for task in tasks if KINDS[task.kind].has_spans]
    for task in tasks:
        for parent in task.parents:
            require_known(parent, with_spans, f"Task '{task.name}' must name a task of the kind spans in `of` and `to`")
        for neighbour in task.neighbours or ():
            others = [name for name in (*names, *other_towers) if name != task.name]
            require_known(neighbour, others, f"The neighbours of task '{task.name}'")


def _check_settings(task: TaskConfig) -> None:
    kind = KINDS[task.kind]
    for setting in fields(task):
        is_set = getattr(task, setting.name) != setting.default
        if is_set and setting.name not in (*_SETTINGS_OF_EVERY_KIND, *kind.settings):
            raise UsageError(
                f"Task '{task.name}' is of the kind {task.kind}, which has no `{setting.name}`. "
                f"Its settings are: {', '.join((*_SETTINGS_OF_EVERY_KIND[2:], *kind.settings))}."
            )
        if not is_set and setting.name in kind.required:
            raise UsageError(f"Task '{task.name}' is of the kind {task.kind}, and needs `{setting.name}: TASK`.")
    require_known(task.pooling, TEXT_POOLINGS, f"The pooling of task '{task.name}'")
    if isinstance(task.pair, str):
        require_known(task.pair, PAIR_READINGS, f"How task '{task.name}' reads a `pair`")
    if fault := kind(task).fault():
        raise UsageError(f"Task '{task.name}' {fault}")
    if len({*task.labels, *task.ignore}) < len(task.labels) + len(task.ignore):
        raise UsageError(f"Task '{task.name}' lists a label twice in `labels` and `ignore`.")
    if task.labels and task.background is not None:
        require_known(task.background, task.labels, f"The background of task '{task.name}'")
