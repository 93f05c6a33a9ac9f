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
    """Platt scaling: sigmoid(slope * logit(raw) + intercept), with a positive slope."""

    slope: float
    intercept: float

    def calibrated(self, raw: float) -> float:
        return _sigmoid(self.slope * logit(raw) + self.intercept)

    def raw(self, calibrated: float) -> float:
        if calibrated <= self.calibrated(0):
            return 0.0
        if calibrated > self.calibrated(1):
            return math.inf
        return _sigmoid((logit(calibrated) - self.intercept) / self.slope)
