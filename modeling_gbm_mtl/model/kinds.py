"""The table of task kinds, and the rules that a set of tasks must keep."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from graphlib import TopologicalSorter

from .errors import UsageError, require_known
from .link_tasks import Links
from .statement_tasks import Statements
from .task import Task
from .task_config import RESERVED_NAMES, SHAPE_OF_KIND, STATEMENTS_KIND, Shape, TaskConfig
from .text_tasks import Label, Labels, Value
from .tuple_tasks import Tuples
from .word_tasks import SpanLabel, Spans, Tags

KINDS: dict[str, type[Task]] = {}


def register_kind(name: str, kind: type[Task]) -> None:
    """Let recipes name this kind. Its shape tells the readers, the scorers, the writers and the report the rest."""
    KINDS[name], SHAPE_OF_KIND[name] = kind, kind.shape


register_kind("spans", Spans)
register_kind(STATEMENTS_KIND, Statements)
register_kind("tags", Tags)
register_kind("span_label", SpanLabel)
register_kind("links", Links)
register_kind("tuples", Tuples)
register_kind("label", Label)
register_kind("labels", Labels)
register_kind("value", Value)

_SETTINGS_OF_EVERY_KIND = ("name", "kind", "neighbours", "weight")


def build_tasks(configs: Iterable[TaskConfig]) -> dict[str, Task]:
    return {config.name: KINDS[config.kind](config) for config in configs}


def decoding_order(configs: Sequence[TaskConfig]) -> dict[str, tuple[str, ...]]:
    """Each task with the tasks that it decodes from, which come before it."""
    needs = {name: task.needs(configs) for name, task in build_tasks(configs).items()}
    return {name: needs[name] for name in TopologicalSorter(needs).static_order()}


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
    with_spans = [task.name for task in tasks if task.shape is Shape.SPANS]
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
    kind(task).check_settings()
    if len({*task.labels, *task.ignore}) < len(task.labels) + len(task.ignore):
        raise UsageError(f"Task '{task.name}' lists a label twice in `labels` and `ignore`.")
    if task.labels and task.background is not None:
        require_known(task.background, task.labels, f"The background of task '{task.name}'")
