"""The least raw score that a task reports, chosen on validation data."""

from collections.abc import Callable, Sequence
from statistics import fmean

from .metrics import micro
from .scoring import Judged

FEWEST_GOLD = 100  # Fewer would fit the noise.
_GRID = [step / 20 for step in range(1, 20)]


def tuned_threshold(judged_at: Callable[[float | None], Sequence[Judged]]) -> float | None:
    """The threshold with the best main score, or None if none beats the task's own rule.

    `judged_at` gives one task's outcomes on each source.
    """
    untuned = judged_at(None)
    if sum(micro(each.all_outcomes, each.task.background).gold for each in untuned) < FEWEST_GOLD:
        return None
    scores = [_main_score(judged_at(threshold)) for threshold in _GRID]
    # Each is judged with the two beside it, so that a lucky peak does not win.
    best = max(range(1, len(_GRID) - 1), key=lambda index: (fmean(scores[index - 1 : index + 2]), scores[index]))
    return _GRID[best] if scores[best] > _main_score(untuned) else None


def _main_score(judged: Sequence[Judged]) -> float:
    return fmean(next(iter(each.score(each.all_outcomes).values())) for each in judged)
