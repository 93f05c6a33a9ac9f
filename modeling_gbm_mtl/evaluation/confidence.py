"""Whether scores mean what they say, and the calibration that makes them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from ..model.calibration import Calibration, logit

Verdict = tuple[float, bool]  # A prediction's score, and whether it was right.

BINS = 10
FEWEST_OF_EACH = 10  # Of right and of wrong predictions. Fewer would fit the noise.
_LEAST_SLOPE = 0.05  # So that scores keep their order.


def calibration_error(verdicts: Sequence[Verdict]) -> float:
    """The mean gap between score and share right, over equally wide bins weighted by their size."""
    gaps: dict[int, float] = defaultdict(float)
    for score, is_right in verdicts:
        gaps[min(int(score * BINS), BINS - 1)] += score - is_right
    return sum(map(abs, gaps.values())) / len(verdicts) if verdicts else 0.0


def fitted_calibration(verdicts: Sequence[Verdict]) -> Calibration | None:
    right = sum(is_right for _, is_right in verdicts)
    if min(right, len(verdicts) - right) < FEWEST_OF_EACH:
        return None
    logits = np.array([logit(score) for score, _ in verdicts])
    signs = np.array([1 if is_right else -1 for _, is_right in verdicts])

    def loss(line: np.ndarray) -> float:
        pull_to_identity = ((line[0] - 1) ** 2 + line[1] ** 2) / 2
        return float(pull_to_identity - log_expit(signs * (line[0] * logits + line[1])).sum())

    slope, intercept = minimize(loss, [1.0, 0.0], bounds=[(_LEAST_SLOPE, None), (None, None)]).x
    return Calibration(round(float(slope), 4), round(float(intercept), 4), max(round(min(verdicts)[0], 4), 1e-4))
