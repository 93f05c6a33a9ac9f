"""Ratings, dates and groups as people write them, and the columns that are taken unasked."""

from datetime import date

import numpy as np
import pytest

from gbm_mtl_reviews.intake import ColumnOptions
from gbm_mtl_reviews.intake.columns import read_columns
from gbm_mtl_reviews.intake.dates import read_dates
from gbm_mtl_reviews.intake.groups import read_groups
from gbm_mtl_reviews.intake.ratings import read_ratings
from gbm_mtl_reviews.reviews import Review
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
        "FOUR": 4,
        "5つ星のうち4.0": 4,
        "3½": 3.5,
        "2 - Poor": 2,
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
        ([*"1234567"], None, None, 0),
        (["10", "30", "50"], None, None, 0),
        (["−4", "–1", "0", "4"], None, (-4, 4), 0),
    ],
)
def test_the_scale_is_told_by_the_values_or_given(cells, given, scale, off):
    ratings = read_ratings("stars", cells, given)
    assert (ratings.scale, ratings.off_scale.total()) == (scale, off)


def test_dates_in_every_spelling():
    cells = ["2024-03-04", "2024-03-04T23:10:00+02:00", "2024/3/4", "20240304", "4 March 2024", "Mar 4, 2024 10:00 PST"]
    cells += ["04.03.2024", "4/3/24 10:00", "45355", "1709553600", "1709553600000"]
    cells += ["Mon 04/03/2024", "00:00 04/03/2024", "04 03 2024", "2024年3月4日", "4-Mar-24", "March 4th, 2024"]
    cells += ["Mon Mar 04 23:19:24 +0000 2024", "Mon, 04 Mar 2024 10:00:00 GMT", "Commenté le 4 mars 2024"]
    dates = read_dates("day", [*cells, "31/03/2024", "", "soon", "2024-13-01"])
    assert {str(day) for day in dates.days[: len(cells)]} == {"2024-03-04"}
    assert list(dates.unreadable) == ["soon", "2024-13-01"]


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


def test_groups_keep_whole_names_and_each_rows_value():
    long = "x" * 100
    assert read_groups("a", [f"{long}1", f"{long}2"]).names == [f"{long}1", f"{long}2"]
    assert read_groups("a", ["1", "1.0", "1.1", "1.10"]).group_of.tolist() == [0, 0, 1, 2]
    assert read_groups("a", [f"guest {number}" for number in range(250)]).values[-1] == "guest 249"


@pytest.mark.parametrize(
    ("cells", "values", "scale", "kind"),
    [
        (["−4", "4", "-2"], [-4, 4, -2], (-4, 4), "scale"),
        (["1", "0", "1"], [1, 0, 1], (0, 1), "yes_no"),
        (["True", "FALSE", "👍🏽", "❌", "Not Recommended", "✅"], [1, 0, 1, 0, 0, 1], (0, 1), "yes_no"),
        (["Terrible", "Poor", "Average", "Very good", "Excellent"], [1, 2, 3, 4, 5], (1, 5), "scale"),
        (["Poor", "Fair", "Good", "Very good", "Excellent"], [1, 2, 3, 4, 5], (1, 5), "scale"),
        (["Strongly disagree", "Somewhat agree", "Neither agree nor disagree"], [1, 4, 3], (1, 5), "scale"),
    ],
)
def test_ratings_in_signs_and_words(cells, values, scale, kind):
    ratings = read_ratings("answer", cells)
    assert (ratings.values.tolist(), ratings.scale, ratings.kind) == (values, scale, kind)


def test_nps_is_told_by_its_question():
    assert [read_ratings(name, ["0", "7", "10"]).kind for name in ("NPS", "Would you recommend us?", "grade")] == [
        "nps",
        "nps",
        "scale",
    ]


