"""Ratings, dates and groups as people write them, and the rows that are left out."""

import numpy as np
import pytest
from generated_findings import report_of, result

from gbm_mtl_reviews.intake.dates import read_dates
from gbm_mtl_reviews.intake.groups import read_groups
from gbm_mtl_reviews.intake.ratings import read_ratings
from gbm_mtl_reviews.intake.screening import main_language
from modeling_gbm_mtl.model.errors import UsageError


def test_ratings_in_every_spelling():
    cells = {
        "4": 4,
        "4/5": 4,
        "4,5": 4.5,
        "3E+00": 3,
        "4 stars": 4,
        "Rated 2.0 out of 5 stars": 2,
        "★★★☆☆": 3,
        "1 star": 1,
    }
    ratings = read_ratings("stars", [*cells, "", "n/a", "8/10", "3 or 4"])
    assert ratings.values[: len(cells)].tolist() == list(cells.values())
    assert np.isnan(ratings.values[len(cells) :]).all()
    assert (list(ratings.unreadable), list(ratings.off_scale)) == (["n/a", "3 or 4"], ["8/10"])


@pytest.mark.parametrize(
    ("cells", "given", "scale", "off"),
    [
        ([*"12345" * 10, "9", "0", "-1"], None, (1, 5), 3),
        ([*"0123456789", "10"], None, (0, 10), 0),
        (["3/10", "4/10"], None, (1, 10), 0),
        ([*"12345678"], (1, 7), (1, 7), 1),
    ],
)
def test_the_scale_is_told_by_the_values_or_given(cells, given, scale, off):
    ratings = read_ratings("stars", cells, given)
    assert (ratings.scale, ratings.off_scale.total()) == (scale, off)


def test_dates_in_every_spelling():
    cells = ["2024-03-04", "2024-03-04T23:10:00+02:00", "2024/3/4", "20240304", "4 March 2024", "Mar 4, 2024 10:00 PST"]
    cells += ["04.03.2024", "4/3/24 10:00", "45355", "1709553600", "1709553600000"]
    dates = read_dates("day", [*cells, "31/03/2024", "", "yesterday", "March 4", "2024-13-01"])
    assert {str(day) for day in dates.days[: len(cells)]} == {"2024-03-04"}
    assert list(dates.unreadable) == ["yesterday", "March 4", "2024-13-01"]


@pytest.mark.parametrize("cells", [["03/04/2024", "05/06/2024"], ["03/04/2024", "13/04/2024", "04/13/2024"]])
def test_a_doubtful_order_of_day_and_month_names_its_flag(cells):
    with pytest.raises(UsageError, match="--date_order"):
        read_dates("day", cells)
    assert [str(read_dates("day", cells, order).days[0]) for order in ("dmy", "mdy")] == ["2024-04-03", "2024-03-04"]


def test_a_stray_date_does_not_stretch_the_periods():
    dates = read_dates("day", ["1999-01-01", *(f"2024-{month:02}-15" for month in range(1, 13) for _ in range(10))])
    assert (dates.unit, dates.periods[0], dates.periods[-1], dates.period_of[0]) == (
        "month",
        "up to Nov 2023",
        "Dec 2024",
        0,
    )


def test_groups_ignore_case_and_spacing_and_are_bounded():
    groups = read_groups("branch", ["north", "North", "", "North", "New  Town", "new town"])
    assert (groups.names, groups.group_of.tolist()) == (["North", "New  Town", "(blank)"], [0, 0, 2, 0, 1, 1])
    assert read_groups("id", [f"guest {number}" for number in range(250)]).names[-1] == "(50 more)"


@pytest.mark.parametrize(("flag", "message"), [("rating", "ratings such as"), ("date", "dates such as")])
def test_a_wrong_column_is_refused(flag, message):
    rows = [result("Fine.", shop="North")]
    with pytest.raises(UsageError, match=message):
        report_of(rows, **{flag: "shop"})
    with pytest.raises(UsageError, match="Did you mean 'shop'"):
        report_of(rows, **{flag: "shops"})


def test_empty_repeated_and_foreign_rows_are_counted_and_not_analysed():
    kept = [
        "good app",
        "good app",
        "ok",
        "👍",
        "Excellent service",
        "Super hotel",
        "Delicious paella, terrible sangria",
    ]
    long = "We had to wait for an hour before anyone came."
    foreign = ["La habitación estaba sucia.", "Das Zimmer war schmutzig.", "በጣም ምርጥ", "房间很脏"]
    rows = [*map(result, [*kept, long, long, " ", *foreign]), result(long, shop="another")]
    report = report_of(rows)
    assert report.reviews.texts == [*kept, long, long]
    assert report.figures["left_out"] == {"empty": 1, "repeated": 1, "other_language": 4}
    assert report.reviews.listed["repeated"] == [(10, long)]
    assert report_of(rows, keep_repeats=True, language="xx").figures["reviews"] == len(rows) - 1
    assert (main_language(kept * 2 + foreign), main_language(foreign[1:2] * 10)) == ("en", "de")
