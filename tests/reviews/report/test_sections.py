"""What each shape of task adds to a report."""

from collections import Counter

import pytest
from generated_findings import at, report_of, result

from gbm_mtl_reviews.report.grouping import group_numbers, group_spellings
from modeling_gbm_mtl import TaskConfig

THING = TaskConfig("thing", "spans")
REMARK = TaskConfig("remark", "spans")
LINKS = TaskConfig("said", "links", of="thing", to="remark")
VERDICT = TaskConfig("verdict", "span_label", of="thing", labels=("NEG", "Very Positive"))


def words(figures, side):
    return {topic["name"]: [each["text"] for each in topic[f"{side}_words"]] for topic in figures["topics"]}


def counts(task):
    return {bar["name"]: bar["labels"] for bar in task["bars"]}


def test_aspects_with_a_polarity_get_topics_with_the_linked_or_the_nearest_words(encoder, monkeypatch):
    monkeypatch.setenv("GBM_MTL_TOPIC_ENCODER", encoder)
    text = "The soup was not very great, the pool lovely. Cold but the garden."
    things = [at(text, "soup", verdict="NEG", said=[at(text, "Cold")]), at(text, "pool", verdict="Very Positive")]
    remarks = [at(text, word) for word in ("great", "lovely", "Cold")]
    results = [{"text": text, "thing": [*things, at(text, "garden", verdict="neg")], "remark": remarks}]
    topics = {"soup": [], "pool": [], "garden": []}
    nearest = report_of(results, [THING, VERDICT, REMARK], topics=topics).figures
    assert words(nearest, "complaint") == {"soup": ["not very great"], "pool": [], "garden": []}
    assert words(nearest, "praise")["pool"] == ["lovely"]
    assert nearest["tasks"] == []
    assert words(report_of(results, [THING, VERDICT, REMARK, LINKS], topics=topics).figures, "complaint")["soup"] == [
        "cold"
    ]


def test_the_words_of_complaint_are_not_words_of_praise():
    said = [("great", "positive"), ("great", "positive"), ("great", "negative"), ("slow", "negative")]
    said.append(("fine", "negative"))
    results = [result(f"The wifi is {word}.", ("wifi", word, polarity, "wifi")) for word, polarity in said]
    results.append(result("The wifi isn’t great.", ("wifi", "great", "negative", "wifi")))
    assert words(report_of(results).figures, "complaint") == {"wifi": ["isn’t great", "slow"]}


def test_spans_with_other_labels_are_counted_by_label():
    kind = TaskConfig("verdict", "span_label", of="thing", labels=("bug", "wish"))
    given = [{"verdict": "BUG"}, {"verdict": {"label": "bug"}}, {}]
    results = [{"text": "tea", "thing": [at("tea", "tea", **fields)]} for fields in given] + [{"text": "absent"}]
    (task,) = report_of(results, [THING, kind]).figures["tasks"]
    assert (counts(task), task["units"]) == ({"tea": {"bug": 2, "(no label)": 1}}, 3)


def test_marked_words_are_counted_by_class_and_per_word():
    figure = TaskConfig("figure", "tags", labels=("plain", "figure"), background="plain")
    text, second = "Time flies, like flies.", {"start": 17, "end": 22}
    classes = [at(text, "Time", label="N"), at(text, "flies", label="V"), second | {"label": "N"}]
    found = {"text": text, "figure": [at(text, "Time", label="plain"), at(text, "flies"), second], "class": classes}
    marked, tags = report_of([found, {"text": "Not annotated."}], [TaskConfig("class", "tags"), figure]).figures[
        "tasks"
    ]
    assert (counts(marked), marked["units"]) == ({"flies": {"V": 1, "N": 1}}, 4)
    assert counts(tags) == {"N": {"N": 2}, "V": {"V": 1}}


@pytest.mark.parametrize(("language", "bars"), [("en", 1), ("de", 2)])
@pytest.mark.slow
def test_plurals_are_english_only(language, bars):
    results = [{"text": text, "thing": [at(text, text)]} for text in ("Ei", "Eis", "EIS")]
    assert len(report_of(results, [THING], language=language).figures["tasks"][0]["bars"]) == bars


@pytest.mark.parametrize(
    "expected",
    [
        [["glass", "Glasses"], ["service", "SERVICE", "services"], ["bus", "buses"], ["fries"], ["lens"]],
        [["battery", "batteries"], ["smoothie", "smoothies"], ["child", "children"], ["new"], ["news"], ["me"], ["us"]],
        [["wine list", "wine  lists"], ["glass of wine", "glasses of wine"], ["Paris"], ["50"], ["a|b"], [""]],
    ],
)
@pytest.mark.slow
def test_spellings_are_grouped_over_case_and_plurals(expected):
    groups = group_spellings(Counter(spelling for group in expected for spelling in group), english_plurals=True)
    assert [(group.name, group.members) for group in groups] == [(group[0], group) for group in expected]


@pytest.mark.parametrize("values", [[3.0], [0.0, 0.3, 1.0], [-7.5, 2e6], [1.0, 1.0 + 1e-15], [-1e300, 1e300]])
def test_every_number_has_one_bin(values):
    bins = group_numbers(values)
    assert [value for found in bins for value in found.members] == values
    assert len({found.name for found in bins}) == len(bins) <= 14


def test_a_bin_holds_its_lower_edge():
    assert ("0.3 to 0.4", [0.3]) in group_numbers([0.0, 0.3, 1.0])
