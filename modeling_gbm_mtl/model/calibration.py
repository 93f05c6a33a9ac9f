"""A monotone map from a task's raw confidence to the chance of being right. It changes no decision."""

import math
from typing import NamedTuple

_EDGE = 1e-7  # Float32 probabilities round to 0 and 1.


def logit(probability: float) -> float:
    probability = min(max(probability, _EDGE), 1 - _EDGE)
    return math.log(probability / (1 - probability))


def _sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2


class Calibration(NamedTuple):
    """Platt scaling: sigmoid(slope * logit(raw) + intercept), with a positive slope.

    Below `least`, the lowest raw score that it was fitted on, it falls to zero in a straight line.
    """

    slope: float
    intercept: float
    least: float = _EDGE

    def calibrated(self, raw: float) -> float:
        return _sigmoid(self.slope * logit(max(raw, self.least)) + self.intercept) * min(1.0, raw / self.least)

    def raw(self, calibrated: float) -> float:
        if calibrated < (lowest := self.calibrated(self.least)):
            return self.least * calibrated / lowest
        if calibrated > self.calibrated(1):
            return math.inf
        return _sigmoid((logit(calibrated) - self.intercept) / self.slope)
