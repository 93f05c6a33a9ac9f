"""In a model that finds statements, an opinion is a statement's detail, and never contradicts it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from .annotations import Mark, Range
from .task_config import STATEMENTS_KIND, TaskConfig

_CONTRARY = {"complaint": "positive", "request": "positive", "praise": "negative"}


def statement_task(tasks: Sequence[TaskConfig]) -> tuple[str, ...]:
    """The name of the task that opinions must agree with, if there is one."""
    return tuple(task.name for task in tasks if task.kind == STATEMENTS_KIND and {*task.labels} & {*_CONTRARY})[:1]


def statements_at(span: Range | None, statements: Sequence[Mark]) -> Sequence[Mark]:
    """Those that share a character with `span`. `statements` are in the order of the text."""
    start, end = span or (0, 0)
    first = bisect_right(statements, start, key=lambda each: (each.span or (0, 0))[1])
    return statements[first : bisect_left(statements, end, key=lambda each: (each.span or (0, 0))[0])]


def contradicts(polarity: str | None, statements: Sequence[Mark]) -> bool:
    return any(_CONTRARY.get(each.label or "") == polarity for each in statements)
