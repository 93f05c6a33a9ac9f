"""The formats of whole opinions, and the tasks that are derived from them."""

import json
from dataclasses import replace
from xml.etree.ElementTree import fromstring

import pytest

from data_scripts import checks, labels
from data_scripts.formats.label_studio import labeling_config, pre_annotation
from data_scripts.formats.rejoining import rejoin
from modeling_gbm_mtl.model.annotations import Choice, Example, Mark
from modeling_gbm_mtl.model.results import to_result
from modeling_gbm_mtl.model.segmentation import Segmenter
from modeling_gbm_mtl.model.task_config import TaskConfig

TEXT = "The screen is sharp but dim , and it broke ."
FOUND = [
    (None, "broke", "negative", "BUILD"),
    ("screen", "sharp", "positive", "VIEW"),
    ("screen", "dim", "negative", "VIEW"),
]
SHEET = "text,aspect,opinion,category,polarity\n"
PREDICTED = "row,text,aspect,aspect_start,aspect_end,opinion,opinion_start,opinion_end,polarity,category,topic,score,sentence,shop\n"  # noqa: E501
QUOTED = [[aspect or "NULL", category, polarity, opinion] for aspect, opinion, polarity, category in FOUND]
NATIVE = [
    {"aspect": [4, 10], "opinion": {"start": 14, "end": 19}, "polarity": "POS", "category": "VIEW"},
    {"aspect": "screen", "opinion": "dim", "polarity": {"label": "negative", "score": 0.9}, "category": "VIEW"},
    {"aspect": None, "opinion": [37, 42], "polarity": "negative", "category": {"label": "BUILD"}, "score": 0.5},
]
FILES = {
    "acos": ("a.tsv", f"{TEXT}\t1,2 VIEW 2 3,4\t1,2 VIEW 0 5,6\t-1,-1 BUILD 0 9,10\n"),
    "asqp": ("a.txt", f"{TEXT}####{QUOTED}\n"),
    "opinions": ("a.csv", SHEET + "".join(f'"{TEXT}",{a or ""},{o},{c},{p}\n' for a, o, p, c in FOUND)),
    "jsonl": ("a.jsonl", [{"text": TEXT, "opinion_tuples": NATIVE}]),
}


@pytest.mark.parametrize("format", FILES)
def test_each_format_is_recognised_and_gives_the_same_opinions(read, opinions, format):
    reading = read(*FILES[format])
    assert (reading.format, opinions(reading), reading.problems) == (format, [FOUND], [])
    assert [task.name for task in reading.fields] == ["opinion_tuples", "aspect", "opinion", "polarity"]


@pytest.mark.parametrize("format", FILES)
def test_the_tasks_of_triplets_are_derived_without_a_warning(read, shown, absa, format):
    reading = read(*FILES[format], fields=absa)
    links = ["screen=sharp=positive", "screen=dim=negative"]
    derived = {"aspect": ["screen"], "opinion": ["sharp", "dim", "broke"], "polarity": [], "linked_opinions": links}
    assert (shown(reading), reading.problems, reading.fields) == ([derived], [], absa)


def test_what_a_file_labels_itself_is_not_derived(read, shown, absa):
    said = [{"aspect": part, "opinion": "Good", "polarity": "positive"} for part in ("tea", "cake")]
    reading = read("a.jsonl", [{"text": "Good tea and cake", "aspect": ["tea"], "opinion_tuples": said}], fields=absa)
    expected = {"aspect": ["tea"], "opinion": ["Good"], "polarity": ["tea=positive"], "linked_opinions": ["tea=Good"]}
    assert shown(reading) == [expected]


def test_a_source_without_opinions_teaches_nothing_about_them(read, shown, absa):
    reading = read("a.txt", "Der Tee war gut.####[['Tee', 'drinks', 'positive']]\nWir gingen.####[]\n", fields=absa)
    assert shown(reading) == [{"aspect": ["Tee"], "polarity": ["Tee=positive"]}, {"aspect": [], "polarity": []}]
    assert reading.examples[0].words is None


def test_older_formats_give_whole_opinions_only_when_asked(read, opinions, whole, absa):
    triplets = "a.txt", "Good tea####[([1], [0], 'POS')]\n"
    xml = (
        "a.xml",
        '<sentences><sentence><text>Never again.</text><Opinion target="NULL" category="PLACE#GENERAL" '
        'polarity="negative" from="0" to="0"/></sentence></sentences>',
    )
    assert opinions(read(*triplets, fields=whole)) == [[("tea", "Good", "positive", None)]]
    assert opinions(read(*xml, fields=whole)) == [[(None, None, "negative", "PLACE#GENERAL")]]
    assert read(*triplets).fields == absa
    assert [task.name for task in read(*xml).fields] == ["aspect", "category"]