def test_unknown_words_are_ordered_by_the_flag_that_the_message_names():
    cells = ["Gold", "Tin", "silver"]
    with pytest.raises(UsageError, match='--rating_order "Gold,Tin,silver"'):
        read_ratings("medal", cells)
    assert read_ratings("medal", cells, order=["tin", "Silver", "gold"]).values.tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    ("cell", "order", "day"),
    [
        ("Tue 04/03/2025", "dmy", "2025-03-04"),
        ("00:00 04/03/2025", "dmy", "2025-03-04"),
        ("04 03 2025", "mdy", "2025-04-03"),
        ("25-03-04", "ymd", "2025-03-04"),
        ("201205", "ymd", "2020-12-05"),
        ("201205", "ym", "2012-05-01"),
    ],
)
def test_an_ambiguous_date_is_refused_until_its_order_is_given(cell, order, day):
    with pytest.raises(UsageError, match=f"--date_order.*{order} for"):
        read_dates("day", [cell])
    assert str(read_dates("day", [cell], order).days[0]) == day


@pytest.mark.parametrize("cells", [["Mar-25", "Apr-25"], ["2025-03", "04/2025"], ["2025-03-01", "2025-04-01"]])
def test_months_get_monthly_periods(cells):
    assert read_dates("month", cells).periods == ["Mar 2025", "Apr 2025"]


def test_relative_dates_count_from_a_stated_day():
    dates = read_dates("day", ["5 days ago", "Edited 2 years ago", "hace 1 semana", "Mar 4"], today=date(2025, 1, 20))
    assert [*map(str, dates.days)] == ["2025-01-15", "2023-01-20", "2025-01-13", "2024-03-04"]
    assert (dates.counted_from, dates.unit) == (date(2025, 1, 20), "year")


def columns_of(cells, **options):
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    return read_columns([Review("a.csv", 2, "Fine.", cells=row) for row in rows], ColumnOptions(**options))


def test_the_reviews_own_rating_and_date_are_the_plain_choice():
    days = ["2024-03-04", "2024-04-05"]
    cells = {"Overall Rating": [4.9, 4.7], "Customer Rating": [1, 5], "helpful votes": [1, 3], "food_rating": [2, 3]}
    cells |= {"reply_date": days, "stay date": days[::-1], "Posted": days}
    columns = columns_of(cells)
    assert (columns.ratings.column, columns.dates.column) == ("Customer Rating", "Posted")
    columns = columns_of(cells, rating="none", date="None")
    assert (columns.ratings, columns.dates) == (None, None)


def test_a_doubtful_column_that_nobody_asked_for_stops_nothing():
    cells = {"date": ["03/04/2024", "05/06/2024"], "rating": ["Gold", "Tin"]}
    columns = columns_of(cells)
    assert (columns.ratings, columns.dates) == (None, None)
    assert "--rating_order" in columns.notes[0].text and "--date_order" in columns.notes[1].text
    columns = columns_of(cells, date_order="dmy", rating_order=["Tin", "Gold"])
    assert (columns.ratings.values.tolist(), str(columns.dates.days[0])) == ([1, 0], "2024-04-03")


@pytest.mark.parametrize(("flag", "message"), [("rating", "ratings such as"), ("date", "dates such as")])
def test_a_wrong_column_is_refused(flag, message):
    with pytest.raises(UsageError, match=message):
        columns_of({"shop": ["North"]}, **{flag: "shop"})
    with pytest.raises(UsageError, match="Did you mean 'shop'"):
        columns_of({"shop": ["North"]}, **{flag: "shops"})


def test_ratings_of_files_with_different_scales_are_not_pooled():
    files = {"a.csv": [1, 2, 3, 4, 5, 5], "b.csv": [2, 4, 6, 8, 10, 10]}
    reviews = [Review(name, 2, "Fine.", cells={"rating": each}) for name, values in files.items() for each in values]
    assert read_columns(reviews).ratings is None
    with pytest.raises(UsageError, match=r"up to 5 in a\.csv and up to 10 in b\.csv"):
        read_columns(reviews, ColumnOptions(rating="rating"))
