"""What is fitted to the validation data once the weights are final: thresholds, then the calibration of scores."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor

from ..encoding import Window
from ..evaluation.confidence import fitted_calibration
from ..evaluation.scoring import Judged
from ..evaluation.thresholds import tuned_threshold
from ..prediction import Predictor

Judge = Callable[[], list[Judged]]  # The validation data, as the config now decodes it.


class RememberingPredictor(Predictor):
    """Runs the model once, however often the same texts are decoded."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._logits: dict[tuple[tuple[Window, ...], tuple[str, ...]], dict[Window, dict[str, Tensor]]] = {}

    def run_windows(self, windows: list[Window], tasks: list[str], batch_size: int) -> dict[Window, dict[str, Tensor]]:
        key = tuple(windows), tuple(tasks)
        if key not in self._logits:
            self._logits[key] = super().run_windows(windows, tasks, batch_size)
        return self._logits[key]


def forget_tuning(config: Any) -> None:
    config.thresholds, config.calibration = {}, {}


def tune(config: Any, judge: Judge) -> list[Judged]:
    """Store both in `config`, and return the outcomes under them."""

    def judged_at(task: str, threshold: float | None) -> list[Judged]:
        _set_threshold(config, task, threshold)
        return [each for each in judge() if each.task.name == task]

    forget_tuning(config)
    for task in sorted(config.task_configs, key=lambda task: len(task.parents)):  # Links join the spans that are kept.
        if task.tune_threshold:
            _set_threshold(config, task.name, tuned_threshold(partial(judged_at, task.name)))

    judged = judge()
    names = [task.name for task in config.task_configs]
    pooled = {name: [v for each in judged if each.task.name == name for v in each.verdicts] for name in names}
    fits = {name: fit for name, verdicts in pooled.items() if (fit := fitted_calibration(verdicts))}
    config.calibration = {name: list(fit) for name, fit in fits.items()}
    return [each.calibrated(fits[each.task.name]) if each.task.name in fits else each for each in judged]


def _set_threshold(config: Any, task: str, threshold: float | None) -> None:
    config.thresholds.pop(task, None)
    if threshold is not None:
        config.thresholds[task] = threshold
