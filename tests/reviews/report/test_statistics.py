"""Costs, changes and differences, against the libraries' own results and on data whose truth is known."""

import numpy as np
import pytest
from scipy.sparse import csc_array
from scipy.stats import fisher_exact
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import Table
from statsmodels.stats.proportion import confint_proportions_2indep

from gbm_mtl_reviews.report.changes import jumps, trends
from gbm_mtl_reviews.report.costs import ranked, rating_costs
from gbm_mtl_reviews.report.figures import Interval, Trend
from gbm_mtl_reviews.report.periods import latest_periods
from gbm_mtl_reviews.report.shares import compare, unlike_groups

YEAR = np.repeat(np.arange("2025-01", "2026-01", dtype="datetime64[M]").astype("datetime64[D]"), 25)


def flags(dense):
    return csc_array(np.asarray(dense).astype(int))


def test_a_cost_is_that_of_least_squares_with_the_larger_standard_error():
    rng = np.random.default_rng(0)
    said = rng.random((300, 6)) < np.linspace(0.08, 0.4, 6)
    ratings = np.clip(np.round(4.5 - said @ rng.random(6) + rng.normal(size=300)), 1, 5)
    fit = OLS(ratings, np.c_[said, np.ones(300)]).fit()
    widths = np.maximum(np.diff(fit.conf_int()), np.diff(fit.get_robustcov_results("HC1").conf_int())).ravel()
    costs = rating_costs(ratings, flags(said[:, :4]), flags(said[:, 4:]))
    assert [cost.estimate for cost in costs] == pytest.approx(-fit.params[:4])
    assert [cost.high - cost.low for cost in costs] == pytest.approx(widths[:4])


def test_there_is_no_cost_where_the_data_cannot_tell():
    number = np.arange(60)
    said = flags(np.c_[number % 2, number % 2, number < 9, number % 3 == 0])
    none = flags(np.empty((60, 0)))
    together, _, rare, plain = rating_costs(number % 5 + 1.0, said, none)
    assert (together, rare) == (None, None)
    assert plain.low < plain.estimate < plain.high
    assert rating_costs(5.0 - 2 * (number % 3 == 0), said, none) == [None] * 4  # No spread is left.
    assert rating_costs(np.full(60, np.nan), said, none) == [None] * 4


def test_complaints_that_cannot_be_told_apart_leave_the_other_costs_as_they_are():
    rng = np.random.default_rng(0)
    kind, other, ratings = rng.integers(4, size=300), rng.random(300) < 0.3, rng.integers(1, 6, 300).astype(float)
    apart, none = np.c_[other, kind == 0, kind == 1], flags(np.empty((300, 0)))
    cost, *rest = rating_costs(ratings, flags(np.c_[apart, kind < 2, np.zeros(300)]), none)
    assert vars(cost) == pytest.approx(vars(rating_costs(ratings, flags(apart), none)[0])) and rest == [None] * 4


@pytest.mark.parametrize("table", [(30, 50, 10, 70), (0, 20, 15, 15), (12, 9000, 0, 11)])
def test_the_interval_of_a_difference_is_newcombes(table):
    gap = compare(*table).difference
    assert (gap.low, gap.high) == pytest.approx(confint_proportions_2indep(*table, method="newcomb"))


def test_a_trend_is_the_cochran_armitage_test():
    counts = np.array([2, 5, 3, 4, 6, 2, 7, 5, 9, 6, 8, 7])
    (change,) = trends(YEAR, flags((np.arange(300) % 25 < np.repeat(counts, 25))[:, None]))
    assert change.halves.p_value == pytest.approx(Table([25 - counts, counts]).test_ordinal_association().pvalue)


def test_a_sure_cost_changes_the_rank_and_an_unsure_one_does_not():
    def costs(margin):
        return [Interval(cost, cost - margin, cost + margin) for cost in (0.2, 1.2, 0.6)]

    assert ranked([100, 50, 10], costs(0.1)) == [1, 0, 2]
    assert ranked([100, 50, 10], costs(2.0)) == [0, 1, 2]
    assert ranked([5, 9, 7], [None] * 3) == [1, 2, 0]


def test_a_difference_is_fishers_test_corrected_for_every_group():
    said = flags(np.repeat([1, 0, 1, 0], [30, 20, 10, 40])[:, None])
    found = [each.shares for each in unlike_groups([(np.repeat([0, 1], 50), 2)], said)]
    assert [(each.share, each.other_share) for each in found] == [(0.6, 0.2), (0.2, 0.6)]
    assert found[0].p_value == pytest.approx(fisher_exact([[30, 20], [10, 40]]).pvalue)
    among_more = unlike_groups([(np.repeat([0, 1], 50), 2), (np.tile([0, 1], 50), 2)], said)
    assert [each.shares.p_value for each in among_more] == pytest.approx([2 * found[0].p_value] * 2)


def test_a_lone_jump_has_fishers_p_value():
    said = flags((np.arange(300) % 25 < np.repeat([3] * 11 + [14], 25))[:, None])
    (jump,) = jumps(YEAR, latest_periods(YEAR, "month"), said)
    assert jump.shares.p_value == pytest.approx(fisher_exact([[14, 11], [33, 242]], "greater").pvalue)


def test_steady_needs_enough_data_to_rule_a_large_change_out():
    def trend(each_month):
        days = np.repeat(np.unique(YEAR), each_month)
        return trends(days, flags((np.arange(len(days)) % 10 == 0)[:, None]))[0].trend

    assert (trend(10), trend(30), trend(200)) == (Trend.UNCLEAR, Trend.UNCLEAR, Trend.STEADY)


@pytest.mark.parametrize(
    ("more", "unit", "names"),
    [
        ([], "month", ["2025-12"]),
        (["2026-01-02"] * 3, "month", ["2025-12", "2026-01"]),
        (["2052-12-01"], "month", ["2025-12"]),
        ([], "quarter", ["2025Q4", "2025-12"]),
    ],
)
def test_the_latest_period_is_not_hidden_by_a_stray_date_a_new_month_or_a_long_unit(more, unit, names):
    days = np.concatenate([YEAR, np.array(more, dtype="datetime64[D]")])
    assert [period.name for period in latest_periods(days, unit)] == names


def test_dates_that_give_only_a_year_get_no_month():
    days = np.repeat(np.array(["2023", "2024", "2025"], dtype="datetime64[D]"), 30)
    assert [period.name for period in latest_periods(days, "year")] == ["2025"]


def test_alerts_are_rare_by_chance_and_find_a_planted_jump():
    rng, periods, runs = np.random.default_rng(0), latest_periods(YEAR, "month"), 100
    false = found = 0
    for _ in range(runs):
        said = rng.random((300, 20)) < np.geomspace(0.12, 0.02, 20)
        false += bool(jumps(YEAR, periods, flags(said)))
        said[-25:, 0] = rng.random(25) < 0.5
        found += any(jump.subject == 0 for jump in jumps(YEAR, periods, flags(said)))
    assert false <= 0.05 * runs
    assert found >= 0.8 * runs