def test_published_misquotations_cost_no_tuple(read, opinions):
    twice = [["food", "c", "negative", "bad"], ["tea", "c", "negative", "bad"], ["tea", "c", "negative", "bad"]]
    lines = [
        f"bad food , bad tea and then tea so bad .####{twice}",
        """It ca n't be beat .####[['soup', 'c', 'positive', "can't be beat"]]""",
    ]
    reading = read("a.txt", "\n".join(lines))
    pairs = [(mark.span[0], mark.target[0]) for mark in reading.examples[0].marks["opinion_tuples"]]
    assert pairs == [(4, 0), (15, 11), (28, 35)]
    assert opinions(reading)[1] == [(None, "ca n't be beat", "positive", "c")]
    absent, repeated, inexact = reading.problems
    assert "'soup' is not in the text" in absent.message and absent.place.endswith("line 2")
    assert "more than once" in repeated.message and "whole words" in inexact.message
    assert not any(problem.is_error for problem in reading.problems)


@pytest.mark.parametrize(
    ("written", "cause"),
    [("[" * 11 + "]" * 11, "nested"), (f"['{'a' * 1_000_000}']", "limit"), ("[__import__('os')]", "expected")],
    ids=["deep", "long", "code"],
)
def test_a_list_is_parsed_within_limits_and_never_run(read, written, cause):
    reading = read("a.txt", f"Bad .####{written}\nFine .####[]\n", format="asqp")
    assert len(reading.examples) == 1 and cause in reading.problems[0].message


def test_whole_reviews_are_read_as_they_were_typed(read, opinions):
    reading = read("a.txt", "It 's 1 / 4 off . . . I didn 't like it !####[([-1], [10, 12], 'NEG')]####Tools\n")
    (example,) = reading.examples
    assert (example.text, example.words, example.meta) == (
        "It's 1/4 off... I didn't like it!",
        None,
        {"domain": "Tools"},
    )
    assert opinions(reading) == [[(None, "didn't like", "negative", None)]]
    (example,) = read("a.txt", "2 #### The push - button does n't work - I gave up .\n").examples
    assert (example.text, example.meta) == ("The push-button doesn't work - I gave up.", {"stars": 2})


@pytest.mark.parametrize(
    ("tokens", "typed"),
    [
        ('a "firm " grip ( for $ 9 .50 )', 'a "firm" grip (for $9.50)'),
        ('the " best " 3 " nail', 'the "best" 3" nail'),
        ("well -made , and the dogs ' bowl", "well-made, and the dogs' bowl"),
    ],
)
def test_tokens_are_rejoined_and_keep_their_places(tokens, typed):
    text, ranges = rejoin(tokens.split())
    assert (text, [text[start:end] for start, end in ranges]) == (typed, tokens.split())


def test_a_users_quotation_that_is_absent_or_repeated_is_reported(read, opinions, whole):
    rows = ["Tea here and hot tea,tea,hot,,positive", "Cold soup,broth,Cold,,negative", "Cold soup,soup,,,negative"]
    reading = read("a.csv", SHEET + "\n".join([*rows, "Dry cake,cake,Dry,,", "We sat,,,,"]), fields=whole)
    assert opinions(reading) == [[("tea", "hot", "positive", None)], []]
    found = [(problem.place[-6:], problem.is_error) for problem in reading.problems]
    assert found == [("line 2", False), ("line 3", True), ("line 5", True), ("line 6", False)]
    twice, absent, unrated, _ = (problem.message for problem in reading.problems)
    assert "aspect_start" in twice and "'broth' is not in the text" in absent and "no polarity" in unrated


def test_the_columns_of_a_sheet_can_have_other_names(read, shown, whole, absa):
    columns = {"text": "Review", "aspect": "Thing", "polarity": "Feeling"}
    reading = read("a.csv", "Review,Thing,Feeling\nGood tea,tea,Pos\n", fields=[*whole, *absa], columns=columns)
    assert shown(reading) == [{"opinion_tuples": ["tea=positive"], "aspect": ["tea"], "polarity": ["tea=positive"]}]


