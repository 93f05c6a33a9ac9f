import json
import re
import types

import datasets
import pytest
import torch
from transformers import AutoModel, pipeline

from modeling_gbm_mtl.model.queries import MAX_CHARACTERS


@pytest.fixture(scope="module")
def analyse(checkpoint):
    return pipeline("gbm-mtl", model=str(checkpoint), trust_remote_code=True, device="cpu")


def aspects(result):
    assert all(result["text"][span["start"] : span["end"]] == span["text"] for span in result["aspect"])
    return [(span["text"], span["polarity"]["label"]) for span in result["aspect"]]


def test_a_result_is_plain_json_with_one_shape_for_each_kind(analyse):
    result = json.loads(json.dumps(analyse("Lovely garden, filthy pool.")))
    sure = pytest.approx(0.75, abs=0.25)
    assert result["aspect"][0] == {
        "text": "garden", "start": 7, "end": 13, "label": "aspect", "score": sure,
        "polarity": {"label": "positive", "score": sure},
        "linked_opinions": [{"text": "Lovely", "start": 0, "end": 6, "score": sure}],
    }  # fmt: skip
    assert aspects(result) == [("garden", "positive"), ("pool", "negative")]
    assert [link["text"] for link in result["aspect"][1]["linked_opinions"]] == ["filthy"]
    assert result["mood"] == {"label": "bad", "score": sure}
    assert result["category"] == [{"label": "place", "score": sure}]
    assert result["stars"] == {"value": pytest.approx(2, abs=0.7)}
    assert result["metaphor"] == []


def test_nothing_is_cut_off_a_long_text(analyse):
    text = "We came by bus. " * 300 + "The soup was cold."
    assert [(span["text"], span["start"]) for span in analyse(text)["aspect"]] == [("soup", text.index("soup"))]


def test_every_word_of_an_endless_sentence_is_labelled_once(analyse):
    text = "the soup was cold " * 500
    result = analyse(text, threshold=0)
    assert [word["text"] for word in result["metaphor"]] == text.split()
    assert [word["start"] for word in result["metaphor"]] == [word.start() for word in re.finditer(r"\w+", text)]


def test_no_row_is_lost_or_merged(analyse):
    results = analyse(["", "great pizza", "   ", None, "great pizza", float("nan"), "great pizza"])
    assert [len(result["aspect"]) for result in results] == [0, 1, 0, 0, 1, 0, 1]
    assert results[2] == {
        "text": "   ",
        "aspect": [],
        "opinion": [],
        "metaphor": [],
        "mood": None,
        "category": [],
        "stars": None,
    }
    assert analyse([]) == []


@pytest.mark.parametrize("gap", ["  ", "\t", "\r\n", "\u00a0", " \u200b", "\u200b", " \u00ad"])
@pytest.mark.parametrize("lead", ["", " ", "😀. ", "İ. ", "\ud83d. "])
def test_offsets_index_the_callers_string(analyse, lead, gap):
    assert ("soup", "negative") in aspects(analyse(f"{lead}The{gap}soup was cold."))


def test_case_does_not_matter_to_a_lower_cased_model(analyse):
    results = analyse(["GREAT PIZZA!!!", "Great pizza.", "great pizza"])
    assert [aspects(result) for result in results] == [
        [("PIZZA", "positive")],
        [("pizza", "positive")],
        [("pizza", "positive")],
    ]


def test_a_given_phrase_is_labelled_wherever_it_stands(analyse):
    result = analyse({"text": "Lunch was fine but the second lunch was awful", "aspect": ["lunch"]})
    assert aspects(result) == [("Lunch", "positive"), ("lunch", "negative")]


def test_only_the_given_spans_are_labelled(analyse):
    result = analyse({"text": "Lovely garden, filthy pool.", "aspect": [[22, 26]]})
    assert aspects(result) == [("pool", "negative")]
    assert [link["text"] for link in result["aspect"][0]["linked_opinions"]] == ["filthy"]
    assert analyse({"text": "Lovely garden", "aspect": []})["aspect"] == []


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"text": "good steak", "aspect": ["tea"]}, "'tea' is not among"),
        ({"text": "good steak", "aspect": [[4, 5]]}, "holds no word"),
        ({"text": "good steak", "aspect": [[5, 99]]}, "holds no word"),
        ({"review": "good"}, '"text" key'),
        (7, "found int"),
        ("a" * (MAX_CHARACTERS + 1), "limit is 1,000,000"),
    ],
    ids=range(6),
)
def test_a_bad_input_is_refused_by_its_place(analyse, item, message):
    with pytest.raises(ValueError, match=f"Input 2 .*{message}"):
        analyse(["fine", item])


def test_the_threshold_is_per_call(analyse):
    everything = analyse("Time flies here.", threshold=0)["metaphor"]
    assert [(word["text"], word["score"] > 0.5) for word in everything] == [
        ("Time", False),
        ("flies", True),
        ("here", False),
        (".", False),
    ]
    assert analyse("Time flies here.")["metaphor"] == [everything[1]]
    assert analyse("Time flies here.", threshold=1)["metaphor"] == []
    with pytest.raises(ValueError, match="from 0 to 1"):
        analyse("Time flies here.", threshold=50)


def test_every_container_and_batch_size_gives_the_same_spans(analyse):
    texts = ["the soup was cold but the pool was lovely.", "fine lunch", "We came by bus."]
    expected = [[("soup", "negative"), ("pool", "positive")], [("lunch", "positive")], []]
    table = datasets.Dataset.from_dict({"text": texts})
    lazy = analyse(text for text in texts)
    assert isinstance(lazy, types.GeneratorType)
    for results in (
        lazy,
        analyse(table["text"]),
        analyse(table),
        analyse(table.to_pandas()["text"]),
        analyse(tuple(texts), batch_size=2),
    ):
        assert [aspects(result) for result in results] == expected


def test_it_takes_a_dtype_and_a_loaded_model(checkpoint):
    halved = pipeline("gbm-mtl", model=str(checkpoint), trust_remote_code=True, dtype=torch.bfloat16, batch_size=4)
    assert halved.model.dtype == torch.bfloat16
    loaded = pipeline("gbm-mtl", model=AutoModel.from_pretrained(checkpoint), trust_remote_code=True)
    assert aspects(halved("great pizza")) == aspects(loaded("great pizza")) == [("pizza", "positive")]


def test_pandas_and_numpy_values_are_taken(analyse):
    column = datasets.Dataset.from_dict({"text": ["great pizza", None]}).to_pandas()["text"].astype("string")
    assert [aspects(result) for result in analyse(column)] == [[("pizza", "positive")], []]
    given = {"text": "Lovely garden, filthy pool.", "aspect": torch.tensor([[7, 13], [22, 26]]).numpy()}
    assert aspects(analyse(given)) == [("garden", "positive"), ("pool", "negative")]
