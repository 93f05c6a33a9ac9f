"""A report's figures, as its JSON gives them."""

from dataclasses import replace

import numpy as np
import pytest
from made_reports import (
    AWFUL,
    COLD,
    COLUMNS,
    COSTS,
    GYM,
    KIND,
    NOISE,
    ODD,
    RUDE,
    WIFI,
    grouping_of,
    hotel_reviews,
    monthly_reviews,
    report_of,
    review,
)

from gbm_mtl_reviews.intake.columns import read_columns
from gbm_mtl_reviews.report import as_json, build_report
from gbm_mtl_reviews.reviews import LeftOut, Note, Opinion, Reason, Review
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.annotations import Mark
from modeling_gbm_mtl.model.errors import UsageError

HOTEL = hotel_reviews(2000)


@pytest.fixture(scope="module")
def hotel():
    return as_json(report_of(HOTEL, **COLUMNS))


def rows_saying(words, reviews=HOTEL):
    return [each.row for each in reviews if words in each.text]


def named(entries):
    return {entry["name"]: entry for entry in entries}


def test_problems_are_ranked_with_the_costs_and_trends_that_were_planted(hotel):
    problems = named(hotel["problems"])
    assert list(problems) == [WIFI, RUDE, COLD, NOISE]
    assert {name: each["rating_cost"]["estimate"] for name, each in problems.items()} == pytest.approx(COSTS, abs=0.1)
    assert [each["trend"] for each in problems.values()] == ["rising", "steady", "falling", "rising"]
    change = problems[WIFI]["change"]
    assert 0 < change["difference"]["low"] < change["later"] - change["earlier"] < change["difference"]["high"]
    for name, problem in problems.items():
        assert problem["rows"] == rows_saying(name)
        assert problem["complaints"] == len(problem["rows"]) == sum(problem["complaints_by_period"])
        assert len({each["text"] for each in problem["quotations"]}) == 3
        assert all(each["text"] in HOTEL[each["row"] - 2].text for each in problem["quotations"])


def test_topics_hold_their_problems_and_strengths_and_requests_stand_apart(hotel):
    staff = named(hotel["topics"])["staff"]
    assert (staff["complaints"], staff["praise"]) == (len(rows_saying(RUDE)), len(rows_saying(KIND)))
    assert (list(named(staff["problems"])), staff["strengths"][0]["rows"]) == ([RUDE], rows_saying(KIND))
    assert {"text": "rude", "reviews": staff["complaints"]} in staff["complaint_words"]
    assert list(named(hotel["no_topic"]["problems"])) == [NOISE]
    (request,) = hotel["requests"]
    assert (request["name"], request["reviews"], request["rows"]) == (GYM, len(rows_saying(GYM)), rows_saying(GYM))
    assert hotel["coverage"]["in_no_problem"] == len(rows_saying(ODD))
    assert hotel["coverage"]["bare_verdicts"] == hotel["general_verdicts"]["complaints"] == len(rows_saying(AWFUL))


def test_the_planted_difference_is_found_and_quoted_from_its_group(hotel):
    assert {each["topic"] for each in hotel["differences"]} == {"staff"}
    (said,) = (each for each in hotel["summary"] if each["kind"] == "group" and each["problem"])
    assert said["text"].startswith(f"“{RUDE}” is more common in South")
    assert HOTEL[said["quotation"]["row"] - 2].cells["branch"] == "South"


@pytest.mark.parametrize(("usual", "kind"), [(3, "spike"), (0, "new")])
def test_a_jump_in_the_last_month_is_an_alert(usual, kind):
    found = as_json(report_of(monthly_reviews(WIFI, [usual] * 11 + [14]), date="day"))
    (alert,) = found["alerts"]
    expected = {"kind": kind, "topic": "wifi", "problem": WIFI, "period": "2025-12", "share": 0.56, "usual": usual / 25}
    assert alert == alert | expected
    assert found["problems"][0]["trend"] == found["topics"][0]["trend"] == "rising"


def test_a_focus_ranks_one_group_beside_the_rest():
    found = as_json(report_of(HOTEL, focus=("Branch", " south"), **COLUMNS))
    south = HOTEL[1::3]
    rude, others = found["problems"][0], len(HOTEL) - len(south)
    assert (found["reviews"], found["focus"]) == (len(south), {"column": "branch", "value": "South", "rest": others})
    assert (rude["name"], rude["rows"]) == (RUDE, rows_saying(RUDE, south))
    assert rude["rest"]["share"] == pytest.approx((len(rows_saying(RUDE)) - rude["complaints"]) / others, abs=1e-6)
    assert rude["rest"]["difference"]["low"] > 0
    assert {each["row"] for each in rude["quotations"]} <= set(rude["rows"])
    assert sum(group["reviews"] for group in found["by"][0]["groups"]) == len(HOTEL)


