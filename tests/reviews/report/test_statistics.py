"""Costs, trends and differences, on generated findings whose truth is known."""

import numpy as np
import pytest
from generated_findings import COSTS, hotel_reviews, report_of, result, review
from scipy.stats import fisher_exact

from gbm_mtl_reviews.report.statistics import differences, rating_costs, trends


@pytest.fixture(scope="module")
def figures():
    return report_of(hotel_reviews(2000), rating="stars", date="day", by=["branch", "room", " Branch"]).figures


def test_costs_are_recovered_although_topics_go_together(figures):
    assert [topic["name"] for topic in figures["topics"]] == ["wifi", "staff", "breakfast", "noise"]
    for topic in figures["topics"]:
        assert topic["rating_cost"]["estimate"] == pytest.approx(COSTS[topic["name"]], abs=0.1)
    assert figures["topics"][-1]["rating_cost"]["low"] < 0 < figures["topics"][-1]["rating_cost"]["high"]


def test_trends_and_differences_are_those_that_were_planted(figures):
    found = {topic["name"]: topic["trend"] for topic in figures["topics"]}
    assert found == {"wifi": "rising", "noise": "rising", "staff": "steady", "breakfast": "falling"}
    assert [by["column"] for by in figures["by"]] == ["branch", "room"]
    assert {(each["column"], each["topic"]) for each in figures["differences"]} == {("branch", "staff")}
    (said,) = (each for each in figures["summary"] if each["kind"] == "group")
    assert said["text"].startswith("South has more complaints about staff")
    assert said["quotation"]["text"] == "The staff was awful."
    assert said["quotation"]["row"] % 3 == 0  # South's rows.


@pytest.mark.slow
def test_with_no_effect_at_all_findings_are_as_rare_as_promised():
    rng, runs = np.random.default_rng(0), 60
    covered, moved, differed = [], 0, 0
    for _ in range(runs):
        complains, praises = rng.random((2, 400, 12)) < np.linspace(0.01, 0.3, 12)
        costs = rating_costs(rng.integers(1, 6, 400).astype(float), complains, praises)
        covered += [cost.low < 0 < cost.high for cost in costs if cost]
        moved += any(
            t.direction != "steady" for t in trends(rng.integers(0, 300, 400).astype("datetime64[D]"), complains)
        )
        differed += bool(differences([(rng.integers(0, 2, 400), 2)], complains))
    assert 0.93 < np.mean(covered) < 0.99
    assert max(moved, differed) <= 0.1 * runs  # Uncorrected, about a third of the runs would have one.


def test_a_difference_is_fishers_test_corrected_for_every_group():
    complains = np.array([True] * 30 + [False] * 20 + [True] * 10 + [False] * 40)[:, None]
    found = differences([(np.repeat([0, 1], 50), 2)], complains)
    assert [(each.share, each.share_elsewhere) for each in found] == [(0.6, 0.2), (0.2, 0.6)]
    assert found[0].p_value == pytest.approx(fisher_exact([[30, 20], [10, 40]]).pvalue)
    among_more = differences([(np.repeat([0, 1], 50), 2), (np.tile([0, 1], 50), 2)], complains)
    assert [each.p_value for each in among_more] == pytest.approx([2 * found[0].p_value] * 2)


def test_complaints_that_always_come_together_get_no_cost():
    both = {"wifi": "negative", "noise": "negative"}
    results = [
        review(n, (both if n % 2 else {}) | ({"staff": "negative"} if n % 3 else {}), stars=n % 5 + 1)
        for n in range(40)
    ]
    costs = {topic["name"]: topic["rating_cost"] for topic in report_of(results, rating="stars").figures["topics"]}
    assert (costs["wifi"], costs["noise"]) == (None, None)
    assert costs["staff"]["low"] < costs["staff"]["high"]


def test_counts_are_of_reviews_and_small_ones_are_marked():
    said = [("wifi", "slow", "negative", "wifi"), ("wifi", "dear", "negative", "wifi"), ("wifi", "safe", "POS", "wifi")]
    apart = result("Awful, odd.", (None, "Awful", "negative", "General verdicts"), (None, "odd", "neutral", None))
    figures = report_of([result("The wifi is slow, dear and safe.", *said), apart]).figures
    (wifi,) = figures["topics"]
    expected = {"name": "wifi", "complaints": 1, "praise": 1, "few": True, "rating_cost": None, "trend": None}
    assert wifi == wifi | expected
    assert (figures["general_verdicts"]["complaints"], figures["no_topic"]["neutral"]) == (1, 1)
    assert "too few" in figures["summary"][0]["text"]
