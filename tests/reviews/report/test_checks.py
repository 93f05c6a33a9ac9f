import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from gbm_mtl_reviews.report.checks import corrected_shares


def shares_of(found, true, rows):
    return corrected_shares(found.sum(0), len(true), found[rows], true[rows], np.ones_like(true[rows]))


@pytest.mark.parametrize("total", [200, 5000])
def test_intervals_cover_the_truth_of_a_model_that_misses_much(total):
    rng = np.random.default_rng(0)
    true = rng.random((total, 5)) < [0.004, 0.02, 0.08, 0.3, 0.6]
    found = np.where(true, rng.random(true.shape) < 0.7, rng.random(true.shape) < 0.1 * true.mean(0))
    samples = [rng.choice(total, 150, replace=False) for _ in range(400)]
    estimate, low, high = np.array([shares_of(found, true, rows) for rows in samples]).transpose(2, 0, 1)
    truth = true.mean(0)
    assert ((low <= truth + 1e-9) & (truth - 1e-9 <= high)).mean(0).min() >= 0.92
    assert estimate.mean(0) == pytest.approx(truth, abs=0.005)
    alone = np.subtract(*proportion_confint(150 * truth, 150, method="wilson")[::-1])
    assert ((high - low).mean(0) < alone)[1:].all()


def test_a_sample_without_a_mistake_leaves_doubt_until_all_is_checked():
    true = (np.arange(1000) % 10 == 0)[:, None]
    ((estimate, low, high),) = shares_of(true, true, np.arange(100))
    assert estimate == pytest.approx(0.1) and low < 0.09 and high > 0.12
    assert shares_of(~true, true, np.arange(1000)) == pytest.approx(0.1)
