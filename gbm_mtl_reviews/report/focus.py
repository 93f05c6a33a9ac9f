"""One group of reviews that a report is about, with the rest as its benchmark."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from modeling_gbm_mtl.model.errors import UsageError, suggest

from ..intake.columns import read_columns
from ..intake.groups import Groups
from ..intake.options import ColumnOptions
from ..reviews import Review
from .figures import Focus


def read_focus(reviews: Sequence[Review], column: str, value: str) -> Focus:
    """Values are one group where --by would make them one."""
    options = ColumnOptions(rating="none", date="none", by=[column])
    try:
        (by,) = read_columns(reviews, options).groups
    except UsageError as error:
        raise UsageError(str(error).replace("--by", "--focus")) from None
    key = _key(value)
    is_inside = np.array([_key(each) == key for each in by.values], dtype=bool)
    if not is_inside.any():
        commonest = [each for each, _ in Counter(filter(None, by.values)).most_common(20)]
        raise UsageError(f"--focus: no review has '{value}' in '{by.column}'. {suggest(value, commonest)}".strip())
    first = int(is_inside.argmax())
    if by.group_of[first] < by.named:
        is_inside, value = by.group_of == by.group_of[first], by.names[by.group_of[first]]
    if is_inside.all():
        raise UsageError(f"--focus: every review has '{value}' in '{by.column}', so there is no rest to compare with.")
    return Focus(by.column, value, is_inside)


def compared_groups(by: Groups, focus: Focus | None) -> np.ndarray:
    """Each review's group, or -1 outside the focus. The focus's own column compares all reviews."""
    return np.where(focus.is_inside, by.group_of, -1) if focus and focus.column != by.column else by.group_of


def _key(value: str) -> str:
    return " ".join(value.split()).casefold()
