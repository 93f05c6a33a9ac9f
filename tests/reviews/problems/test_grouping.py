"""From statements to problems, on the real sentence encoders. Accuracy is measured by benchmarks/problems.py."""

import random
from dataclasses import replace

import pytest

from gbm_mtl_reviews.problems import NONE, Statements, group_statements, regroup
from gbm_mtl_reviews.problems.subjects import proper_names, reviewed_things
from gbm_mtl_reviews.reviews import Label, Review, Statement
from modeling_gbm_mtl.runtime.topics import Topic, topics_as_yaml

pytestmark = pytest.mark.usefixtures("sentence_encoders")

LUGGAGE = [
    "They lost my luggage",
    "My luggage was lost by Zephyr",
    "My suitcase never arrived",
    "Our luggage got lost on the way to Lisbon",
    "The luggage went missing",
    "lost my bag and nobody could find it",
]
DELAYS = [
    "The flight was delayed",
    "Our flight with Zephyr was delayed by 5 hours",
    "The flight to Lisbon left very late",
    "Delayed flight again",
    "A long delay before the flight",
]
SEATS = ["The seats are cramped", "Very cramped seats on Zephyr", "The seat was too narrow", "Cramped seats in Lisbon"]
VERDICTS = ["Terrible", "Never again!", "Avoid Zephyr", "Worst company ever", "Would not recommend", "1/10"]
CREW = ["The crew was friendly", "Very friendly crew", "Kind and friendly cabin crew"]
WIFI = ["Please add wifi on board", "I wish there was wifi on board", "On-board wifi would be nice"]
REFUNDS = ["Still waiting for my refund", "My refund never came", "No refund after two months"]


def reviews_of(texts, label=Label.COMPLAINT, topic=None):
    return [Review("r.csv", 2, text, statements=[Statement(label, (0, len(text)), topic=topic)]) for text in texts]


REVIEWS = [
    *reviews_of([*LUGGAGE, *DELAYS, *SEATS, *VERDICTS, "My umbrella was confiscated"]),
    *reviews_of(CREW, Label.PRAISE),
    *reviews_of(WIFI, Label.REQUEST),
    Review("r.csv", 2, "We flew in May."),
]


def members(reviews, grouping):
    return {
        group.name: {reviews[review].text for review in grouping.review_of[grouping.group_of == place]}
        for place, group in enumerate(grouping.groups)
    }


def outcome(reviews, grouping):
    topics = {
        (reviews[r].text, (*grouping.topics, None)[t])
        for r, t in zip(grouping.review_of, grouping.topic_of, strict=True)
    }
    quoted = [[reviews[grouping.review_of[each]].text for each in group.quotations] for group in grouping.groups]
    return members(reviews, grouping), topics, quoted


@pytest.fixture(scope="module")
def statements(sentence_encoders):
    return Statements(REVIEWS)


@pytest.fixture(scope="module")
def grouping(statements):
    return regroup(statements)


def test_what_says_the_same_is_one_group_under_a_members_words(grouping):
    found = members(REVIEWS, grouping)
    assert sorted(map(sorted, found.values())) == sorted(map(sorted, [LUGGAGE, DELAYS, SEATS, CREW, WIFI]))
    assert all(any(name.lower() in text.lower() for text in texts) for name, texts in found.items())
    assert [grouping.topics[group.topic] for group in grouping.groups[:3]] == ["luggage", "flight", "seats"]
    assert {REVIEWS[review].text for review in grouping.review_of[grouping.is_verdict]} == set(VERDICTS)
    for place, group in enumerate(grouping.groups):
        assert grouping.group_of[list(set(group.quotations))].tolist() == [place] * 3


def test_neither_the_order_of_rows_nor_a_second_copy_changes_anything(grouping):
    shuffled, doubled = random.Random(0).sample(REVIEWS, len(REVIEWS)), REVIEWS * 2
    assert outcome(shuffled, group_statements(shuffled)) == outcome(REVIEWS, grouping)
    assert group_statements(doubled).saved == grouping.saved


def test_a_saved_file_gives_the_same_groups_and_only_the_rest_forms_new_ones(grouping, tmp_path):
    path = tmp_path / "topics.yaml"
    path.write_text(topics_as_yaml(grouping.saved), encoding="utf-8")
    assert outcome(REVIEWS, group_statements(REVIEWS, path)) == outcome(REVIEWS, grouping)
    later = reviews_of(["Zephyr mislaid our luggage", *REFUNDS])
    again = group_statements(later, path)
    assert {group.name for group in again.groups if not group.is_new} == {group.name for group in grouping.groups}
    found = members(later, again)
    assert found[grouping.groups[0].name] == {"Zephyr mislaid our luggage"}
    assert [found[group.name] for group in again.groups if group.is_new] == [set(REFUNDS)]


