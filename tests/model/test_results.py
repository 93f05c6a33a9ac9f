import pyarrow
import pytest
import tiny

from modeling_gbm_mtl import UsageError
from modeling_gbm_mtl.model.annotations import Choice, Example, Mark
from modeling_gbm_mtl.model.results import from_result, json_schema, to_result
from modeling_gbm_mtl.model.task_config import Shape
from modeling_gbm_mtl.runtime.arrow import arrow_schema

TASKS = [*tiny.TASKS, tiny.TUPLES]
SOUP, COLD = (0, 4), (9, 13)
MARKS = {
    "aspect": [Mark("aspect", SOUP, score=0.5)],
    "opinion": [Mark("opinion", COLD)],
    "polarity": [Mark("negative", SOUP, score=0.25)],
    "linked_opinions": [Mark(None, SOUP, COLD, score=0.75)],
    "metaphor": [Mark("metaphor", COLD)],
    "mood": [Mark("bad", score=0.5)],
    "category": [Mark("food"), Mark("place")],
    "stars": [Mark(value=1.5)],
    "opinion_tuples": [
        Mark("negative", None, COLD, label_score=0.5, category=Choice("food"), topic=Choice(None), sentence=(0, 13))
    ],
}
RESULT = to_result(Example("soup was cold", MARKS), TASKS)


def test_every_shape_goes_to_json_and_back():
    assert {task.shape for task in TASKS} == set(Shape)
    assert from_result(RESULT, TASKS).marks == MARKS
    assert RESULT["aspect"][0]["linked_opinions"] == [{"text": "cold", "start": 9, "end": 13, "score": 0.75}]


def test_the_schemas_hold_every_key():
    assert json_schema(TASKS)["properties"].keys() == {*RESULT, "fields", "unknown_language"}
    result = RESULT | {"fields": [{"name": "title", "start": 0, "end": 4}], "unknown_language": "pl"}
    assert pyarrow.Table.from_pylist([result], arrow_schema(TASKS)).to_pylist() == [result]


def test_a_corrected_result_needs_no_scores():
    result = {"text": "soup was cold", "opinion_tuples": [{"opinion": {"start": 9, "end": 13}, "polarity": "negative"}]}
    assert from_result(result, TASKS).marks == {"opinion_tuples": [Mark("negative", None, COLD)]}


@pytest.mark.parametrize(
    "broken",
    [
        {"aspect": "soup"},
        {"aspect": [{"start": 0, "end": 99}]},
        {"aspect": [{"start": 0, "end": 4, "text": "stew"}]},
        {"mood": {"label": "bad", "score": "high"}},
        {"stars": {"label": 2}},
    ],
)
def test_a_broken_result_names_its_place_and_task(broken):
    with pytest.raises(UsageError, match=f"line 3, {next(iter(broken))}: "):
        from_result(RESULT | broken, TASKS, "line 3")