def test_a_corrected_table_of_predictions_is_read_back(read, opinions):
    text = "'- tea ok then tea too cold"
    rows = [
        f"1,{text},tea,14,17,too cold,22,26,negative,,heat,0.9,{text},north",  # Retyped, from `cold`.
        f",{text},,2,5,'- tea ok,0,8,neutral,,,0.6,{text},north",  # Copied in, without its aspect.
        "2,We sat,,,,,,,,,,,,south",
        f"3,{text},tea,14,17,too cold,18,26,negative,,heat,0.9,{text},south",
    ]
    reading = read("a.csv", PREDICTED + "\n".join(rows))
    cold = ("tea", "too cold", "negative", None)
    assert opinions(reading) == [[(None, "- tea ok", "neutral", None), cold], [], [cold]]
    assert reading.examples[0].marks["aspect"] == [Mark(None, (14, 17))]
    assert (reading.problems, reading.examples[1].meta["shop"], len(reading.fields)) == ([], "south", 4)


def test_whole_opinions_come_back_from_label_studio_as_they_went(read, whole, absa):
    tasks = [replace(whole[0], categories=("VIEW", "BUILD")), *absa]
    screen, sharp, dim, view = (4, 10), (14, 19), (24, 27), Choice("VIEW")
    marks = [
        Mark("negative", category=Choice("BUILD")),
        Mark("neutral", None, sharp),
        Mark("neutral", screen, category=view),
        Mark("positive", screen, sharp, category=view),
        Mark("negative", screen, dim, category=view),
    ]
    examples = [Example(TEXT, {"opinion_tuples": marks}), Example("We sat", {"opinion_tuples": []})]
    written = [pre_annotation(to_result(example, tasks), tasks) for example in examples]
    export = json.dumps([task | {"annotations": task["predictions"]} for task in written])
    for fields in (tasks, ()):
        reading = read("a.json", export, fields=fields)
        assert [example.marks["opinion_tuples"] for example in reading.examples] == [marks, []]
        assert (reading.examples[0].marks["aspect"], reading.problems) == ([Mark(None, screen)], [])

    config = fromstring(labeling_config(tasks, {"opinion_tuples": ["negative", "neutral", "positive"]}))
    options = {control.get("name"): {option.get("value") for option in control} for control in config}
    regions = [item for item in written[0]["predictions"][0]["result"] if item["type"] != "relation"]
    assert all(set(item["value"][item["type"]]) <= options[item["from_name"]] for item in regions)
    assert options["opinion_tuples"] >= {"aspect", "negative sentence", "neutral aspect", "positive opinion"}
    assert "opinion" not in options["opinion_tuples"]  # So none can be drawn without a polarity.


def test_opinions_across_sentences_are_counted_and_overlaps_are_allowed(whole):
    marks = [Mark("positive", (6, 10), (15, 21)), Mark("positive", (0, 10), (0, 5)), Mark("positive", None, (15, 21))]
    example = Example("A new lamp. So bright!", {"opinion_tuples": marks})
    (problem,) = checks.annotation_problems([example], whole, Segmenter("en"))
    assert problem.message.startswith("1 opinion(s)") and not problem.is_error


def test_categories_are_spelt_alike_and_renamed(whole):
    names = [*["service"] * 6, "Service ", "servcie", "servise", "staff"]
    examples = [Example("a", {"opinion_tuples": [Mark("bad", category=Choice(name))]}) for name in names]
    labels.rename(examples, whole, {"opinion_tuples": {"staff": "service", "servcie": "service", "bad": "negative"}})
    assert labels.unify_categories(examples, "opinion_tuples", ()) == {"Service ": "service"}
    assert labels.count_categories(examples, "opinion_tuples") == {"service": 9, "servise": 1}
    assert labels.count_labels(examples, "opinion_tuples") == {"negative": 10}
    (problem,) = labels.near_misses(examples, "opinion_tuples")
    assert "the category 'servise'" in problem.message


def test_renaming_a_polarity_reaches_the_links_that_carry_it(read, shown, absa):
    reading = read(*FILES["acos"], fields=absa)
    labels.rename(reading.examples, absa, {"polarity": {"negative": "bad"}})
    assert shown(reading)[0]["linked_opinions"] == ["screen=sharp=positive", "screen=dim=bad"]


def test_a_task_of_whole_opinions_may_have_any_name(read):
    for name, content in (FILES["acos"], FILES["opinions"]):
        (example,) = read(name, content, fields=[TaskConfig("quads", "tuples")]).examples
        assert [len(marks) for marks in example.marks.values()] == [3] and "quads" in example.marks
