"""The paired t-test over seeds. Two runs with one seed see the same batches, so their scores rise and fall together."""

from collections.abc import Sequence
from typing import NamedTuple

from scipy.stats import ttest_rel


class PairedTest(NamedTuple):
    """A two-tailed p, and the 95% interval of the mean difference. All None where the differences do not vary."""

    p: float | None = None
    low: float | None = None
    high: float | None = None


def paired_test(scores: Sequence[float], baseline: Sequence[float]) -> PairedTest:
    if len({round(score - base, 12) for score, base in zip(scores, baseline, strict=True)}) < 2:
        return PairedTest()
    result = ttest_rel(scores, baseline)
    return PairedTest(float(result.pvalue), *map(float, result.confidence_interval(0.95)))