@pytest.mark.parametrize(
    ("focus", "count", "message"),
    [
        (("branch", "Suoth"), 9, "Did you mean 'South'"),
        (("brnch", "South"), 9, "--focus"),
        (("branch", "North"), 1, "no rest"),
    ],
)
def test_a_focus_that_cannot_work_is_refused(focus, count, message):
    with pytest.raises(UsageError, match=message):
        report_of(HOTEL[:count], focus=focus)


def test_a_review_counts_once_and_small_counts_get_no_estimates():
    reviews = [review(n, WIFI, f"{WIFI} again", stars=n + 1, day=f"2025-0{n + 1}-01") for n in range(4)]
    found = as_json(report_of([*reviews, review(4, KIND, stars="", day="")], rating="stars", date="day"))
    (wifi,) = found["problems"]
    assert wifi == wifi | {"complaints": 4, "few": True, "rating_cost": None, "trend": "unclear"}
    assert wifi["change"]["difference"] is None
    assert "too few" in found["summary"][0]["text"]
    assert "1 review with no usable rating" in " ".join(found["notes"])


def test_net_promoter_scores_and_yes_or_no():
    reviews = [
        review(n, *[WIFI] * (n % 4 == 0), nps=[2, 7, 9, 10][n % 4], liked=n % 4 > 0 and n % 5 > 0) for n in range(80)
    ]
    score = as_json(report_of(reviews, rating="nps"))["rating"]
    assert (score["kind"], score["nps"]["estimate"]) == ("nps", 25)
    assert 0 < score["nps"]["low"] < 25 < score["nps"]["high"] < 50
    assert as_json(report_of(reviews[:20], rating="nps"))["rating"]["nps"]["low"] is None
    found = as_json(report_of(reviews, rating="liked"))
    assert (found["rating"]["kind"], found["rating"]["mean"]) == ("yes_no", 0.6)
    assert "80 percentage points less likely to say yes" in found["summary"][0]["text"]


def test_all_that_was_left_out_is_told():
    left_out = [LeftOut(review(n), Reason.REPEATED, ("hotel.csv", 2)) for n in range(10, 510)]
    left_out += [LeftOut(review(600), Reason.NO_ANSWER)]
    found = as_json(report_of(HOTEL[:10], left_out=left_out, notes=[Note("A sheet was not read.", is_omission=True)]))
    assert (found["rows"], found["left_out"]) == (511, {"empty": 1, "repeated": 500, "other_language": 0})
    last = {"source": "hotel.csv", "row": 511, "reason": "repeated", "repeats": {"source": "hotel.csv", "row": 2}}
    assert found["left_out_rows"][499] == last
    assert found["omissions"] == found["notes"][:1] == ["A sheet was not read."]


def test_an_edited_grouping_is_counted_as_it_stands():
    reviews, grouping = HOTEL[:200], grouping_of(HOTEL[:200])
    merged = np.where(grouping.group_of == 3, 0, grouping.group_of)
    groups = (replace(grouping.groups[0], name="Bad nights"), *grouping.groups[1:])
    found = as_json(build_report(reviews, replace(grouping, groups=groups, group_of=merged), read_columns(reviews)))
    problems = named(found["problems"])
    assert problems["Bad nights"]["rows"] == sorted({*rows_saying(WIFI, reviews), *rows_saying(NOISE, reviews)})
    assert NOISE not in problems


def test_a_topics_words_are_its_opinions_where_there_are_any():
    one = review(0, RUDE)
    opinions = (Opinion((8, 13), (19, 23), "negative"), Opinion(None, None, "neutral"))
    (staff, *_) = as_json(report_of([replace(one, statements=[replace(one.statements[0], opinions=opinions)])]))[
        "topics"
    ]
    assert (staff["complaint_aspects"], staff["neutral"]) == ([{"text": "staff", "reviews": 1}], 1)
    assert staff["complaint_words"] == [{"text": "rude", "reviews": 1}]


def test_a_model_without_opinions_gets_rates_labels_and_bins():
    tasks = [
        TaskConfig("metaphor", "tags", labels=("literal", "metaphor"), background="literal"),
        TaskConfig("mood", "label", labels=("calm", "cross")),
        TaskConfig("score", "value"),
    ]
    reviews = [
        Review(
            "t.txt",
            n,
            text,
            marks={"metaphor": [Mark("metaphor", (5, 10))], "mood": [Mark(mood)], "score": [Mark(value=n / 10)]},
        )
        for n, (text, mood) in enumerate([("Time flies, they say.", "calm"), ("TIME FLIES", "cross")] * 5)
    ]
    metaphor, mood, score = as_json(build_report(reviews, None, read_columns(reviews), other_tasks=tasks))["tasks"]
    assert (metaphor["count"], metaphor["units"], metaphor["bars"][0]["count"]) == (10, 30, 10)
    assert {bar["name"]: bar["count"] for bar in mood["bars"]} == {"calm": 5, "cross": 5}
    assert (score["mean"], named(score["bars"])["0.3 to 0.4"]["count"]) == (pytest.approx(0.45), 1)
