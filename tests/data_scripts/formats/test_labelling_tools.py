"""doccano and Label Studio."""

import json
import re
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest

from data_scripts.formats import read_file
from data_scripts.formats.label_studio import labeling_config, pre_annotation
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.task_config import TaskConfig

TRIPLET = {"aspect": ["tea"], "opinion": ["Good"], "polarity": ["tea=positive"], "linked_opinions": ["tea=Good"]}


def region(identity, start, end, label, **value):
    value |= {"start": start, "end": end, "labels": [label]}
    return {"id": identity, "from_name": "label", "to_name": "text", "type": "labels", "value": value}


def export(text, *results, **annotation):
    return {"data": {"text": text}, "annotations": [{"result": list(results), **annotation}]}


def test_span_labels_that_are_polarities_or_task_names(read, shown, absa):
    entities = [
        {"id": 1, "start_offset": 0, "end_offset": 5, "label": "Opinion"},
        {"id": 2, "start_offset": 5, "end_offset": 8, "label": "POS"},
    ]
    doccano = {"text": "Good tea", "entities": entities, "relations": [{"from_id": 1, "to_id": 2, "type": "about"}]}
    relation = {"type": "relation", "from_id": "b", "to_id": "a", "direction": "right"}
    studio = export("Good tea", region("a", 0, 4, "opinion"), region("b", 5, 8, "Positive", text="tea"), relation)
    for fields in (absa, ()):
        for reading in (read("a.jsonl", [doccano], fields=fields), read("a.json", json.dumps([studio]), fields=fields)):
            assert (shown(reading), reading.problems, set(reading.fields)) == ([TRIPLET], [], set(absa))


def test_a_task_that_the_project_never_labels_is_not_annotated(read, shown, absa):
    records = [{"text": "We left.", "label": []}, {"text": "Good tea", "label": [[5, 8, "aspect"], [0, 4, "misc"]]}]
    reading = read("a.jsonl", records, fields=absa)
    assert (reading.format, shown(reading)) == ("doccano", [{"aspect": []}, {"aspect": ["tea"]}])
    assert "misc" in reading.problems[-1].message


def test_doccano_entities_and_classes(read, shown):
    records = [
        {"id": 7, "text": "Ada sang", "label": [[0, 3, "PER"]]},
        {"text": "😀 Ada sang", "label": [[3, 6, "PER"]]},
    ]
    reading = read("a.jsonl", records, fields=[TaskConfig("names", "spans")])
    assert (shown(reading), reading.examples[0].meta) == ([{"names": ["Ada=PER"]}] * 2, {"id": 7})
    assert "UTF-16" in reading.problems[0].message
    records = [{"text": "Fine", "label": ["glad"], "Comments": []}, {"text": "Hm", "label": [], "Comments": []}]
    assert shown(read("a.jsonl", records, fields=[TaskConfig("mood", "label")])) == [{"mood": ["glad"]}, {}]


def test_label_studio_leaves_out_what_was_skipped_or_is_shifted(read, shown, absa):
    tasks = [
        export("green\ntea", region("a", 0, 9, "aspect", text="green\\ntea")),
        export("😀 tea time", region("a", 3, 6, "aspect", text="tea")),
        export("Skipped", was_cancelled=True),
        export("Nothing here"),
    ]
    reading = read("a.json", "[\n" + ",\n".join(map(json.dumps, tasks)) + "]", fields=absa)
    assert shown(reading) == [{"aspect": ["green\ntea"]}, {"aspect": []}]
    shifted, skipped = reading.problems
    assert shifted.place.endswith("line 3, item 2") and "UTF-16" in shifted.message and not skipped.is_error
    with pytest.raises(DataError, match="JSON-MIN"):
        read("a.json", '[{"text": "a", "annotator": 1, "annotation_id": 1}]')


