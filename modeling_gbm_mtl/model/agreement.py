"""In a model that finds statements, an opinion is a statement's detail, and never contradicts it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from .annotations import Mark, Range
from .task_config import STATEMENTS_KIND, Shape, TaskConfig

_CONTRARY = {"complaint": "positive", "request": "positive", "praise": "negative"}


def statement_task(tasks: Sequence[TaskConfig]) -> tuple[str, ...]:
    """The name of the task that opinions must agree with, if there is one."""
    return tuple(task.name for task in tasks if task.kind == STATEMENTS_KIND and {*task.labels} & {*_CONTRARY})[:1]


def detail_tasks(tasks: Sequence[TaskConfig]) -> set[str]:
    """Whole opinions and their plain parts, which are sought only in the sentences that have a statement."""
    wholes = {task.name for task in tasks if task.shape is Shape.TUPLES}
    if not (wholes and statement_task(tasks)):
        return set()
    parts = {task.name for task in tasks if task.kind == "spans" and task.name in ("aspect", "opinion")}
    return wholes | parts | {task.name for task in tasks if task.shape is Shape.SPAN_LABEL and task.of in parts}


def statements_at(span: Range | None, statements: Sequence[Mark]) -> Sequence[Mark]:
    """Those that share a character with `span`. `statements` are in the order of the text."""
    start, end = span or (0, 0)
    first = bisect_right(statements, start, key=lambda each: (each.span or (0, 0))[1])
    return statements[first : bisect_left(statements, end, key=lambda each: (each.span or (0, 0))[0])]


def contradicts(polarity: str | None, statements: Sequence[Mark]) -> bool:
    return any(_CONTRARY.get(each.label or "") == polarity for each in statements)
