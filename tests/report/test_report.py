"""The report's numbers, as the page's script receives them, and its refusals."""

import json
import re
from collections import Counter

import pytest

from modeling_gbm_mtl.errors import UsageError
from modeling_gbm_mtl.report import write_report
from modeling_gbm_mtl.report.grouping import group_numbers, group_spellings
from modeling_gbm_mtl.report.sample import Sample
from modeling_gbm_mtl.task_config import TaskConfig

THING = TaskConfig(name="thing", kind="spans")
VERDICT = TaskConfig(name="verdict", kind="span_label", of="thing", labels=("NEG", "Very Positive"))
REMARK = TaskConfig(name="remark", kind="spans")
LINKS = TaskConfig(name="said", kind="links", of="thing", to="remark")
STARS = TaskConfig(name="stars", kind="value")
MOOD = TaskConfig(name="mood", kind="label", labels=("calm", "angry"))


def split(text):
    sentences = re.finditer(r"[^.\s][^.]*\.?", text)
    return [[word.span() for word in re.compile(r"\w+|\S").finditer(text, *found.span())] for found in sentences]


def at(text, phrase, **fields):
    return {"start": text.index(phrase), "end": text.index(phrase) + len(phrase), **fields}


@pytest.fixture
def output(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def summarise(output):
    def run(results, tasks, language="en", by=None):
        write_report(iter(results), tasks=tasks, split=split, language=language, output=output, title="T", by=by)
        return json.loads(re.search(r'type="application/json">(.*?)</script>', output.read_text("utf-8"))[1])

    return run


def counts(section):
    totals = Counter()
    for group, label, _, count in section["counts"]:
        totals[section["groups"][group][0], section["labels"][label]] += count
    return totals


def related(section):
    return {(section["groups"][row[0]][0], section["words"][row[3]]) for row in section["related"]}


@pytest.mark.parametrize(
    "expected",
    [
        [["glass", "Glasses"], ["service", "SERVICE", "services"], ["bus", "buses"], ["fries"], ["lens"]],
        [["battery", "batteries"], ["smoothie", "smoothies"], ["child", "children"], ["new"], ["news"], ["me"], ["us"]],
        [["wine list", "wine  lists"], ["glass of wine", "glasses of wine"], ["Paris"], ["50"], ["a|b"], [""]],
    ],
)
def test_spellings_are_grouped_over_case_and_plurals(expected):
    groups = group_spellings(Counter(spelling for group in expected for spelling in group), english_plurals=True)
    assert [(group.name, group.members) for group in groups] == [(group[0], group) for group in expected]


@pytest.mark.parametrize(("language", "groups"), [("en", 1), ("de", 2)])
def test_plurals_are_english_only(summarise, language, groups):
    results = [{"text": text, "thing": [at(text, text)]} for text in ("Ei", "Eis", "EIS")]
    assert len(summarise(results, [THING], language)["sections"][0]["groups"]) == groups


@pytest.mark.parametrize(("labels", "view"), [(VERDICT.labels, "diverging"), (("bug", "wish"), "stacked")])
def test_the_chart_follows_the_labels(summarise, labels, view):
    labeller = TaskConfig(name="verdict", kind="span_label", of="thing", labels=labels)
    given = [{"verdict": labels[0].swapcase()}, {"verdict": {"label": labels[0]}}, {}]
    results = [{"text": "tea", "thing": [at("tea", "tea", **fields)]} for fields in given] + [{"text": "absent"}]
    (section,) = summarise(results, [THING, labeller])["sections"]
    assert section["view"] == view
    assert counts(section) == {("tea", labels[0]): 2, ("tea", "(no label)"): 1}


def test_words_are_the_linked_spans_or_else_the_nearest_in_the_sentence(summarise):
    text = "Sharp screen, weak speakers. Keys aside."
    things = [at(text, "screen", said=[at(text, "weak")]), at(text, "speakers"), at(text, "Keys")]
    results = [{"text": text, "thing": things, "remark": [at(text, "weak"), at(text, "Sharp")]}]
    nearest = summarise(results, [THING, VERDICT, REMARK])["sections"][0]
    assert related(nearest) == {("screen", "sharp"), ("speakers", "weak")}
    assert "nearest remark" in nearest["note"]
    assert related(summarise(results, [THING, VERDICT, REMARK, LINKS])["sections"][0]) == {("screen", "weak")}


def test_marked_words_are_counted_by_class_and_per_word(summarise):
    figure = TaskConfig(name="figure", kind="tags", labels=("plain", "figure"), background="plain")
    text = "Time flies, like flies."
    second = {"start": 17, "end": 22}
    classes = [at(text, "Time", label="N"), at(text, "flies", label="V"), second | {"label": "N"}]
    result = {"text": text, "figure": [at(text, "Time", label="plain"), at(text, "flies"), second], "class": classes}
    marked, tags = summarise([result, {"text": "Not annotated."}], [TaskConfig(name="class", kind="tags"), figure])[
        "sections"
    ]
    assert counts(marked) == {("flies", "V"): 1, ("flies", "N"): 1}
    assert marked["units"] == [4]
    assert counts(tags) == {("N", "N"): 2, ("V", "V"): 1}


@pytest.mark.parametrize("values", [[3.0], [0.0, 0.3, 1.0], [-7.5, 2e6], [1.0, 1.0 + 1e-15], [-1e300, 1e300]])
def test_every_number_has_one_bin(values):
    bins = group_numbers(values)
    assert [value for found in bins for value in found.members] == values
    assert len({found.name for found in bins}) == len(bins) <= 14


def test_a_bin_holds_its_lower_edge():
    assert ("0.3 to 0.4", [0.3]) in group_numbers([0.0, 0.3, 1.0])


def test_counts_stay_exact_while_sentences_and_column_values_are_bounded(summarise, output):
    texts = [f"tea {number}." for number in range(8000)] + ["cake."]
    results = [
        {"text": text, "thing": [at(text, text[:-1].split()[0])], "meta": {"Shop": number % 2000}}
        for number, text in enumerate(texts)
    ]
    report = summarise(results, [THING], by=" shop")
    (section,) = report["sections"]
    assert counts(section) == {("tea", "thing"): 8000, ("cake", "thing"): 1}
    assert (len(report["slices"]), sum(report["sliceRows"]), report["valueCount"]) == (31, 8001, 2000)
    assert len(section["passages"]) < 5000
    assert section["passages"][-1][0] == "cake."
    assert "are a sample" in output.read_text("utf-8")
    assert summarise(results, [THING], by=" shop") == report


def test_a_sample_is_even_and_keeps_common_keys_among_many_rare_ones():
    even, keyed = Sample(per_key=200, most=200), Sample(per_key=2, most=10)
    for number in range(5000):
        even.add(number)
        keyed.add(number, "late" if number > 4000 and number % 2 else number)
    assert 70 < sum(number < 2500 for number in even.chosen()) < 130
    assert len(keyed.chosen()) == 10
    assert keyed.chosen()[0] > 4000


def test_an_endless_sentence_is_quoted_around_its_span(summarise):
    text = "word " * 2000 + "soup " + "word " * 2000
    ((quote, _, _, marks, _),) = summarise([{"text": text, "thing": [at(text, "soup")]}], [THING])["sections"][0][
        "passages"
    ]
    assert len(quote) <= 400
    assert quote[slice(*marks[0][2:])] == "soup"


@pytest.mark.parametrize(
    "result",
    [
        ["tea"],
        {"words": "tea"},
        {"text": 7},
        {"text": "tea", "meta": "shop"},
        {"text": "tea", "thing": "tea"},
        {"text": "tea", "thing": [{"start": "0", "end": 3}]},
        {"text": "tea", "thing": [{"start": 0, "end": 4}]},
        {"text": "tea", "thing": [{"start": 1, "end": 3, "text": "te"}]},
        {"text": "tea", "thing": [{"start": 0, "end": 3, "verdict": ["NEG"]}]},
        {"text": "tea", "thing": [{"start": 0, "end": 3, "said": [{"start": -1, "end": 2}]}]},
        {"text": "tea", "mood": {"score": 1}},
        {"text": "tea", "stars": "many"},
        {"text": "tea", "stars": {"value": float("nan")}},
    ],
)
def test_a_malformed_row_is_named_and_the_earlier_report_stays(summarise, output, result):
    output.write_text("earlier")
    with pytest.raises(UsageError, match=r"^Row 2\b"):
        summarise([{"text": "", "mood": None, "stars": None}, result], [THING, VERDICT, REMARK, LINKS, MOOD, STARS])
    assert [path.read_text() for path in output.parent.iterdir()] == ["earlier"]


def test_an_unknown_column_is_refused_at_the_first_row_with_columns(summarise):
    results = iter([{"text": "a"}, {"text": "b", "meta": {"shop": 1, "city": 2}}, {"text": "unread"}])
    with pytest.raises(UsageError, match="Choose from: shop, city"):
        summarise(results, [MOOD], by="product")
    assert next(results) == {"text": "unread"}
    with pytest.raises(UsageError, match="no column"):
        summarise([{"text": "a"}], [MOOD], by="product")


def test_an_unwritable_output_is_refused_before_any_row_is_read(output):
    output.touch()
    for path in (output.parent, output / "report.html"):
        with pytest.raises(UsageError, match="--output"):
            write_report([{}], tasks=[MOOD], split=split, language="en", output=path, title="T")