def test_predictions_come_back_from_label_studio_as_they_went(read, absa):
    fields = [
        *absa,
        TaskConfig("metaphor", "tags", background="literal"),
        TaskConfig("entity", "spans"),
        TaskConfig("sentiment", "label"),
        TaskConfig("category", "labels"),
        TaskConfig("size", "value"),
    ]
    sharp = {"text": "Sharp", "start": 4, "end": 9, "score": 0.9}
    screen = {"text": "screen", "start": 10, "end": 16, "score": 0.8}
    result = {
        "text": "😀\r\n Sharp screen",
        "aspect": [screen | {"label": "aspect", "polarity": {"label": "positive"}, "linked_opinions": [sharp]}],
        "opinion": [sharp | {"label": "opinion"}],
        "metaphor": [sharp | {"label": "metaphor"}],
        "entity": [],
        "sentiment": {"label": "very positive", "score": 0.5},
        "category": [{"label": "a, b", "score": 0.9}],
        "size": {"value": 3.9},
        "meta": {"shop": "007"},
    }
    task = pre_annotation(result, fields)
    (back,) = read("a.json", json.dumps([task | {"annotations": task["predictions"]}]), fields=fields).examples
    (direct,) = read("a.jsonl", [result], fields=fields).examples
    assert (back.marks, back.meta, back.text) == (direct.marks, direct.meta, "😀 \n Sharp screen")

    labels = {"polarity": ["positive"], "metaphor": ["literal", "metaphor"], "sentiment": ["very positive"]}
    config = fromstring(labeling_config(fields, labels | {"category": ["a, b", "<&>"]}))
    controls = {element.get("name"): element for element in config}
    for item in task["predictions"][0]["result"]:
        control = config.find("Relations") if item["type"] == "relation" else controls[item["from_name"]]
        chosen = item.get("labels") or item["value"][item["type"]]
        assert control.tag.lower().startswith(item["type"])
        assert item["type"] == "number" or set(chosen) <= {option.get("value") for option in control}


def test_an_export_of_the_first_releases_interface_is_read_and_its_faults_name_the_task(read, opinions):
    def part(identity, start, end, label):
        return region(identity, start, end, label) | {"from_name": "opinion_tuples"}

    tea, good = part("a", 5, 8, "aspect"), part("b", 0, 4, "opinion")
    value = {"start": 0, "end": 4, "choices": ["positive"]}
    polarity = {"id": "b", "from_name": "opinion_tuples_polarity", "type": "choices", "value": value}
    relation = {"type": "relation", "from_id": "a", "to_id": "b"}
    tasks = [
        export("Good tea", tea, good, polarity, relation),
        export("Some tea", tea),
        export(" "),
        export("Fine", good),
    ]
    reading = read("a.json", json.dumps([task | {"id": 70 + index} for index, task in enumerate(tasks)]))
    assert opinions(reading) == [[("tea", "Good", "positive", None)], []]
    (error,) = (problem for problem in reading.problems if problem.is_error)
    assert error.place.endswith("a.json, task 73") and "no polarity is chosen for 'Fine'" in error.message


def test_what_the_real_editor_exported(shown, opinions):
    """From Label Studio 1.23.2. The opinion of the soup was deleted, one was added, and a blank task was submitted."""
    reading = read_file(Path(__file__).with_name("files") / "ls-editor.json")
    assert opinions(reading) == [[(None, "Awful", "negative", None), ("tea", "fine", "positive", "$10-20")]]
    (marks,), (example,) = shown(reading), reading.examples
    assert marks["statements"] == ["The soup was cold=complaint", "the tea was fine=praise"]
    assert (marks["aspect"], marks["price"], marks["stars"]) == (["tea"], ["$10-20"], ["3.873412"])
    assert [field.name for field in example.fields] == ["title", "body"]
    assert [(each.place[-6:], each.is_error) for each in reading.problems] == [("task 1", False), ("task 2", False)]


def test_the_interface_asks_for_nothing_that_the_editor_refuses():
    tasks = [TaskConfig("price", "label", labels=("$10-20",), pair=True), TaskConfig("stars", "value")]
    config = labeling_config(tasks, {"price": ["$10-20"]}, pairs=True)
    data = pre_annotation({"text": "Еда", "text_pair": "", "unknown_language": "ru"}, tasks)["data"]
    assert set(re.findall(r'value="\$(\w+)', config)) == {"text", "text_pair", "gbm_mtl_note"} <= data.keys()
    assert "(ru)" in data["gbm_mtl_note"] and 'alias="$10-20"' in config and "step" not in config