def test_groups_can_be_renamed_merged_and_hidden(statements, grouping):
    luggage, delays, seats = (grouping.saved[name].groups[0] for name in ("luggage", "flight", "seats"))
    merged = replace(luggage, name="Ground handling", examples=luggage.examples + delays.examples)
    edited = regroup(statements, {"airport": Topic(groups=(merged,)), "general verdicts": Topic(groups=(seats,))})
    found = members(REVIEWS, edited)
    assert found["Ground handling"] == {*LUGGAGE, *DELAYS}
    assert not set(SEATS) & set().union(*found.values())


def test_named_topics_take_the_groups_that_fit_them(statements):
    named = regroup(statements, "baggage,staff")
    assert named.topics == ("baggage", "staff")
    topic_of = {
        min(texts): group.topic for group, texts in zip(named.groups, members(REVIEWS, named).values(), strict=True)
    }
    assert [topic_of[min(texts)] for texts in (LUGGAGE, CREW, WIFI)] == [0, 1, NONE]


def test_a_topic_that_came_with_a_statement_stands():
    found = group_statements([*reviews_of(LUGGAGE, topic="ground"), *reviews_of(["Lost luggage"], topic="other team")])
    assert [found.topics[topic] for topic in found.topic_of] == ["ground"] * 6 + ["other team"]
    assert found.group_of.tolist() == [0] * 6 + [NONE]


def test_one_problem_in_several_languages_is_one_group():
    lost = [*LUGGAGE[:3], "Sie haben mein Gepäck auf der Reise verloren", "荷物をなくされました"]
    late = [*DELAYS[:3], "El vuelo salió con mucho retraso otra vez", "Рейс сильно задержали"]
    reviews = reviews_of([*lost, *late, *SEATS])
    assert sorted(map(sorted, members(reviews, group_statements(reviews)).values())) == sorted(
        map(sorted, [lost, late, SEATS])
    )


def test_one_long_review_or_one_statement_makes_no_problem():
    text = ". ".join(LUGGAGE)
    said = [Statement(Label.COMPLAINT, (text.index(each), text.index(each) + len(each))) for each in LUGGAGE]
    for reviews in ([Review("r.csv", 2, text, statements=said)], reviews_of(LUGGAGE[:1]), reviews_of(["!!!", "😡"])):
        assert group_statements(reviews).groups == ()


def test_without_statements_no_encoder_is_needed(monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", "nobody/has-this")
    empty = group_statements(REVIEWS[-1:], {"fees": {"problems": ["Charged twice"]}})
    assert (empty.topics, [group.name for group in empty.groups], len(empty.group_of)) == (
        ("fees",),
        ["Charged twice"],
        0,
    )


def test_names_and_the_reviewed_thing_are_told_by_how_people_write_them():
    texts = [f"With this tent from North Peak or NP, day {n}, the GPS failed in Oslo" for n in range(9)]
    assert proper_names(texts, []) == {"north peak", "np", "oslo"}
    assert reviewed_things(texts) == {"tent"}
    assert reviewed_things([*texts, *(f"Best family tent of {n}" for n in range(70))]) == {"tent", "family tent"}


def test_a_statement_is_read_with_the_plain_facts_of_a_short_review_but_not_its_other_statements():
    text = "It never came. I checked in one suitcase."
    first, second = Statement(Label.COMPLAINT, (0, 14)), Statement(Label.COMPLAINT, (15, len(text)))
    told = [(text[:14], [first]), (text, [first]), (text + " We flew in May." * 30, [first]), (text, [first, second])]
    statements = Statements([Review("r.csv", 2, text, statements=said) for text, said in told])
    alone, with_facts, in_long, beside_another, _ = statements.vectors @ statements.embed(["lost luggage"])[0]
    assert with_facts > alone + 0.1 and alone == pytest.approx(in_long) == beside_another


def test_a_name_loses_a_lead_in_but_not_its_negation():
    meals = ["None of the meals was that tasty", "I didn't think the meal was that tasty"]
    bar = ["The worst part is that the bar was shut", "My only problem was that the bar was shut"]
    reviews = [*REVIEWS, *reviews_of([*meals, *bar])]
    found = members(reviews, group_statements(reviews))
    assert found["The bar was shut"] == set(bar)
    assert next(name for name, texts in found.items() if texts == set(meals)) in meals


def test_a_name_has_no_html_entities():
    reviews = [*REVIEWS, *reviews_of(["The bar &amp; shop were shut", "Bar &amp; shop closed", "Shut bar &amp; shop"])]
    assert [group.name for group in group_statements(reviews).groups if "&" in group.name and ";" not in group.name]


@pytest.mark.parametrize("marked_up", ["{}<b>{}</b>&nbsp;{}", "{}\x1b[32m{}\x1b[0m {}"])
def test_markup_changes_no_statements_meaning(marked_up):
    def vector(form):
        text = form.format("I flew in May. It was ", "very", "late.")
        statement = Statement(Label.COMPLAINT, (text.index("It"), len(text)))
        return Statements([Review("r.csv", 2, text, statements=[statement])]).vectors[0].tolist()

    assert vector(marked_up) == vector("{}{} {}")
