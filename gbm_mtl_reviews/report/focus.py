"""One group of reviews that a report is about, with the rest as its benchmark."""

from collections.abc import Sequence

import numpy as np

from modeling_gbm_mtl.model.errors import UsageError, suggest

from ..intake.columns import read_columns
from ..intake.groups import Groups, group_key
from ..intake.options import ColumnOptions
from ..reviews import Review
from .figures import Focus


def read_focus(reviews: Sequence[Review], column: str, value: str) -> Focus:
    """Values are one group where --by would make them one."""
    try:
        (by,) = read_columns(reviews, ColumnOptions(rating="none", date="none", by=[column])).groups
    except UsageError as error:
        raise UsageError(str(error).replace("--by", "--focus")) from None
    name = next((each for each in dict.fromkeys(by.values) if group_key(each) == group_key(value)), None)
    if name is None:
        hint = suggest(value, by.names[: by.named])
        raise UsageError(f"--focus: no review has '{value}' in '{by.column}'. {hint}".strip())
    is_inside = np.array([each == name for each in by.values], dtype=bool)
    if is_inside.all():
        raise UsageError(f"--focus: every review has '{name}' in '{by.column}', so there is no rest to compare with.")
    return Focus(by.column, name, is_inside)


def compared_groups(by: Groups, focus: Focus | None) -> np.ndarray:
    """Each review's group, or -1 outside the focus. The focus's own column compares all reviews."""
    return np.where(focus.is_inside, by.group_of, -1) if focus and focus.column != by.column else by.group_of
