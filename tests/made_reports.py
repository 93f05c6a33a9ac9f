"""Made-up reviews with known problems, costs, trends and differences, grouped without an encoder."""

from datetime import date, timedelta

import numpy as np

from gbm_mtl_reviews.intake import ColumnOptions
from gbm_mtl_reviews.intake.columns import read_columns
from gbm_mtl_reviews.problems.grouping import NONE, Group, Grouping
from gbm_mtl_reviews.report import build_report
from gbm_mtl_reviews.reviews import Label, Review, Statement
from modeling_gbm_mtl.runtime.topics import Topic

WIFI, RUDE, COLD, NOISE = "The wifi drops", "Staff were rude", "Breakfast was cold", "The street is noisy"
KIND, GYM, ODD, AWFUL = "Staff were kind", "Please add a gym", "The vase was cracked", "Awful"
COSTS = {WIFI: 0.8, RUDE: 0.5, COLD: 0.3, NOISE: 0.0}
GROUPS = {
    WIFI: (Label.COMPLAINT, "wifi"),
    RUDE: (Label.COMPLAINT, "staff"),
    COLD: (Label.COMPLAINT, "breakfast"),
    NOISE: (Label.COMPLAINT, None),
    KIND: (Label.PRAISE, "staff"),
    GYM: (Label.REQUEST, None),
}
COLUMNS = {"rating": "stars", "date": "day", "by": ["branch"]}


def review(number, *said, opening=None, groups=GROUPS, **cells):
    """Each of `said` is a statement. One that starts with a group's name is of that group."""
    text, statements = opening or f"Stay {number}.", []
    for words in said:
        label, _ = groups.get(_group(words, groups), (Label.COMPLAINT, None))
        statements.append(Statement(label, (len(text) + 1, len(text) + 1 + len(words))))
        text += f" {words}."
    return Review("hotel.csv", number + 2, text, cells=cells, statements=statements)


def hotel_reviews(count, seed=0):
    """Wifi gets worse and breakfast better; South has ruder staff; noise goes with wifi, and costs nothing."""
    rng, reviews = np.random.default_rng(seed), []
    for number in range(count):
        time, branch = number / count, ["North", "South", "East"][number % 3]
        chances = {WIFI: 0.03 + 0.45 * time, RUDE: 0.45 if branch == "South" else 0.12, COLD: 0.3 - 0.2 * time}
        chances |= {KIND: 0.3, GYM: 0.1, ODD: 0.05, AWFUL: 0.08}
        said = [name for name, chance in chances.items() if rng.random() < chance]
        said += [NOISE] * (rng.random() < (0.6 if WIFI in said else 0.05))
        stars = round(4.2 - sum(COSTS.get(name, 0) for name in said) + rng.uniform(-1, 1))
        said = [name + rng.choice(["", " again", " as ever", " all week"]) * (name in GROUPS) for name in said]
        day = str(date(2025, 1, 1) + timedelta(int(365 * time)))
        reviews.append(review(number, *said, stars=stars, day=day, branch=branch, id=f"R{number}"))
    return reviews


def monthly_reviews(said, counts, size=25):
    """`size` reviews in each month of 2025, of which `counts` say it. None leaves a month empty."""
    days = [(month, day) for month, count in enumerate(counts) if count is not None for day in range(size)]
    return [
        review(number, *[said] * (day < counts[month]), day=f"2025-{month + 1:02}-{day * 7 % size + 1:02}")
        for number, (month, day) in enumerate(days)
    ]


def grouping_of(reviews, groups=GROUPS):
    topics = list(dict.fromkeys(topic for _, topic in groups.values() if topic))
    made = [Group(name, label, topics.index(topic) if topic else NONE, ()) for name, (label, topic) in groups.items()]
    places = [(at, place) for at, each in enumerate(reviews) for place in range(len(each.statements))]
    said = [reviews[at].quote(reviews[at].statements[place].span) for at, place in places]
    group_of = np.array([[*groups, None].index(_group(words, groups)) for words in said], dtype=int)
    topic_of = np.array([*(group.topic for group in made), NONE])[group_of]
    group_of[group_of == len(made)] = NONE
    review_of, place_of = np.array(places, dtype=int).reshape(-1, 2).T
    is_verdict, fit = np.array([words == AWFUL for words in said], dtype=bool), np.ones(len(said))
    saved = {name: Topic() for name in topics}
    return Grouping(
        tuple(topics), tuple(made), review_of, place_of, group_of, topic_of, is_verdict, fit, fit[:, None], saved
    )


def report_of(reviews, *, groups=GROUPS, rating=None, date=None, by=(), **options):
    columns = read_columns(reviews, ColumnOptions(rating=rating, date=date, by=by))
    return build_report(reviews, grouping_of(reviews, groups), columns, **options)


def saved_result(review):
    """As predict saves it."""
    spans = [{"start": each.span[0], "end": each.span[1], "label": each.label.value} for each in review.statements]
    return {"text": review.text, "statements": spans, "meta": dict(review.cells)}


def _group(words, groups):
    return next((name for name in groups if words.startswith(name)), None)
