"""What is fitted to the validation data once the weights are final: thresholds, then the calibration of scores."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from torch import Tensor

from ..evaluation.confidence import fitted_calibration
from ..evaluation.metrics import micro, scorer_of
from ..evaluation.scoring import Judged
from ..evaluation.thresholds import FEWEST_GOLD, tuned_threshold
from ..model.calibration import Calibration
from ..model.encoding import Window
from ..model.kinds import decoding_order
from ..model.prediction import Predictor

logger = logging.getLogger(__name__)

FEWEST_TEXTS = 30  # A few long texts hold many cases, but these are too alike to stand for other texts.

Judge = Callable[[], list[Judged]]  # The validation data, as the config now decodes it.


class Tuning(NamedTuple):
    thresholds: Mapping[str, float] = {}
    calibration: Mapping[str, Sequence[float]] = {}


_UNTUNED = Tuning()


class RememberingPredictor(Predictor):
    """Runs the model once, however often the same texts are decoded."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._logits: dict[tuple[str, ...], dict[Window, dict[str, Tensor]]] = {}

    def run_windows(self, windows: list[Window], tasks: list[str], batch_size: int) -> dict[Window, dict[str, Tensor]]:
        known = self._logits.setdefault(tuple(tasks), {})
        known |= super().run_windows([window for window in windows if window not in known], tasks, batch_size)
        return known


def forget_tuning(config: Any) -> None:
    config.thresholds, config.calibration = {}, {}


def tune(config: Any, judge: Judge, earlier: Tuning = _UNTUNED) -> list[Judged]:
    """Store both in `config`, and return the outcomes under them. With too little data, the earlier ones stay."""

    def judged_at(task: str, threshold: float | None) -> list[Judged]:
        _set_threshold(config, task, threshold)
        return [each for each in judge() if each.task.name == task]

    forget_tuning(config)
    tasks = {task.name: task for task in config.task_configs}
    for name in (name for name in decoding_order(config.task_configs) if tasks[name].tune_threshold):
        own = judged_at(name, None)
        gold = sum(micro(each.all_outcomes, each.task.background).gold for each in own)
        if gold >= FEWEST_GOLD and _texts(own) >= FEWEST_TEXTS:
            _set_threshold(config, name, tuned_threshold(partial(judged_at, name)))
        else:
            _set_threshold(config, name, earlier.thresholds.get(name))
            kept = "the checkpoint's" if name in earlier.thresholds else "the default"
            logger.info("There is too little validation data to tune the threshold of '%s', so %s stays.", name, kept)

    judged, fits, too_few = judge(), {}, []
    for name in (name for name, task in tasks.items() if scorer_of(task).has_labels):
        own = [each for each in judged if each.task.name == name]
        verdicts = [verdict for each in own for verdict in each.verdicts]
        if _texts(own) >= FEWEST_TEXTS and (fit := fitted_calibration(verdicts)):
            fits[name] = fit
        elif name in earlier.calibration:
            fits[name] = Calibration(*earlier.calibration[name])
        elif _texts(own) < FEWEST_TEXTS:
            too_few.append(name)
    if too_few:
        logger.warning(
            "With fewer than %d validation texts, the scores of %s are not calibrated: a wrong prediction may have a "
            "`score` near 1, and the validation scores are rough. Give a larger --validation_file.",
            *(FEWEST_TEXTS, ", ".join(too_few)),
        )
    config.calibration = {name: list(fit) for name, fit in fits.items()}
    return [each.calibrated(fits[each.task.name]) if each.task.name in fits else each for each in judged]


def _texts(judged: Sequence[Judged]) -> int:
    return sum(each.task.name in example.marks for each in judged for example in each.examples)


def _set_threshold(config: Any, task: str, threshold: float | None) -> None:
    config.thresholds.pop(task, None)
    if threshold is not None:
        config.thresholds[task] = threshold
